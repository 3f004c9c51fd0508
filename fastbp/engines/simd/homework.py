"""The schedule for the homework's shape: picks a kernel, and moves weights into lanes and back."""

import functools
import math
from typing import Any

from fastbp.base.alignment import aligned_zeros
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import VECTOR_BYTES
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import homework_kernels as kernels
from fastbp.engines.simd import homework_layout as layout
from fastbp.engines.simd.signals import new_counters
from fastbp.engines.simd.team import Team, batch_seconds, own_corrections

UNROLLED_INPUTS = 4  # up to here I is compiled in; larger tables all share one kernel
ROUND_BYTES, MOST_TILES = 16_384, 16  # a round's o1 should stay in the first-level cache
# Each tile goes through all the weights and their gradient, so those should stay in the second.
CACHED_WEIGHT_BYTES = 400_000
# Threads wait while a batch's first round goes by, so each needs at least this many rounds a batch.
ROUNDS_A_THREAD = 4
SHORTEST_SHARE = 1.5e-6  # the seconds that a thread's part of a batch must take to be worth it


def group_size(architecture: Architecture, dtype: Any) -> int:
    cached = architecture.parameter_count * VECTOR_BYTES <= CACHED_WEIGHT_BYTES
    return layout.most_columns(dtype) if cached else 1


def suits(group: Group) -> bool:
    """Whether this schedule is faster than the general one."""
    return group.batch_size <= layout.MOST_ROWS or group.theta[0].nbytes <= CACHED_WEIGHT_BYTES


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    (count, M, _), D, B = group.moments.shape, len(data.x), group.batch_size
    plan = _plan(group.architecture, data.x.dtype, count, M, B, pool.threads)
    zeros, columns = functools.partial(aligned_zeros, dtype=data.x.dtype), plan.columns
    batches, snapshots = math.ceil(D / B), group.new_snapshots(epochs)
    all_moments = group.moments.swapaxes(0, 1)
    eta, lam = zeros(2, columns)
    eta[:count], lam[:count] = group.eta, group.lam

    def snapshots_before(batch: int) -> int:
        return int(epochs.snapshot_rows[: batch // batches].max(initial=-1)) + 1

    def run(first: int, end: int, threads: int) -> int:
        shares, (rounds, tiles) = plan.shares[threads], plan.rounds_and_tiles(threads)
        baton = zeros(rounds, tiles, plan.rows * plan.networks)
        counters, reached = new_counters(threads, plan.team.estimate), [end] * threads
        samples = [n // batches * D + n % batches * B for n in (first, end)]
        corrections = own_corrections(group, threads)

        def run_thread(thread: int) -> None:
            entries, places, units, size = shares[thread]
            theta, moments = zeros(size * columns), zeros(M, size * columns)
            theta[places], moments[:, places] = group.theta[:, entries], all_moments[..., entries]
            job = Job(
                epochs, zeros(snapshots_before(end), size * columns), moments, corrections[thread]
            )
            o1 = zeros(rounds, tiles, units, plan.rows * columns)
            sample = plan.kernel(
                theta.reshape(size, columns), data.x, data.t, eta, lam, B, job,
                kernels.Scratch(zeros(size, columns), o1, baton),
                kernels.Relay(thread, threads, counters), *samples,
            )  # fmt: skip
            group.theta[:, entries], all_moments[..., entries] = theta[places], moments[:, places]
            reached[thread] = sample // D * batches + sample % D // B
            recorded = slice(snapshots_before(first), snapshots_before(reached[thread]))
            snapshots[recorded, :, entries] = job.snapshots[recorded].take(places, axis=1)

        pool.together(run_thread, threads)
        return reached[0]

    plan.team.work(len(epochs.rates) * batches, run, pool)
    return snapshots


class _Plan:
    """What stays the same from one slice to the next, for `count` networks with M moments."""

    def __init__(
        self, architecture: Architecture, dtype: Any, count: int, M: int, B: int, cores: int
    ) -> None:
        I, N, _ = architecture.sizes
        self.rows, self.columns = rows, columns = layout.tile_shape(count, N, B, dtype)
        self.networks, self.B, self.dtype = columns if count > 1 else 1, B, dtype
        self.kernel = kernels.training_kernel(
            dtype, B == 1 and M == 0, rows, columns, self.networks,
            I if I <= UNROLLED_INPUTS else 0, architecture.output == "relu",
        )  # fmt: skip
        seconds = batch_seconds(architecture, dtype, B)
        if count > 1:
            self.team = Team(1, seconds)
            self.shares = {1: [layout.one_network_a_lane(architecture, count, columns)]}
            return
        limits = (
            math.ceil(N / columns),
            B // (ROUNDS_A_THREAD * rows),
            int(seconds / SHORTEST_SHARE),
        )
        self.team = Team(max(1, min(cores, *limits)), seconds)
        self.shares = {
            threads: [
                layout.one_unit_a_lane(architecture, columns, n, threads) for n in range(threads)
            ]
            for threads in {1, self.team.threads}
        }

    def rounds_and_tiles(self, threads: int) -> tuple[int, int]:
        """How many rounds may be under way at once, and how many tiles each one has."""
        floats = self.shares[threads][0].units * self.rows * self.columns
        tiles = min(MOST_TILES, ROUND_BYTES // (floats * self.dtype.itemsize))
        if threads > 1:
            tiles = min(tiles, self.B // (ROUNDS_A_THREAD * threads * self.rows))
        # The threads span up to 2·threads − 1 rounds, and a power of two is quick to divide by.
        return 2 ** math.ceil(math.log2(2 * threads - 1)), max(1, tiles)


_plan = functools.lru_cache(maxsize=64)(_Plan)
