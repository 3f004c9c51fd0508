"""The schedule for the homework's shape: picks a kernel, and moves weights into lanes and back."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.lane_arrays import aligned_zeros
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import homework_kernels as kernels
from fastbp.engines.simd.processor import REGISTERS, vector_length

UNROLLED_INPUTS = 4  # up to here I is compiled in; larger tables all share one kernel
SCRATCH_BYTES = 16_384  # the o1 of the tiles in flight should stay in the first-level cache
MOST_ROWS = REGISTERS // 4  # in a tile, which takes a register for each row of two or three numbers


def group_size(architecture: Architecture, dtype: Any) -> int:
    return max(4, vector_length(dtype))


def suits(group: Group) -> bool:
    """Whether this schedule is faster than the general one."""
    return True


def train(group: Group, data: Data, epochs: Slice) -> Floats:
    (count, M, _), (I, N, _), dtype = group.moments.shape, group.architecture.sizes, data.x.dtype
    rows, columns = _tile(count, N, group.batch_size, dtype)
    networks = columns if count > 1 else 1
    units = N if count > 1 else -(-N // columns)
    size = units * (I + 2) + 1
    places = _places(count, N, I, columns)

    zeros = functools.partial(aligned_zeros, dtype=dtype)
    weights, moments = zeros(size, columns), zeros(M, size * columns)
    packed = weights.reshape(-1)
    packed[places], moments[:, places] = group.theta, group.moments.swapaxes(0, 1)
    eta, lam = zeros(2, columns)
    eta[:count], lam[:count] = group.eta, group.lam
    tiles = min(max(SCRATCH_BYTES // (dtype.itemsize * units * rows * columns), 1), 8)
    scratch = kernels.Scratch(
        zeros(size, columns), zeros(tiles, units, rows * columns), zeros(tiles, rows * networks)
    )
    snapshots = zeros(epochs.snapshot_rows.max() + 1, size * columns)

    plain_per_sample = group.batch_size == 1 and M == 0
    inputs = I if I <= UNROLLED_INPUTS else 0
    kernel = kernels.training_kernel(dtype, plain_per_sample, rows, columns, networks, inputs)
    job = Job(epochs, snapshots, moments, group.bias_correction)
    relu_output = group.architecture.output == "relu"
    kernel(weights, data.x, data.t, eta, lam, group.batch_size, relu_output, job, scratch)
    group.theta[:], group.moments[:] = packed[places], moments[:, places].swapaxes(0, 1)
    return snapshots.take(places, axis=1)


def _tile(networks: int, N: int, B: int, dtype: Any) -> tuple[int, int]:
    """How many samples a number holds, and how many networks or units."""
    columns = max(4, vector_length(dtype))
    if networks > 1:
        return (1 if B == 1 else 4 if B <= 4 else MOST_ROWS), columns
    columns = min(columns, 8)
    # With small batches the time goes into the ordered sum over j, and padded units lengthen it.
    # So a small network uses narrower vectors if they need less padding.
    if B <= 4 and N <= 32 and 0 < N % 8 <= 4:
        columns = 4
    return (1 if B == 1 else 4 if B <= 4 else min(MOST_ROWS, columns)), columns


@functools.lru_cache(maxsize=8)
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
