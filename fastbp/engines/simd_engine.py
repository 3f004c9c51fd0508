"""The simd engine: picks a schedule from simd.py, and moves weights into lanes and back."""

import functools

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats, Samples
from fastbp.engines import simd
from fastbp.engines.lane_arrays import aligned_zeros
from fastbp.engines.loops_engine import penalties
from fastbp.engines.optimizers import Memory
from fastbp.engines.protocol import Epochs, Rule, State
from fastbp.engines.weights import hidden_count, parameter_count

__all__ = ["LANES", "outputs", "penalties", "squared_errors", "train"]

LANES = 8
UNROLLED_INPUTS = 4  # up to here I is compiled in; larger tables all share one kernel
SCRATCH_BYTES = 16_384  # the o1 of the tiles in flight should stay in the first-level cache


def train(state: State, samples: Samples, rule: Rule, epochs: Epochs) -> Floats:
    K, M, P = state.moments.shape
    I, B = samples.x.shape[1], rule.batch_size
    N = hidden_count(P, I)
    rows = 1 if B == 1 else 4 if B <= 4 else 8
    # One small network that steps every few samples waits for the sum over j, padding included.
    columns = 4 if K == 1 and rows < 8 and N <= 32 and 0 < N % 8 <= 4 else LANES
    networks = LANES if K > 1 else 1
    units = N if K > 1 else -(-N // columns)
    size = parameter_count(units, I)
    places = _places(K, N, I, columns)

    weights, moments = aligned_zeros(size, columns), aligned_zeros(M, size, columns)
    packed, packed_moments = weights.reshape(-1), moments.reshape(M, size * columns)
    packed[places], packed_moments[:, places] = state.theta, state.moments.swapaxes(0, 1)
    eta, lam = aligned_zeros(2, LANES)
    eta[:K], lam[:K] = rule.eta, rule.lam
    tiles = min(max(SCRATCH_BYTES // (8 * units * rows * columns), 1), 8)
    scratch = simd.Scratch(
        aligned_zeros(size, columns),
        aligned_zeros(tiles, units, rows * columns),
        aligned_zeros(tiles, rows * networks),
    )
    snapshots = aligned_zeros(int(epochs.snapshot.sum()), size * columns)

    fused = B == 1 and M == 0
    kernel = simd.training_kernel(fused, rows, columns, networks, I if I <= UNROLLED_INPUTS else 0)
    memory = Memory(moments, state.warmth)
    kernel(weights, memory, *samples, rule._replace(eta=eta, lam=lam), epochs, scratch, snapshots)
    state.theta[:], state.moments[:] = packed[places], packed_moments[:, places].swapaxes(0, 1)
    return snapshots.take(places, axis=1)


@functools.lru_cache(maxsize=8)
def _places(K: int, N: int, I: int, columns: int) -> NDArray[np.intp]:
    """For each of the K×P weights, its place among the doubles of a θ made of wide numbers."""
    if K > 1:  # one network a lane
        return np.arange(K)[:, None] + columns * np.arange(parameter_count(N, I))
    units = -(-N // columns)  # one hidden unit a lane; b3 uses the first lane of its number
    group, lane = np.divmod(np.arange(N), columns)
    w1 = (group[:, None] * I + np.arange(I)) * columns + lane[:, None]
    b2 = units * I * columns + np.arange(N)
    w2 = b2 + units * columns
    return np.concatenate([w1.ravel(), b2, w2, [units * (I + 2) * columns]])[None]


def squared_errors(thetas: Floats, samples: Samples, relu_output: bool) -> Floats:
    totals, space = np.zeros(len(thetas)), _block_space(thetas.shape[1], samples.x.shape[1])
    simd.add_squared_errors(totals, thetas, *samples, relu_output, *space)
    return totals


def outputs(theta: Floats, x: Floats, relu_output: bool) -> Floats:
    y = aligned_zeros(-(-len(x) // simd.BLOCK), simd.BLOCK)
    simd.write_outputs(y, theta, x, relu_output, *_block_space(len(theta), x.shape[1]))
    return y.reshape(-1)[: len(x)]


def _block_space(P: int, I: int) -> tuple[Floats, Floats]:
    return aligned_zeros(I, simd.BLOCK), aligned_zeros(hidden_count(P, I), simd.BLOCK)
