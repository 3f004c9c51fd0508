"""Training a run once more, to see what went on along the way.

x and t are always the run's training set. Training repeats bit for bit, so nothing here is an
approximation.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines import edits, vectorized
from fastbp.model.network import Network
from fastbp.training.data import PreparedData
from fastbp.training.history import TRAIN_LOSS, milestones
from fastbp.training.learner import Learner
from fastbp.training.losses import measure_points
from fastbp.training.methods import Position, descent
from fastbp.training.run import Run
from fastbp.training.workers import Workers

GRADIENT_SAMPLES = 200


def replay(
    run: Run, x: ArrayLike, t: ArrayLike, frames: int = 40, like: Network | None = None,
) -> Iterator[tuple[int, Network]]:  # fmt: skip
    """(epoch, network) from the start to T, at growing gaps.

    The networks take their column names from `like`.
    """
    names = {name: getattr(like, name) for name in ("columns", "target", "targets") if like}
    epochs = np.unique(np.geomspace(1, run.best_epoch + 1, frames).round() - 1).astype(int).tolist()
    for epoch, theta in zip(epochs, _weights_at(run, _prepared(run, x, t), epochs), strict=True):
        yield epoch, run.network_at(theta, **names)


def milestone_weights(run: Run, x: ArrayLike, t: ArrayLike) -> dict[int, Floats]:
    """θ in the units of training: at each milestone, at T and at the end, in order."""
    learner = run.checkpoint.learner
    record, known = learner.record, dict[int, Floats]()
    for epochs, thetas in learner.milestones or ():
        known |= dict(zip(epochs.astype(int).tolist(), thetas, strict=True))
    known |= {record.best.epoch: record.best_theta, record.last.epoch: record.last_theta}
    if missing := [epoch for epoch in milestones(record.last.epoch) if epoch not in known]:
        known |= dict(zip(missing, _weights_at(run, _prepared(run, x, t), missing), strict=True))
    return dict(sorted(known.items()))


def twin_follows(run: Run) -> bool:
    """Whether NumPy code can look inside this run's networks: not if it ran edited loops."""
    return not set(run.last.edits) & set(edits.LOOPS_FILES)


def gradient_sizes(run: Run, x: ArrayLike, t: ArrayLike) -> tuple[list[int], Floats]:
    """Some epochs, and at each of them the size of each layer's gradient: epochs × layers.

    The size is the root mean square of ∂E_d/∂w over the layer's weights and over some samples d,
    without the penalty and in the units of training.
    """
    if not twin_follows(run):
        raise ValueError("the gradients come from the NumPy twin, which ignores edited loops")
    data, architecture = _prepared(run, x, t), run.architecture
    thetas = milestone_weights(run, x, t)
    x, t, _ = data.training.take(slice(None, None, -(-data.rows // GRADIENT_SAMPLES)))
    f, sizes = architecture.functions, []
    for theta in thetas.values():
        layers = architecture.split(theta.astype(np.float64))
        with np.errstate(all="ignore"):  # the weights of a diverging run are huge
            o, h = vectorized.forward(layers, f, x.astype(np.float64))
            deltas = vectorized.deltas(layers, f, o, h, f.delta(o[-1], h[-1], t.T))
            squares = [
                np.mean(np.mean(delta**2, axis=0) * np.mean(below**2, axis=0))
                for delta, below in zip(deltas, h, strict=False)
            ]
        sizes.append(np.sqrt(squares))
    return list(thetas), np.array(sizes)


class Steps(NamedTuple):
    """The state at the start, and after each step of (7)."""

    epochs: Floats  # with fractions, for steps within an epoch
    thetas: Floats  # in the units of training
    train_loss: Floats


def single_steps(run: Run, x: ArrayLike, t: ArrayLike, epochs: float) -> Steps:
    """The steps of a run's first `epochs`. A diverging run is followed while its loss is finite."""
    if not run.settings.method.USES_ETA:
        raise ValueError(f"{run.settings.optimizer} takes no steps of (7), so none can be shown")
    data, settings = _prepared(run, x, t), run.settings
    position, in_order = Learner(data, settings).position, settings.but(shuffle=False)
    reached, thetas = [0.0], [position.theta]
    with np.errstate(all="ignore"), Blockwise(1) as pool:
        for epoch, batch, share in itertools.takewhile(
            lambda _: reached[-1] < epochs, _batches(run, data.rows)
        ):
            # One step is an epoch over a training set that holds just its batch.
            only_batch = replace(data, training=data.training.take(batch))
            before = Position(epoch, position.theta, position.state)
            (position,), _ = descent.advance(
                only_batch, [in_order], [before], np.ones(1, bool), pool
            )
            reached.append(epoch + share)
            thetas.append(position.theta)
        snapshots = np.array(thetas)[:, None]
        points = measure_points(data, [settings], np.array(reached), snapshots, pool)
    loss = points[:, 0, TRAIN_LOSS]
    finite = np.logical_and.accumulate(np.isfinite(loss))
    return Steps(np.array(reached)[finite], snapshots[finite, 0], loss[finite])


def _batches(run: Run, D: int) -> Iterator[tuple[int, np.ndarray, float]]:
    """For each step: the epochs before it, its samples, and the share of its epoch that it ends."""
    B = run.settings.batch(D)
    for epoch in range(run.ended_at):
        (order,) = descent.orders(D, run.settings, epoch, 1)
        for first in range(0, D, B):
            yield epoch, order[first : first + B], min(first + B, D) / D


def _prepared(run: Run, x: ArrayLike, t: ArrayLike) -> PreparedData:
    """On other samples than the run's own, all that follows would show another run than it."""
    data = PreparedData.prepare(run.sets_of(x, t), run.settings.but(initial=run.last))
    start = run.checkpoint.learner.starting_theta[None, None]
    with np.errstate(all="ignore"):
        first = measure_points(data, [run.settings], np.zeros(1), start, Blockwise(1))[0, 0]
    if len(run.train_loss) and first[TRAIN_LOSS] != run.train_loss[0]:
        raise ValueError("x and t must be the samples that the run was trained on")
    return data


def _weights_at(run: Run, data: PreparedData, epochs: Iterable[int]) -> Iterator[Floats]:
    # The losses are known already, so only the last one is measured again.
    settings = run.settings.but(patience=None, record_every=run.settings.epochs)
    learner, workers = Learner(data, settings), Workers(data, settings.thread_count)
    for epoch in epochs:
        workers.advance([learner], epoch, None)
        yield learner.position.theta
