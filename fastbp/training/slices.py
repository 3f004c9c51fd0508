"""Training a group of networks side by side, one slice of epochs after another.

Nothing that a network computes depends on its neighbours, or on where the slices are cut.
"""

import time

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.engines import edits
from fastbp.engines.job import Flag
from fastbp.training import history
from fastbp.training.data import PreparedData
from fastbp.training.learner import Learner, take_in
from fastbp.training.losses import measure_points

SLICE_SECONDS = 0.15
SNAPSHOT_FLOATS = 1_000_000  # in one slice

Groups = list[list[Learner]]  # the networks of a group differ only in η, λ and start


def advance(
    data: PreparedData, groups: Groups, until: int, stop: Flag, threads: int, seconds: float
) -> Groups:
    """Train one group after another to epoch `until`, or until `seconds` have passed."""
    require_same_equations(data.equations)
    deadline = time.perf_counter() + seconds
    # A network that diverges overflows. That is noticed in its loss, and is no cause for a warning.
    with np.errstate(all="ignore"), Blockwise(threads, stop) as pool:
        for group in groups:
            wanted = None
            while not stop[0] and (live := [m for m in group if m.runs_until(until)]):
                began = time.perf_counter()
                epochs = train_slice(data, live, until, wanted, pool)
                ended = time.perf_counter()
                if epochs:
                    wanted = max(1, int(epochs * SLICE_SECONDS / max(ended - began, 1e-6)))
                if ended > deadline:
                    return groups
    return groups


def require_same_equations(equations: dict[str, str]) -> None:
    if other := [name for name, value in equations.items() if edits.LOADED[name] != value]:
        raise ValueError(f"a worker has another version of {other[0]}; give all the same fastbp")


def train_slice(
    data: PreparedData, group: list[Learner], until: int, wanted: int | None, pool: Blockwise
) -> int:
    """Returns the number of epochs. A slice that is stopped leaves the learners as they were."""
    each, positions = [m.settings for m in group], [m.position for m in group]
    settings, done = each[0], positions[0].epoch
    length = settings.method.slice_length(data, settings, done, wanted)
    if not group[0].began and data.rows * len(positions[0].theta) >= settings.method.BRIEF_TERMS:
        length = 0  # the start gets a slice of its own, so that Ctrl-C in a long epoch leaves a run
    end = min(done + length, until, settings.last_epoch)
    most = max(1, SNAPSHOT_FLOATS // (len(group) * len(positions[0].theta)))
    epochs = history.recorded_epochs(done, end, settings, most)
    if len(epochs) == most:
        end = int(epochs[-1])
    recorded = np.zeros(end - done, bool)
    recorded[epochs - done - 1] = True

    thetas = np.empty((0, len(group), len(positions[0].theta)), settings.dtype)
    if end > done:
        positions, thetas = settings.method.advance(data, each, positions, recorded, pool)
    if not group[0].began:
        epochs = np.concatenate([[0], epochs])
        thetas = np.concatenate([[[learner.starting_theta for learner in group]], thetas])
    if len(epochs) and not pool.stop[0]:
        points = measure_points(data, each, epochs, thetas, pool)
    if not pool.stop[0]:
        for learner, position in zip(group, positions, strict=True):
            learner.position = position
        if len(epochs):
            take_in(data, group, points, thetas)
    return end - done
