"""The numpy engine: vectorized.py over a batch at a time, in blocks that keep memory bounded."""

from collections.abc import Iterator

import numpy as np

from fastbp.base.blockwise import Blockwise, blocks
from fastbp.base.samples import Floats
from fastbp.engines import edits, vectorized
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Job, Slice, epochs, interrupted, order_of, record, schedule
from fastbp.engines.optimizers import apply_optimizer
from fastbp.engines.protocol import Data, Group

CACHED_TERMS = 250_000  # rows × weights in a block whose temporaries stay in the cache


def group_size(architecture: Architecture, data: Data) -> int:
    return 1


def train(group: Group, data: Data, epoch_slice: Slice, pool: Blockwise) -> Floats:
    with edits.blamed(group.architecture):
        return _train(group, data, epoch_slice)


def _train(group: Group, data: Data, epoch_slice: Slice) -> Floats:
    # To the code that all engines share, θ has one entry here: the whole vector.
    snapshots, theta = group.new_snapshots(epoch_slice), group.theta
    job = Job(epoch_slice, snapshots, group.moments.swapaxes(0, 1), group.bias_correction)
    architecture, gradient = group.architecture, np.empty_like(theta)
    layers, grad = architecture.split(theta[0]), architecture.split(gradient[0])
    f = architecture.functions
    for epoch in epochs(job):
        order, rate = job.slice.orders[order_of(job, epoch)], group.eta * schedule(job, epoch)
        for first in range(0, len(order), group.batch_size):
            batch = order[first : first + group.batch_size]
            gradient[:] = vectorized.penalty_gradient(theta, group.lam, len(batch))
            for block in _blocks(architecture, len(batch)):
                x, t, weight = data.take(batch[block])
                o, h = vectorized.forward(layers, f, x)
                delta = f.delta(o[-1], h[-1], t.T)
                delta = delta if weight is None else weight * delta
                vectorized.add_gradient(grad, h, vectorized.deltas(layers, f, o, h, delta))
                if interrupted(job):
                    return snapshots
            apply_optimizer(job, theta, gradient)
            theta[:] = vectorized.descend(theta, gradient, rate)
        record(job, epoch, theta)
    return snapshots


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    totals = np.zeros((len(thetas), architecture.outputs))
    for total, theta in zip(totals, thetas, strict=True):
        for rows, o, _ in forward_in_blocks(architecture, theta, data.x):
            _, t, weight = data.take(rows)
            shares = vectorized.errors(architecture.functions, o[-1], t.T)
            shares = shares if weight is None else weight * shares
            total[:] = vectorized.ordered_sum(np.column_stack([total, shares]), axis=1)
    return totals


def penalties(architecture: Architecture, thetas: Floats, lams: Floats) -> Floats:
    return vectorized.penalties(thetas, lams)


def outputs(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    y = np.empty((len(x), architecture.outputs))
    with np.errstate(all="ignore"):  # an overflow shows in the result, as in compiled code
        for rows, _, h in forward_in_blocks(architecture, theta, x):
            y[rows] = h[-1].T
    return y


def forward_in_blocks(
    architecture: Architecture, theta: Floats, x: Floats
) -> Iterator[tuple[slice, list[Floats], list[Floats]]]:
    """Some rows of x at a time, with their o and h."""
    layers = architecture.split(theta)
    for rows in _blocks(architecture, len(x)):
        with edits.blamed(architecture):
            o, h = vectorized.forward(layers, architecture.functions, x[rows])
        yield rows, o, h


def _blocks(architecture: Architecture, rows: int) -> list[slice]:
    return blocks(rows, CACHED_TERMS // architecture.parameter_count)


def checked_outputs(
    architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    low, high = bounds[:, : architecture.inputs]
    return outputs(architecture, theta, x), bool(((low <= x) & (x <= high)).all())
