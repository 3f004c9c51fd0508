"""Training any network: sizes its blocks, plans its calls once, and has them run."""

import functools
import math
from typing import Any

import numpy as np

from fastbp.base.alignment import aligned_zeros
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines import layers
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import vector_length
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import calls, steps
from fastbp.engines.simd.general_kernels import Program, training_kernel
from fastbp.engines.simd.memory import rounded_up
from fastbp.engines.simd.plans import BLOCK_ROWS, Plan
from fastbp.engines.simd.signals import new_counters
from fastbp.engines.simd.team import Team, batch_seconds, own_corrections

# A thread's part of a batch needs this many samples, and this many seconds, to be worth it.
FEWEST_ROWS, SHORTEST_SHARE = 16, 1e-6
FEW_SAMPLES = 4  # in a batch whose gradient is not worth storing
PIECES_A_THREAD = 4  # of the gradient, so that the threads can add to different pieces at once


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    architecture, B, D, dtype = group.architecture, group.batch_size, len(data.x), data.x.dtype
    plan = _training_plan(architecture, dtype, group.moments.shape[1], B, D % B, pool.threads)
    memory, ports = plan.memory("training")
    theta, gradient, moments, rule = plan.shared(memory)
    copies = list(zip((theta, *moments), (group.theta[0], *group.moments[0]), strict=True))
    for padded, flat in copies:
        padded[plan.places] = flat
    rule[0], rule[1] = group.eta, group.lam
    gradient[:] = layers.penalty_gradient(theta, group.lam, B)
    snapshots = np.empty((epochs.snapshot_rows.max() + 1, len(theta)), dtype)
    weight = np.empty(0, dtype) if data.weight is None else data.weight

    def run(first: int, end: int, threads: int) -> int:
        programs = plan.programs[threads]
        counters = new_counters(threads + len(programs[0].calls), plan.team.estimate)
        corrections, reached = own_corrections(group, threads), [end] * threads

        def run_thread(thread: int) -> None:
            job = Job(epochs, snapshots, moments, corrections[thread])
            reached[thread] = training_kernel(dtype)(
                memory, theta, programs[thread], ports[thread], aligned_zeros(16),
                data.x, data.t, weight, B, job, first, end, thread, threads, counters,
            )  # fmt: skip

        pool.together(run_thread, threads)
        return reached[0]

    plan.team.work(len(epochs.rates) * math.ceil(D / B), run, pool)
    for padded, flat in copies:
        flat[:] = padded[plan.places]
    return snapshots.take(plan.places, axis=1)[:, None]


def _block_rows(B: int, threads: int, dtype: Any) -> int:
    """A batch is cut into blocks of about equal size, as many for each thread."""
    blocks = rounded_up(math.ceil(B / BLOCK_ROWS), threads)
    return min(B, rounded_up(math.ceil(B / blocks), vector_length(dtype)))


class _TrainingPlan(Plan):
    def __init__(
        self, architecture: Architecture, dtype: Any, moments: int, B: int, last_B: int, cores: int
    ) -> None:
        seconds = batch_seconds(architecture, dtype, B)
        threads = max(1, min(cores, B // FEWEST_ROWS, int(seconds / SHORTEST_SHARE)))
        threads = min(threads, math.ceil(B / _block_rows(B, threads, dtype)))
        rows = max(_block_rows(B, count, dtype) for count in (1, threads))
        super().__init__(architecture, dtype, 2 + moments, rows, threads)
        self.team, self.batch_sizes = Team(threads, seconds), (B, last_B)
        self.programs = {
            count: [self._program(thread, count) for thread in range(count)]
            for count in {1, threads}
        }

    def shared(self, memory: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """θ, its gradient, its moments, and a vector each for η and λ."""
        end = self.copies * self.weight_floats
        copies = memory[:end].reshape(self.copies, -1)
        return copies[0], copies[1], copies[2:], memory[end : end + 2 * self.V].reshape(2, -1)

    def _program(self, thread: int, threads: int) -> Program:
        planner, V = self.planners[thread], self.V
        theta, gradient, moments, rule = self.shared(self.model)
        first, end = (self.weight_floats // V * n // threads * V for n in (thread, thread + 1))
        share = (part[:, first:end:V] for part in (theta[None], gradient[None], moments))
        direct = self.batch_sizes[0] <= FEW_SAMPLES
        program = [] if direct else [planner.call(steps.descent(self.dtype), *share, rule)]
        rows = _block_rows(self.batch_sizes[0], threads, self.dtype)
        sections = np.zeros((rows + 1, 3), np.int64)
        piece_count = PIECES_A_THREAD * threads if threads > 1 else 1
        for n in {rows, *(size % rows for size in self.batch_sizes)} - {0}:
            passes = [*planner.forward(n), *planner.deltas(n)]
            if direct:
                pieces = list(planner.direct_descent(n, moments, rule))
            else:
                pieces = list(planner.gradient(n, self.weights[1], piece_count))
            sections[n] = np.cumsum([len(program), len(passes), len(pieces)])
            program += passes + pieces
        return Program(calls.as_array(program), not direct, sections)


_training_plan = functools.lru_cache(maxsize=64)(_TrainingPlan)
