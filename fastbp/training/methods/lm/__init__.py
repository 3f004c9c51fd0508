"""Levenberg-Marquardt on the loss (3), with recycling of wasted units.

An epoch is one round of up to STEPS steps. While rounds still gain, each goes on from the last.
Once they stall, a network of the homework's shape begins each round by replacing a few units, and
the round is kept only if it ends up better.
"""

from typing import Any, NamedTuple

import numpy as np

from fastbp.base import limits, randomness
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.training.data import PreparedData
from fastbp.training.methods import Position
from fastbp.training.methods.lm.blas import one_blas_thread
from fastbp.training.methods.lm.objective import Objective
from fastbp.training.methods.lm.recycling import recycle
from fastbp.training.settings import Settings

DEFAULTS: dict[str, Any] = {"epochs": 100, "starts": 2}
FIXED: dict[str, Any] = {"batch_size": "full", "shuffle": False}
USES_ETA = False
SURVIVORS_IN = 2
NEGLIGIBLE = 1e-20  # it is chosen for its last digits
BRIEF_TERMS = 0  # every round solves several systems of equations

STEPS = 12
FIRST_DAMPING, LEAST_DAMPING = 1e-3, 1e-12  # shares of the mean curvature
UP, DOWN = 4, 2  # factors on the damping after a step that fails, and one that succeeds
REFUSALS = 8  # a round ends when this many ever shorter steps all fail
STALLED = 0.03  # a round that gains less than this share of the loss has stalled
SETTLED = 1e-4  # and a step that gains less than this ends its round


class State(NamedTuple):
    damping: float = FIRST_DAMPING
    stalled: bool = False


def check(architecture: Architecture, settings: Settings) -> None:
    if not architecture.loss.squared:
        raise ValueError(
            f"lm minimizes squared errors, and a {architecture.output} output has cross-entropy; "
            "use the optimizer adam"
        )
    if settings.dtype != "float64":
        raise ValueError(
            "lm solves equations that need all the digits of float64, so it has no float32"
        )
    if (P := architecture.parameter_count) > limits.LM_PARAMETERS:
        raise ValueError(
            f"lm takes at most {limits.LM_PARAMETERS:,} weights, and this network has {P:,}; "
            "use the optimizer adam, or fewer hidden units"
        )


def safe_eta(data: PreparedData, settings: Settings) -> None:
    return None


def new_state(theta: Floats, settings: Settings) -> State:
    return State()


def working_bytes(architecture: Architecture, settings: Settings) -> int:
    """A few P×P matrices, and a block of the Jacobian, for each thread."""
    P = architecture.parameter_count
    return 8 * P * (3 * P + 2 * max(1024, architecture.outputs))


def group_size(data: PreparedData, settings: Settings) -> int:
    return 1


def slice_length(data: PreparedData, settings: Settings, done: int, wanted: int | None) -> int:
    return wanted or 1


def advance(
    data: PreparedData, group: list[Settings], positions: list[Position], recorded: np.ndarray,
    pool: Blockwise,
) -> tuple[list[Position], Floats]:  # fmt: skip
    (settings,), ((done, theta, (damping, stalled)),) = group, positions
    architecture, snapshots = data.architecture(settings), []
    objective = Objective(architecture, data.training, settings, pool)
    with one_blas_thread:
        loss = objective.loss(theta)
        for epoch, wanted in enumerate(recorded, done):
            trial = theta
            if stalled and architecture.is_homework:
                keys = settings.seed, settings.start, epoch
                bits = randomness.stream(randomness.Purpose.RECYCLING, *keys)
                trial = recycle(architecture, theta, data.training, settings.lam, bits)
                damping = FIRST_DAMPING
            trial, trial_loss, damping = descend(objective, trial, damping, rival=loss)
            stalled = not trial_loss < (1 - STALLED) * loss
            if trial_loss < loss:
                theta, loss = trial, trial_loss
            if wanted:
                snapshots.append(theta)
            if pool.stop[0]:
                break
    position = Position(done + len(recorded), theta, State(damping, stalled))
    return [position], np.reshape(snapshots, (-1, 1, len(theta)))


def descend(
    objective: Objective, theta: Floats, damping: float, rival: float
) -> tuple[Floats, float, float]:
    """One round. It ends early when it has settled, or cannot catch up with the loss `rival`."""
    loss = objective.loss(theta)
    for steps_left in range(STEPS, 0, -1):
        curvature, slope = objective.quadratic(theta)
        diagonal = curvature.diagonal().copy()
        for _ in range(REFUSALS):
            if objective.pool.stop[0] or not 0 < diagonal.mean() < np.inf:
                return theta, loss, damping
            np.fill_diagonal(curvature, diagonal + damping * diagonal.mean())
            trial = theta - np.linalg.solve(curvature, slope)
            trial_loss = objective.loss(trial)
            # A straight step leaves a curved valley, and a second one leads back into it: geodesic
            # acceleration. The valleys of the homework's network have only kinks.
            if loss <= trial_loss < np.inf and not objective.architecture.is_homework:
                trial = trial - np.linalg.solve(curvature, objective.bend(theta, trial))
                trial_loss = objective.loss(trial)
            if trial_loss < loss:
                break
            damping *= UP
        else:
            return theta, loss, FIRST_DAMPING
        gain = loss - trial_loss
        theta, loss, damping = trial, trial_loss, max(damping / DOWN, LEAST_DAMPING)
        if gain < SETTLED * loss or loss - steps_left * gain > rival:
            break
    return theta, loss, damping
