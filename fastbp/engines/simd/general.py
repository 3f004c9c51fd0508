"""The schedule for any network: sizes its blocks, plans its calls once, and has them run."""

import functools
import math
import threading
from typing import Any

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines import layers
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.lane_arrays import aligned_zeros
from fastbp.engines.compiler.processor import vector_length
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import calls, steps
from fastbp.engines.simd.general_kernels import Ports, Program, forward_kernel, training_kernel
from fastbp.engines.simd.memory import Block, Memory, rounded_up, weight_matrices, weight_places
from fastbp.engines.simd.planning import Planner
from fastbp.engines.simd.signals import new_counters
from fastbp.engines.simd.team import Team, batch_seconds, own_corrections

# The weights are fetched once a block, but a block's own values should stay in the cache too.
BLOCK_ROWS = 128
FIRST_CACHE_BYTES = 16_000
FEWEST_ROWS, SHORTEST_SHARE = 16, 2e-6  # of a batch, in samples and seconds, that is worth a thread
PIECES_A_THREAD = 4

_last_used = threading.local()


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    architecture, B, D, dtype = group.architecture, group.batch_size, len(data.x), data.x.dtype
    plan = _training_plan(architecture, dtype, group.moments.shape[1], B, D % B, pool.threads)
    memory, ports = _memory_for(plan, "training")
    theta, gradient, moments, rule = plan.shared(memory)
    copies = list(zip((theta, *moments), (group.theta[0], *group.moments[0]), strict=True))
    for padded, flat in copies:
        padded[plan.places] = flat
    rule[0], rule[1] = group.eta, group.lam
    gradient[:] = layers.penalty_gradient(theta, group.lam, B)
    snapshots = np.empty((epochs.snapshot_rows.max() + 1, len(theta)), dtype)
    weight = np.empty(0, dtype) if data.weight is None else data.weight

    def run(first: int, end: int, threads: int) -> None:
        counters = new_counters(threads + len(plan.alone.calls))
        corrections = own_corrections(group, threads)

        def run_thread(thread: int) -> None:
            program = plan.programs[thread] if threads > 1 else plan.alone
            job = Job(epochs, snapshots, moments, corrections[thread])
            training_kernel(dtype)(
                memory, theta, program, ports[thread], aligned_zeros(16),
                data.x, data.t, weight, B, job, first, end, thread, threads, counters,
            )  # fmt: skip

        pool.together(run_thread, threads)

    plan.team.work(len(epochs.rates) * math.ceil(D / B), run, pool)
    for padded, flat in copies:
        flat[:] = padded[plan.places]
    return snapshots.take(plan.places, axis=1)[:, None]


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    return _forward(architecture, thetas, data, np.empty((len(data.x), 0), thetas.dtype))


def outputs(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    y = np.empty((len(x), architecture.outputs))
    _forward(architecture, theta[None], Data(x, np.empty((len(x), 0))), y)
    return y


def _forward(architecture: Architecture, thetas: Floats, data: Data, y: Floats) -> Floats:
    dtype, totals = thetas.dtype, np.zeros((len(thetas), architecture.outputs))
    rows = min(rounded_up(len(data.x) or 1, 8), _forward_rows(architecture, dtype))
    plan, program = _forward_plan(architecture, dtype, rows, data.t.shape[1] > 0)
    memory, (ports,) = _memory_for(plan, "forward")
    weight = np.empty(0, dtype) if data.weight is None else data.weight
    forward_kernel(dtype)(
        memory, program, rows, ports, plan.places, thetas,
        data.x, data.t, weight, y, totals,
    )  # fmt: skip
    return totals


def _forward_rows(architecture: Architecture, dtype: Any) -> int:
    """With no gradient to fetch, a block may be short enough for the first-level cache.

    Weights that do not fit there anyway call for a block of their own size.
    """
    floats = max(FIRST_CACHE_BYTES // dtype.itemsize, 2 * architecture.parameter_count)
    return min(rounded_up(floats // sum(architecture.sizes), 32), BLOCK_ROWS)


def _memory_for(plan: "_Plan", purpose: str) -> tuple[Floats, list[Ports]]:
    """A thread keeps the memory that it used last, since a fresh one is slow to touch."""
    kept = vars(_last_used)
    if kept.get(purpose, (None,))[0] is not plan:
        memory = plan.new_memory()
        kept[purpose] = plan, memory, [plan.ports(memory, n) for n in range(len(plan.blocks))]
    return kept[purpose][1:]


class _Plan:
    """The layout of a memory: copies of the weights' matrices, θ's first, and a Block a thread."""

    def __init__(
        self, architecture: Architecture, dtype: Any, copies: int, rows: int, threads: int
    ) -> None:
        self.places, self.weight_floats = weight_places(architecture, dtype)
        self.dtype, self.V, self.copies = dtype, vector_length(dtype), copies

        def lay_out(memory: Memory) -> tuple[list[list[Floats]], list[Block]]:
            weights = [weight_matrices(architecture, memory) for _ in range(copies)]
            memory.matrix(2, self.V)  # η and λ
            return weights, [Block(architecture, rows, memory) for _ in range(threads)]

        lay_out(counter := Memory(dtype))
        # Only places are taken from this memory. It is never written, so it takes up no room.
        self.model = np.empty(counter.used, dtype)
        self.weights, self.blocks = lay_out(Memory(dtype, self.model))
        self.planners = [Planner(architecture, self.model, self.weights[0], b) for b in self.blocks]
        self._ones = [self._place(part) for block in self.blocks for part in block.ones(self.V)]
        self._ports = [
            [self._place(part) for part in (b.one_and_h[0], b.t, b.weight, b.results)]
            for b in self.blocks
        ]

    def new_memory(self) -> Floats:
        memory = aligned_zeros(len(self.model), dtype=self.dtype)
        for shape, offset, strides in self._ones:
            np.ndarray(shape, self.dtype, memory, offset, strides)[...] = 1
        return memory

    def ports(self, memory: Floats, thread: int) -> Ports:
        # With their rows' spare ends these are contiguous, so that kernels see one type for all.
        size = self.dtype.itemsize
        return Ports._make(
            np.ndarray((rows, stride // size), self.dtype, memory, offset)
            for (rows, _), offset, (stride, _) in self._ports[thread]
        )

    def _place(self, part: Floats) -> tuple[Any, int, Any]:
        return part.shape, part.ctypes.data - self.model.ctypes.data, part.strides


class _TrainingPlan(_Plan):
    def __init__(
        self, architecture: Architecture, dtype: Any, moments: int, B: int, last_B: int, cores: int
    ) -> None:
        seconds = batch_seconds(architecture, dtype, B)
        threads = max(1, min(cores, B // FEWEST_ROWS, int(seconds / SHORTEST_SHARE)))
        blocks = rounded_up(math.ceil(B / BLOCK_ROWS), threads)
        rows = min(B, rounded_up(math.ceil(B / blocks), vector_length(dtype)))
        threads = min(threads, math.ceil(B / rows))
        super().__init__(architecture, dtype, 2 + moments, rows, threads)

        self.team = Team(threads, seconds)
        self.block_sizes = sorted({rows, B % rows, last_B % rows} - {0})
        self.pieces = PIECES_A_THREAD * threads if threads > 1 else 1
        self.programs = [self._program(thread, threads) for thread in range(threads)]
        self.alone = self._program(0, 1) if threads > 1 else self.programs[0]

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
        program = [planner.call(steps.descent(self.dtype), *share, rule)]
        program += planner.transposed_weights()
        after_step, sections = len(program), np.zeros((self.block_sizes[-1] + 1, 3), np.int64)
        for n in self.block_sizes:
            passes = [*planner.forward(n), *planner.deltas(n)]
            pieces = list(planner.gradient(n, self.weights[1], self.pieces))
            sections[n] = np.cumsum([len(program), len(passes), len(pieces)])
            program += passes + pieces
        return Program(calls.as_array(program), after_step, sections)


_training_plan = functools.lru_cache(maxsize=64)(_TrainingPlan)


@functools.lru_cache(maxsize=64)
def _forward_plan(
    architecture: Architecture, dtype: Any, rows: int, with_targets: bool
) -> tuple[_Plan, np.ndarray]:
    plan = _Plan(architecture, dtype, 1, rows, 1)
    (planner,) = plan.planners
    last = planner.errors(rows) if with_targets else planner.outputs(rows)
    return plan, calls.as_array([*planner.forward(rows), *last])
