"""The functions of loops.py, compiled for Lanes.

A number's columns are either several networks, or several hidden units of one network. Its rows
are several samples, a tile. So `o2 += w2[j] * h` adds a row's units one after another, and
`grad.w2[j] += delta * h` adds a column's samples one after another, just as the plain loops do.

Unused lanes hold networks or units whose weights are all 0, or samples whose δ is set to 0.

Several threads can train one network, each with some of the hidden units as a small network of its
own. They pass the sum for o2 along like a baton, and the last one hands δ back to all. Nothing else
goes between them.
"""

import functools
from typing import Any, NamedTuple

from fastbp.base.samples import Floats
from fastbp.engines import loops
from fastbp.engines.architecture import Weights, as_matrix, named_parts
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import prefetch, view
from fastbp.engines.compiler.processor import CACHED_INPUTS
from fastbp.engines.job import Job, interrupted, order_of, record, schedule
from fastbp.engines.optimizers import Factors, count_step
from fastbp.engines.primitives import Array, Number, if_negative
from fastbp.engines.simd.calls import keep_loops_rolled
from fastbp.engines.simd.sample_lanes import fill, row_numbers, wide_index
from fastbp.engines.simd.signals import announce, begin_batch, gives_up_after, wait_for
from fastbp.engines.simd.stepping import stepping
from fastbp.engines.simd.steps import step_taker

SAMPLES_AHEAD = 16  # large data is fetched this many samples before its turn

take_step = step_taker(loops.descend, loops.penalty_gradient)


class Scratch(NamedTuple):
    """A round is a few tiles. All go forward before any goes back, so none waits for its δ."""

    gradient: Array
    o1: Array  # rounds × tiles × units
    baton: Array  # rounds × tiles, shared by the threads: the sum for o2 so far, and in the end δ


class Relay(NamedTuple):
    thread: int
    threads: int
    counters: Array  # of the rounds that each thread has taken forward


@njit
def forward(net: Weights, x: Array, d: Number, o1: Array, start: Number) -> Number:
    """loops.forward, with the sum for o2 begun from `start`, which also gives it its shape."""
    return loops.forward(Weights(net.w1, net.b2, net.w2, (start,)), x, d, o1)


@njit
def first_rows(count: int, number: Number) -> Number:
    """`number`, with 0 in the rows past `count`."""
    return if_negative(count - row_numbers(number), 0.0, number)


@njit
def fetch_ahead(x: Array, t: Array, order: Array, position: int, count: int) -> None:
    """The processor cannot guess a shuffled order, so large data is asked for ahead of its turn."""
    if x.size > CACHED_INPUTS:
        for d in order[position + SAMPLES_AHEAD : position + SAMPLES_AHEAD + count]:
            for i in range(0, x.shape[1], 8):
                prefetch(x, d, i)
            prefetch(x, d, x.shape[1] - 1)
            prefetch(t, d, 0)


@njit
def sample_by_sample(
    theta: Array, x: Array, t: Array, order: Array, eta: Number, lam: Number, B: int,
    relu_output: bool, job: Job, scratch: Scratch, relay: Relay,
) -> tuple[int, bool]:  # fmt: skip
    """An epoch of plain descent at batch size 1: each weight steps as its gradient appears."""
    net, o1 = named_parts(theta, x.shape[1]), scratch.o1[0, 0]
    steps = stepping(net, eta, lam)
    for position, d in enumerate(order):
        fetch_ahead(x, t, order, position, 1)
        o2 = forward(net, x, d, o1, fill(scratch.baton, net.b3[0]))
        loops.backward(net, steps, x, d, o1, loops.output_delta(o2, t[d, 0], relu_output))
        if interrupted(job):
            break
    return len(order), False


@njit
def tile_by_tile(
    theta: Array, x: Array, t: Array, order: Array, eta: Number, lam: Number, B: int,
    relu_output: bool, job: Job, scratch: Scratch, relay: Relay,
) -> tuple[int, bool]:  # fmt: skip
    """An epoch for any batch size and optimizer. Returns the samples done, and whether to stop."""
    (gradient, o1, baton), (thread, threads, counters), stop = scratch, relay, job.slice.stop
    net, grad = named_parts(theta, x.shape[1]), named_parts(gradient, x.shape[1])
    rows, later_threads = len(wide_index(baton, order, 0, 1)), threads - 1 - thread
    length, ahead = rows * baton.shape[1], counters[thread, 0]
    for p in range(len(theta)):
        gradient[p] = loops.penalty_gradient(theta[p], lam, min(B, len(order)))
    for first in range(0, len(order), B):
        last = min(first + B, len(order))
        going_forward, going_back, behind, batch = first, first, ahead, ahead
        begin_batch(counters, thread, batch)
        while going_back < last:
            # A thread keeps a round ahead for each thread that the baton has yet to pass.
            while going_forward < last and ahead - behind <= later_threads:
                slot, ahead = ahead & (len(baton) - 1), ahead + 1
                if thread:
                    wait_for(counters, thread - 1, ahead, stop)
                for tile in range((min(length, last - going_forward) + rows - 1) // rows):
                    fetch_ahead(x, t, order, going_forward, rows)
                    d = wide_index(baton, order, going_forward, last)
                    start = baton[slot, tile] if thread else fill(baton, net.b3[0])
                    o2 = forward(net, x, d, o1[slot, tile], start)
                    delta = loops.output_delta(o2, t[d, 0], relu_output)
                    baton[slot, tile] = (
                        o2 if later_threads else first_rows(last - going_forward, delta)
                    )
                    going_forward += rows
                announce(counters, thread, ahead)

            slot, behind = behind & (len(baton) - 1), behind + 1
            wait_for(counters, threads - 1, behind, stop)
            for tile in range((min(length, last - going_back) + rows - 1) // rows):
                d = wide_index(baton, order, going_back, last)
                loops.backward(net, grad, x, d, o1[slot, tile], baton[slot, tile])
                going_back += rows
            if interrupted(job):
                return first, True
        factors = count_step(job) if len(job.moments) else Factors(0.0, 0.0, 0.0, 0.0)
        take_step(theta, gradient, job.moments, factors, eta, lam, min(B, len(order) - last))
        if gives_up_after(counters, batch):
            return last, True
    return len(order), False


@functools.cache
def training_kernel(
    dtype: Any, plain_per_sample: bool, rows: int, columns: int, networks: int, inputs: int,
    relu_output: bool,
) -> Kernel:  # fmt: skip
    """`networks` is `columns` or 1. With `inputs` = 0, I is read at run time.

    The kind of output is compiled in, since testing it would lengthen every step's wait for δ.
    """
    one_epoch = sample_by_sample if plain_per_sample else tile_by_tile

    def train(
        weights: Floats, x: Floats, t: Floats, etas: Floats, lams: Floats, B: int,
        plain: Job, room: Scratch, relay: Relay, begin: int, end: int,
    ) -> int:  # fmt: skip
        """Samples are counted through the whole slice. Returns the one that it came to."""
        keep_loops_rolled()
        D, P = len(x), len(weights)
        theta = view(weights, 1, columns, (P,))
        eta, lam = view(etas, 1, networks, (1,))[0], view(lams, 1, networks, (1,))[0]
        scratch = Scratch(
            view(room.gradient, 1, columns, (P,)),
            view(room.o1, rows, columns, room.o1.shape[:3]),
            view(room.baton, rows, networks, room.o1.shape[:2]),
        )
        job = Job(
            plain.slice,
            view(plain.snapshots, 1, columns, (len(plain.snapshots), P)),
            view(plain.moments, 1, columns, (len(plain.moments), P)),
            plain.bias_correction,
        )
        samples, targets = as_matrix(x, D, inputs or x.shape[1]), as_matrix(t, D, 1)
        epoch, first = job.slice.first + begin // D, begin % D
        while begin < end and not interrupted(job):
            order = job.slice.orders[order_of(job, epoch), first : first + end - begin]
            rate = eta * schedule(job, epoch)
            count, giving_up = one_epoch(
                theta, samples, targets, order, rate, lam, B, relu_output, job, scratch, relay
            )
            if first + count == D:
                record(job, epoch, theta)
            epoch, first, begin = epoch + 1, 0, begin + count
            if giving_up:
                break
        return begin

    return Kernel(train)
