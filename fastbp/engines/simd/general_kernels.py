"""The loops over batches and blocks, which make the calls that planning.py has listed.

Several threads can train one network. They take a batch's blocks through the forward pass and δ
at the same time. They then add their terms to each piece of the gradient in the blocks' order, so
every sum is the one that a single thread would make. Last, each steps a share of the weights.
"""

import functools
from typing import Any, NamedTuple

from fastbp.base.samples import Floats
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.job import Job, interrupted, order_of, record, schedule
from fastbp.engines.optimizers import count_step
from fastbp.engines.primitives import Array
from fastbp.engines.simd.calls import keep_loops_rolled, run
from fastbp.engines.simd.loading import row_loader
from fastbp.engines.simd.plans import Ports
from fastbp.engines.simd.signals import announce, begin_batch, gives_up_after, wait_for
from fastbp.engines.simd.steps import FACTORS, NEXT_SAMPLES, RATE


class Program(NamedTuple):
    """One thread's calls."""

    calls: Array
    has_step: bool  # as its first call. If not, the gradient's pieces take the step themselves.
    # For a block of n samples, entry n says where its passes begin, where its gradient's pieces
    # begin, and where they end. The last entry is for a whole block.
    sections: Array


@functools.cache
def training_kernel(dtype: Any) -> Kernel:
    load_row = row_loader(dtype)

    def train_batches(
        memory: Floats, theta: Floats, program: Program, ports: Ports, scalars: Floats,
        x: Floats, t: Floats, weight: Floats, B: int, job: Job,
        first_batch: int, end_batch: int, thread: int, threads: int, counters: Array,
    ) -> int:  # fmt: skip
        """Returns the batch that it came to. An empty `weight` stands for ones.

        Counter n < threads holds the steps that thread n has taken. The others hold, for each
        piece of the gradient, the blocks that have been added to it.
        """
        keep_loops_rolled()
        calls, has_step, sections = program
        D, rows, stop = len(x), len(sections) - 1, job.slice.stop
        epoch, first = divmod(first_batch, (D + B - 1) // B)
        epoch, first = job.slice.first + epoch, first * B
        blocks, pieces = 0, sections[rows, 2] - sections[rows, 1]
        for step in range(1, end_batch - first_batch + 1):
            begin_batch(counters, thread, step)
            order, last, turn = job.slice.orders[order_of(job, epoch)], min(first + B, D), 0
            # The step also begins the next batch's gradient, so it must know that batch's size.
            scalars[RATE], scalars[NEXT_SAMPLES] = schedule(job, epoch), min(B, D - last or D)
            if len(job.moments):
                for place, factor in enumerate(count_step(job)):
                    scalars[FACTORS + place] = factor

            while first < last:
                n = min(rows, last - first)
                if turn == thread:
                    for row in range(n):
                        d = order[first + row]
                        load_row(x, d, ports.x, row)
                        for k in range(t.shape[1]):
                            ports.t[k, row] = t[d, k]
                        ports.weight[0, row] = weight[d] if len(weight) else 1
                    for call in range(sections[n, 0], sections[n, 1]):
                        run(calls, call, memory, scalars)
                    for piece in range(pieces):
                        wait_for(counters, threads + piece, blocks, stop)
                        run(calls, sections[n, 1] + piece, memory, scalars)
                        announce(counters, threads + piece, blocks + 1)
                if interrupted(job):
                    return first_batch
                first, blocks, turn = first + n, blocks + 1, 0 if turn + 1 == threads else turn + 1

            wait_for(counters, threads + pieces - 1, blocks, stop)
            if has_step:
                run(calls, 0, memory, scalars)
            announce(counters, thread, step)
            for other in range(threads):
                wait_for(counters, other, step, stop)
            if last == D:
                if thread == 0:
                    record(job, epoch, theta)
                epoch, first = epoch + 1, 0
            if gives_up_after(counters, step):
                return first_batch + step
        return end_batch

    return Kernel(train_batches)
