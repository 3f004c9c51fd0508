"""Tuned schedules: the functions of loops.py, compiled for wide numbers. No sum changes order.

A number's columns are either several networks, or several hidden units of one network. Its rows
are several samples, a tile. So `o2 += w2[j] * h` adds a row's units one after another, and
`grad.w2[j] += delta * h` adds a column's samples one after another, just as the scalar loops do.

Unused lanes hold networks or units whose weights are all 0, or samples whose δ is set to 0.
"""

import functools
from typing import NamedTuple

from fastbp.base.samples import Floats
from fastbp.engines import lanes, loops
from fastbp.engines.jit import Kernel, njit
from fastbp.engines.lane_arrays import fill, reshaped, row_numbers, view, wide_index
from fastbp.engines.optimizers import Memory, steer
from fastbp.engines.protocol import Array, Epochs, Number, Rule, run_epochs
from fastbp.engines.stepping import stepping
from fastbp.engines.weights import Weights, hidden_count

BLOCK = 32  # samples in a number when only the forward pass runs

lanes.define_lane_by_lane(loops.gate, lanes.zero_where_negative)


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
    return loops.gate(float(count) - row_numbers(number), number)


@njit
def named(theta: Array, I: int) -> Weights:
    """weights.split, in a form that lets loops over a constant I unroll."""
    N = hidden_count(len(theta), I)
    return Weights(reshaped(theta, (N, I)), theta[N * I :], theta[N * I + N :], theta[-1:])


@njit
def sample_by_sample(
    order: Array, rule: Rule, theta: Array, net: Weights, grad: Weights, memory: Memory,
    x: Array, t: Array, scratch: Scratch,
) -> None:  # fmt: skip
    """An epoch of plain descent at batch size 1: each weight steps as its gradient appears."""
    steps, o1 = stepping(net, rule), scratch.o1[0]
    for position in range(len(order)):
        d = order[position]
        o2 = forward(net, x, d, o1, scratch.delta)
        loops.backward(net, steps, x, d, o1, loops.output_delta(o2, t[d, 0], rule.relu_output))
        if rule.stop[0]:
            return


@njit
def tile_by_tile(
    order: Array, rule: Rule, theta: Array, net: Weights, grad: Weights, memory: Memory,
    x: Array, t: Array, scratch: Scratch,
) -> None:  # fmt: skip
    """An epoch for any batch size and optimizer."""
    gradient, o1, delta = scratch
    rows = len(wide_index(delta, None, 0, 1))
    first = 0
    while first < len(order):
        last = min(first + rule.batch_size, len(order))
        for p in range(len(theta)):
            gradient[p] = loops.penalty_gradient(theta[p], rule.lam, last - first)
        while first < last:
            # Several tiles go forward before any goes back, so that none waits for its own δ.
            tiles = min(len(delta), (last - first + rows - 1) // rows)
            for tile in range(tiles):
                position = first + tile * rows
                d = wide_index(delta, order, position, last)
                o2 = forward(net, x, d, o1[tile], delta)
                delta[tile] = first_rows(
                    last - position, loops.output_delta(o2, t[d, 0], rule.relu_output)
                )
            for tile in range(tiles):
                d = wide_index(delta, order, first + tile * rows, last)
                loops.backward(net, grad, x, d, o1[tile], delta[tile])
            first = min(first + tiles * rows, last)
            if rule.stop[0]:
                return
        steer(gradient, memory)
        for p in range(len(theta)):
            theta[p] = loops.descend(theta[p], gradient[p], rule.eta)


@functools.cache
def training_kernel(fused: bool, rows: int, columns: int, networks: int, inputs: int) -> Kernel:
    """`networks` is `columns` or 1. With `inputs` = 0, I is read at run time."""
    epoch = sample_by_sample if fused else tile_by_tile

    def train(
        weights: Floats, memory: Memory, x: Floats, t: Floats, rule: Rule, epochs: Epochs,
        scratch: Scratch, snapshots: Floats,
    ) -> None:  # fmt: skip
        D, I, P = len(x), inputs or x.shape[1], len(weights)
        theta = view(weights, 1, columns, (P,))
        gradient = view(scratch.gradient, 1, columns, (P,))
        o1 = view(scratch.o1, rows, columns, scratch.o1.shape[:2])
        delta = view(scratch.delta, rows, networks, (len(o1),))
        moments = view(memory.moments, 1, columns, (len(memory.moments), P))
        eta, lam = view(rule.eta, 1, networks, (1,))[0], view(rule.lam, 1, networks, (1,))[0]
        arrays = (
            theta, named(theta, I), named(gradient, I), Memory(moments, memory.warmth),
            reshaped(x, (D, I)), reshaped(t, (D, 1)), Scratch(gradient, o1, delta),
        )  # fmt: skip
        wide_rule = Rule(eta, lam, rule.batch_size, rule.relu_output, rule.stop)
        copies = view(snapshots, 1, columns, (len(snapshots), P))
        run_epochs(epoch, arrays, wide_rule, epochs, theta, copies)

    return Kernel(train)


@njit
def load_block(x: Floats, first: int, block: Array) -> Number:
    """Copy the samples from `first` on into lanes. Returns their wide index."""
    d = wide_index(block, None, first, len(x))
    for i in range(x.shape[1]):
        block[0, i] = x[d, i]
    return d


@Kernel
def add_squared_errors(
    totals: Floats, thetas: Floats, x: Floats, t: Floats, relu_output: bool,
    x_space: Floats, o1_space: Floats,
) -> None:  # fmt: skip
    D, I = x.shape
    block, o1 = view(x_space, BLOCK, 1, (1, I)), view(o1_space, BLOCK, 1, (len(o1_space),))
    sums = view(totals, 1, 1, totals.shape)
    for first in range(0, D, BLOCK):
        targets = reshaped(t, (D, 1))[load_block(x, first, block), 0]
        for k in range(len(thetas)):
            y = loops.output(forward(named(thetas[k], I), block, 0, o1, block), relu_output)
            sums[k] += first_rows(D - first, loops.squared_error(y, targets))


@Kernel
def write_outputs(
    y: Floats, theta: Floats, x: Floats, relu_output: bool, x_space: Floats, o1_space: Floats
) -> None:
    I = x.shape[1]
    block, o1 = view(x_space, BLOCK, 1, (1, I)), view(o1_space, BLOCK, 1, (len(o1_space),))
    net, outputs = named(theta, I), view(y, BLOCK, 1, (len(y),))
    for b in range(len(outputs)):
        load_block(x, b * BLOCK, block)
        outputs[b] = loops.output(forward(net, block, 0, o1, block), relu_output)
