"""Levenberg-Marquardt on the loss (3), with recycling of wasted units.

An epoch is one round of up to STEPS steps. While rounds still gain, each goes on from the last.
Once they stall, each begins by replacing a few units, and is kept only if it ends up better.
"""

import numpy as np

from fastbp.base import randomness
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats, Samples
from fastbp.engines.protocol import Flags, State
from fastbp.training.lm.blas import one_blas_thread
from fastbp.training.lm.objective import Objective
from fastbp.training.lm.recycling import recycle
from fastbp.training.settings import Settings

STEPS = 12
FIRST_DAMPING, LEAST_DAMPING = 1e-3, 1e-12  # shares of the mean curvature
UP, DOWN = 4, 2  # factors on the damping after a step that fails, and one that succeeds
REFUSALS = 8  # a round ends when this many ever shorter steps all fail
STALLED = 0.03  # a round that gains less than this share of the loss has stalled
SETTLED = 1e-4  # and a step that gains less than this ends its round


def train(
    state: State, samples: Samples, settings: Settings, done: int, snapshot: Flags,
    pool: Blockwise,
) -> Floats:  # fmt: skip
    """Like an engine's `train`, for one network."""
    theta, (damping, stalled) = state.theta[0], state.warmth
    objective, snapshots = Objective(samples, settings, pool), []
    with one_blas_thread:
        loss = objective.loss(theta)
        for epoch, wanted in enumerate(snapshot, done):
            if stalled:
                keys = settings.seed, settings.start, epoch
                bits = randomness.stream(randomness.Purpose.RECYCLING, *keys)
                trial, damping = recycle(theta, samples, settings, bits), FIRST_DAMPING
            else:
                trial, damping = theta, damping or FIRST_DAMPING
            trial, trial_loss, damping = descend(objective, trial, damping, rival=loss)
            stalled = not trial_loss < (1 - STALLED) * loss
            if trial_loss < loss:
                theta[:], loss = trial, trial_loss
            if wanted:
                snapshots.append(theta.copy())
            if pool.stop[0]:
                break
    state.warmth[:] = damping, stalled
    return np.reshape(snapshots, (-1, *state.theta.shape))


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
            if (trial_loss := objective.loss(trial)) < loss:
                break
            damping *= UP
        else:
            return theta, loss, FIRST_DAMPING
        gain = loss - trial_loss
        theta, loss, damping = trial, trial_loss, max(damping / DOWN, LEAST_DAMPING)
        if gain < SETTLED * loss or loss - steps_left * gain > rival:
            break
    return theta, loss, damping
