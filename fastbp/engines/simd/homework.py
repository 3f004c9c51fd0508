"""The schedule for the homework's shape: picks a kernel, and moves weights into lanes and back."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture, named_parts
from fastbp.engines.compiler.lane_arrays import aligned_zeros
from fastbp.engines.compiler.processor import REGISTERS, VECTOR_BYTES, vector_length
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import homework_kernels as kernels
from fastbp.engines.simd.signals import new_counters
from fastbp.engines.simd.team import Team, batch_seconds, own_corrections

UNROLLED_INPUTS = 4  # up to here I is compiled in; larger tables all share one kernel
MOST_ROWS = REGISTERS // 4  # in a tile, which takes a register for each row of two or three numbers
ROUND_BYTES, MOST_TILES = 16_384, 16  # a round's o1 should stay in the first-level cache
# Each tile goes through all the weights and their gradient, so those should stay in the second.
CACHED_WEIGHT_BYTES = 400_000
ROUNDS_A_THREAD = 4  # in a batch, at least; the threads wait while the first round goes by
SHORTEST_SHARE = 1.5e-6  # of a batch, in seconds, that is worth a thread


def group_size(architecture: Architecture, dtype: Any) -> int:
    cached = architecture.parameter_count * VECTOR_BYTES <= CACHED_WEIGHT_BYTES
    return max(4, vector_length(dtype)) if cached else 1


def suits(group: Group) -> bool:
    """Whether this schedule is faster than the general one."""
    return group.batch_size <= MOST_ROWS or group.theta[0].nbytes <= CACHED_WEIGHT_BYTES


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    (count, M, _), (I, N, _), dtype = group.moments.shape, group.architecture.sizes, data.x.dtype
    D, B, relu_output = len(data.x), group.batch_size, group.architecture.output == "relu"
    rows, columns = _tile(count, N, B, dtype)
    networks, inputs = columns if count > 1 else 1, I if I <= UNROLLED_INPUTS else 0
    kernel = kernels.training_kernel(dtype, B == 1 and M == 0, rows, columns, networks, inputs)
    units = N if count > 1 else math.ceil(N / columns)  # counted in numbers, like all below
    zeros, batches = functools.partial(aligned_zeros, dtype=dtype), math.ceil(D / B)
    eta, lam = zeros(2, columns)
    eta[:count], lam[:count] = group.eta, group.lam
    snapshots = group.new_snapshots(epochs)

    def run(first: int, end: int, threads: int) -> None:
        tile_bytes = dtype.itemsize * math.ceil(units / threads) * rows * columns
        most = (
            MOST_TILES if threads == 1 else min(MOST_TILES, B // (ROUNDS_A_THREAD * threads * rows))
        )
        tiles = max(1, min(ROUND_BYTES // tile_bytes, most))
        # No thread gets further ahead of another than this. A power of two is quick to divide by.
        rounds = 2 ** (2 * threads - 2).bit_length()
        baton, counters = zeros(rounds, tiles, rows * networks), new_counters(threads)
        span = [n // batches * D + n % batches * B for n in (first, end)]
        ended = epochs.snapshot_rows[first // batches : end // batches]
        recorded, corrections = ended[ended >= 0], own_corrections(group, threads)

        def run_thread(thread: int) -> None:
            own, places, own_units = _share(count, N, I, columns, thread, threads)
            size = own_units * (I + 2) + 1
            weights, moments = zeros(size, columns), zeros(M, size * columns)
            packed, kept = weights.reshape(-1), zeros(len(snapshots), size * columns)
            packed[places], moments[:, places] = (
                group.theta[:, own],
                group.moments[..., own].swapaxes(0, 1),
            )
            o1 = zeros(rounds, tiles, own_units, rows * columns)
            kernel(
                weights, data.x, data.t, eta, lam, B, relu_output,
                Job(epochs, kept, moments, corrections[thread]),
                kernels.Scratch(zeros(size, columns), o1, baton),
                kernels.Relay(thread, threads, counters), *span,
            )  # fmt: skip
            group.theta[:, own], group.moments[..., own] = (
                packed[places],
                moments[:, places].swapaxes(0, 1),
            )
            if len(recorded):
                span_of_rows = slice(recorded[0], recorded[-1] + 1)
                snapshots[span_of_rows, :, own] = kept[span_of_rows].take(places, axis=1)

        pool.together(run_thread, threads)

    cores = min(pool.threads, units, B // (ROUNDS_A_THREAD * rows)) if count == 1 else 1
    _team(group.architecture, dtype, M, B, cores).work(len(epochs.rates) * batches, run, pool)
    return snapshots


@functools.lru_cache(maxsize=64)
def _team(architecture: Architecture, dtype: Any, moments: int, B: int, cores: int) -> Team:
    """One for each kind of job, which keeps what it has learnt from one slice to the next."""
    seconds = batch_seconds(architecture, dtype, B)
    return Team(max(1, min(cores, int(seconds / SHORTEST_SHARE))), seconds)


def _tile(networks: int, N: int, B: int, dtype: Any) -> tuple[int, int]:
    """How many samples a number holds, and how many networks or units."""
    columns = max(4, vector_length(dtype))
    if networks > 1:
        return (1 if B == 1 else 4 if B <= 4 else MOST_ROWS), columns
    # With small batches the time goes into the ordered sum over j, and padded units lengthen it.
    # So a small network uses narrower vectors if they need less padding.
    if B <= 4 and N <= 32:
        columns = 4 if 0 < N % 8 <= 4 else 8
    columns = min(columns, max(4, vector_length(dtype)), 8 if N <= 8 else 16)
    return (1 if B == 1 else 4 if B <= 4 else MOST_ROWS), columns


@functools.lru_cache(maxsize=64)
def _share(
    networks: int, N: int, I: int, columns: int, thread: int, threads: int
) -> tuple[slice | NDArray[np.intp], NDArray[np.intp], int]:
    """A thread's entries of θ, their `_places`, and how many numbers its units fill.

    Every thread has b3. All of them take the same steps with it, so they agree.
    """
    units = math.ceil(N / columns)
    if threads == 1:
        return slice(None), _places(networks, N, I, columns), N if networks > 1 else units
    first, end = (math.ceil(units * n / threads) for n in (thread, thread + 1))
    j, (w1, b2, w2, b3) = (
        slice(first * columns, end * columns),
        named_parts(np.arange(N * (I + 2) + 1), I),
    )
    own = np.concatenate([w1[j].ravel(), b2[j], w2[j], b3])
    return own, _places(1, len(b2[j]), I, columns), end - first


def _places(networks: int, N: int, I: int, columns: int) -> NDArray[np.intp]:
    """For each weight of each network, its place among the floats of a θ made of Lanes."""
    if networks > 1:  # one network a lane
        return np.arange(networks)[:, None] + columns * np.arange(N * (I + 2) + 1)
    units = -(-N // columns)  # one hidden unit a lane; b3 uses the first lane of its number
    group, lane = np.divmod(np.arange(N), columns)
    w1 = (group[:, None] * I + np.arange(I)) * columns + lane[:, None]
    b2 = units * I * columns + np.arange(N)
    w2 = b2 + units * columns
    return np.concatenate([w1.ravel(), b2, w2, [units * (I + 2) * columns]])[None]


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    totals, room = np.zeros((len(thetas), 1)), _block_room(architecture, thetas.dtype)
    kernel = kernels.errors_kernel(thetas.dtype)
    kernel(totals, thetas, data.x, data.t, architecture.output == "relu", *room)
    return totals


def outputs(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    y, room = aligned_zeros(-(-len(x) // kernels.BLOCK), kernels.BLOCK), _block_room(architecture)
    kernels.write_outputs(y, theta, x, architecture.output == "relu", *room)
    return y.reshape(-1, 1)[: len(x)]


def _block_room(architecture: Architecture, dtype: Any = np.float64) -> list[Floats]:
    return [aligned_zeros(size, kernels.BLOCK, dtype=dtype) for size in architecture.sizes[:2]]
