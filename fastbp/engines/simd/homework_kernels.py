"""The functions of loops.py, compiled for Lanes.

A number's columns are either several networks, or several hidden units of one network. Its rows
are several samples, a tile. So `o2 += w2[j] * h` adds a row's units one after another, and
`grad.w2[j] += delta * h` adds a column's samples one after another, just as the plain loops do.

Unused lanes hold networks or units whose weights are all 0, or samples whose δ is set to 0.
"""

import functools
from typing import Any, NamedTuple

from fastbp.base.samples import Floats
from fastbp.engines import loops
from fastbp.engines.architecture import Weights, as_matrix, named_parts
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import view
from fastbp.engines.job import Job, epochs, interrupted, order_of, record, schedule
from fastbp.engines.optimizers import apply_optimizer
from fastbp.engines.primitives import Array, Number, if_negative
from fastbp.engines.simd.sample_lanes import fill, row_numbers, wide_index
from fastbp.engines.simd.stepping import stepping

BLOCK = 32  # samples in a number when only the forward pass runs


class Scratch(NamedTuple):
    gradient: Array
    o1: Array  # for each of several tiles
    delta: Array  # likewise


@njit
def forward(net: Weights, x: Array, d: Number, o1: Array, like: Array) -> Number:
    """loops.forward. The sum for o2 keeps the shape of b3, so b3 gets the shape that o2 needs."""
    return loops.forward(Weights(net.w1, net.b2, net.w2, (fill(like, net.b3[0]),)), x, d, o1)


@njit
def first_rows(count: int, number: Number) -> Number:
    """`number`, with 0 in the rows past `count`."""
    return if_negative(count - row_numbers(number), 0.0, number)


@njit
def sample_by_sample(
    theta: Array, x: Array, t: Array, order: Array, eta: Number, lam: Number, B: int,
    relu_output: bool, job: Job, scratch: Scratch,
) -> None:  # fmt: skip
    """An epoch of plain descent at batch size 1: each weight steps as its gradient appears."""
    net, o1 = named_parts(theta, x.shape[1]), scratch.o1[0]
    steps = stepping(net, eta, lam)
    for d in order:
        o2 = forward(net, x, d, o1, scratch.delta)
        loops.backward(net, steps, x, d, o1, loops.output_delta(o2, t[d, 0], relu_output))
        if interrupted(job):
            return


@njit
def tile_by_tile(
    theta: Array, x: Array, t: Array, order: Array, eta: Number, lam: Number, B: int,
    relu_output: bool, job: Job, scratch: Scratch,
) -> None:  # fmt: skip
    """An epoch for any batch size and optimizer."""
    gradient, o1, delta = scratch
    net, grad = named_parts(theta, x.shape[1]), named_parts(gradient, x.shape[1])
    rows = len(wide_index(delta, None, 0, 1))
    first = 0
    while first < len(order):
        last = min(first + B, len(order))
        for p in range(len(theta)):
            gradient[p] = loops.penalty_gradient(theta[p], lam, last - first)
        while first < last:
            # Several tiles go forward before any goes back, so that none waits for its own δ.
            tiles = min(len(delta), (last - first + rows - 1) // rows)
            for tile in range(tiles):
                position = first + tile * rows
                d = wide_index(delta, order, position, last)
                o2 = forward(net, x, d, o1[tile], delta)
                delta[tile] = first_rows(
                    last - position, loops.output_delta(o2, t[d, 0], relu_output)
                )
            for tile in range(tiles):
                d = wide_index(delta, order, first + tile * rows, last)
                loops.backward(net, grad, x, d, o1[tile], delta[tile])
            first = min(first + tiles * rows, last)
            if interrupted(job):
                return
        apply_optimizer(job, theta, gradient)
        for p in range(len(theta)):
            theta[p] = loops.descend(theta[p], gradient[p], eta)


@functools.cache
def training_kernel(
    dtype: Any, plain_per_sample: bool, rows: int, columns: int, networks: int, inputs: int
) -> Kernel:
    """`networks` is `columns` or 1. With `inputs` = 0, I is read at run time."""
    one_epoch = sample_by_sample if plain_per_sample else tile_by_tile

    def train(
        weights: Floats, x: Floats, t: Floats, etas: Floats, lams: Floats, B: int,
        relu_output: bool, plain: Job, room: Scratch,
    ) -> None:  # fmt: skip
        D, P = len(x), len(weights)
        theta = view(weights, 1, columns, (P,))
        eta, lam = view(etas, 1, networks, (1,))[0], view(lams, 1, networks, (1,))[0]
        scratch = Scratch(
            view(room.gradient, 1, columns, (P,)),
            view(room.o1, rows, columns, room.o1.shape[:2]),
            view(room.delta, rows, networks, (len(room.o1),)),
        )
        job = Job(
            plain.slice,
            view(plain.snapshots, 1, columns, (len(plain.snapshots), P)),
            view(plain.moments, 1, columns, (len(plain.moments), P)),
            plain.bias_correction,
        )
        samples, targets = as_matrix(x, D, inputs or x.shape[1]), as_matrix(t, D, 1)
        for epoch in epochs(job):
            order, rate = job.slice.orders[order_of(job, epoch)], eta * schedule(job, epoch)
            one_epoch(theta, samples, targets, order, rate, lam, B, relu_output, job, scratch)
            if interrupted(job):
                return
            record(job, epoch, theta)

    return Kernel(train)


@njit
def load_block(x: Floats, first: int, block: Array) -> Number:
    """Copy the samples from `first` on into lanes. Returns their wide index."""
    d = wide_index(block, None, first, len(x))
    for i in range(x.shape[1]):
        block[0, i] = x[d, i]
    return d


@functools.cache
def errors_kernel(dtype: Any) -> Kernel:
    def add_squared_errors(
        totals: Floats, thetas: Floats, x: Floats, t: Floats, relu_output: bool,
        x_room: Floats, o1_room: Floats,
    ) -> None:  # fmt: skip
        D, I = x.shape
        block, o1 = view(x_room, BLOCK, 1, (1, I)), view(o1_room, BLOCK, 1, (len(o1_room),))
        sums = view(totals, 1, 1, (len(totals),))
        for first in range(0, D, BLOCK):
            targets = t[load_block(x, first, block), 0]
            for n in range(len(thetas)):
                o2 = forward(named_parts(thetas[n], I), block, 0, o1, block)
                error = loops.squared_error(loops.output(o2, relu_output), targets)
                sums[n] += first_rows(D - first, error)

    return Kernel(add_squared_errors)


@Kernel
def write_outputs(
    y: Floats, theta: Floats, x: Floats, relu_output: bool, x_room: Floats, o1_room: Floats
) -> None:
    I = x.shape[1]
    block, o1 = view(x_room, BLOCK, 1, (1, I)), view(o1_room, BLOCK, 1, (len(o1_room),))
    net, outputs = named_parts(theta, I), view(y, BLOCK, 1, (len(y),))
    for b in range(len(outputs)):
        load_block(x, b * BLOCK, block)
        outputs[b] = loops.output(forward(net, block, 0, o1, block), relu_output)
