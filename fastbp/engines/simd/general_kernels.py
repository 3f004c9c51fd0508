"""The loops over batches and blocks, which make the calls that planning.py has listed.

Several threads can train one network. They take a batch's blocks through the forward pass and δ
at the same time. They then add their terms to each piece of the gradient in the blocks' order, so
every sum is the one that a single thread would make. Last, each steps a share of the weights.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from fastbp.base.samples import Floats
from fastbp.engines.architecture import as_matrix
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import put_tile, tile
from fastbp.engines.compiler.processor import vector_length
from fastbp.engines.job import Job, interrupted, order_of, record, schedule
from fastbp.engines.optimizers import count_step
from fastbp.engines.primitives import Array
from fastbp.engines.simd.calls import keep_loops_rolled, run
from fastbp.engines.simd.signals import announce, wait_for
from fastbp.engines.simd.steps import FACTORS, NEXT_SAMPLES, RATE


class Program(NamedTuple):
    """One thread's calls. First come the step, and then the calls that transpose the weights."""

    calls: Array
    after_step: int  # where those end
    # For a block of n samples, entry n says where its passes begin, where its gradient's pieces
    # begin, and where they end. The last entry is for a whole block.
    sections: Array


class Ports(NamedTuple):
    """The matrices of a memory.Block that samples enter by and results leave by."""

    x: Floats  # samples × inputs, after one vector that ends in the biases' 1
    t: Floats  # outputs × samples, like the next two
    weight: Floats
    results: Floats


@functools.cache
def sample_loader(dtype: Any) -> Callable[..., None]:
    V = vector_length(dtype)

    @njit
    def load_sample(ports: Ports, row: int, x: Floats, t: Floats, d: int) -> None:
        I, values = x.shape[1], as_matrix(x, 1, x.size)
        if (d + 1) * I + V <= x.size:
            # The last vector reads on into the next sample, and that part lands in the padding.
            for i in range(0, I, V):
                put_tile(ports.x, row, V + i, tile(values, 0, d * I + i, 1, V))
        else:
            for i in range(I):
                ports.x[row, V + i] = x[d, i]
        for k in range(t.shape[1]):
            ports.t[k, row] = t[d, k]

    return load_sample


@functools.cache
def training_kernel(dtype: Any) -> Kernel:
    load_sample = sample_loader(dtype)

    def train_batches(
        memory: Floats, theta: Floats, program: Program, ports: Ports, scalars: Floats,
        x: Floats, t: Floats, weight: Floats, B: int, job: Job,
        first_batch: int, end_batch: int, thread: int, threads: int, counters: Array,
    ) -> None:  # fmt: skip
        """Batches are counted through the whole slice. An empty `weight` stands for ones.

        Counter n < threads holds the steps that thread n has taken. The others hold, for each
        piece of the gradient, the blocks that have been added to it.
        """
        keep_loops_rolled()
        calls, after_step, sections = program
        D, rows, stop = len(x), len(sections) - 1, job.slice.stop
        epoch, first = divmod(first_batch, (D + B - 1) // B)
        epoch, first = job.slice.first + epoch, first * B
        blocks, pieces = 0, sections[rows, 2] - sections[rows, 1]
        for step in range(1, end_batch - first_batch + 1):
            for call in range(1, after_step):
                run(calls, call, memory, scalars)
            order, last, turn = job.slice.orders[order_of(job, epoch)], min(first + B, D), 0
            while first < last:
                n = min(rows, last - first)
                if turn == thread:
                    for row in range(n):
                        d = order[first + row]
                        load_sample(ports, row, x, t, d)
                        if len(weight):
                            ports.weight[0, row] = weight[d]
                    for call in range(sections[n, 0], sections[n, 1]):
                        run(calls, call, memory, scalars)
                    for piece in range(pieces):
                        wait_for(counters, threads + piece, blocks, stop)
                        run(calls, sections[n, 1] + piece, memory, scalars)
                        announce(counters, threads + piece, blocks + 1)
                if interrupted(job):
                    return
                first, blocks, turn = first + n, blocks + 1, 0 if turn + 1 == threads else turn + 1

            scalars[RATE], scalars[NEXT_SAMPLES] = schedule(job, epoch), min(B, D - last or D)
            if len(job.moments):
                for place, factor in enumerate(count_step(job)):
                    scalars[FACTORS + place] = factor
            wait_for(counters, threads + pieces - 1, blocks, stop)
            run(calls, 0, memory, scalars)
            announce(counters, thread, step)
            for other in range(threads):
                wait_for(counters, other, step, stop)
            if last == D:
                if thread == 0:
                    record(job, epoch, theta)
                epoch, first = epoch + 1, 0

    return Kernel(train_batches)


@functools.cache
def forward_kernel(dtype: Any) -> Kernel:
    load_sample = sample_loader(dtype)

    def forward(
        memory: Floats, calls: Array, rows: int, ports: Ports, places: Array, thetas: Floats,
        x: Floats, t: Floats, weight: Floats, y: Floats, totals: Floats,
    ) -> None:  # fmt: skip
        """Given targets, it adds each θ's errors to its totals. Else it writes the outputs y."""
        keep_loops_rolled()
        for network in range(len(thetas)):
            for p in range(len(places)):
                memory[places[p]] = thetas[network, p]
            for first in range(0, len(x), rows):
                n = min(rows, len(x) - first)
                for row in range(n):
                    load_sample(ports, row, x, t, first + row)
                for call in range(len(calls)):
                    run(calls, call, memory, totals)
                for k in range(y.shape[1]):
                    for row in range(n):
                        y[first + row, k] = ports.results[k, row]
                for k in range(t.shape[1]):
                    total = totals[network, k]
                    for row in range(n):
                        error = ports.results[k, row]
                        total += weight[first + row] * error if len(weight) else error
                    totals[network, k] = total

    return Kernel(forward)
