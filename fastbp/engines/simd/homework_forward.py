"""The forward pass of loops.py alone, for its outputs or its errors.

Here a number's columns are samples, and its rows are a few hidden units. So `o2 += w2[j] * h` adds
whole vectors, one unit after another. Units that fill up the last number have weights of 0.
"""

import functools
from typing import Any

import numpy as np

from fastbp.base.alignment import aligned_zeros
from fastbp.base.samples import Floats
from fastbp.engines import loops
from fastbp.engines.architecture import Architecture, Weights, named_parts
from fastbp.engines.bounds import NO_BOUNDS, within
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import view
from fastbp.engines.compiler.processor import REGISTERS, vector_length
from fastbp.engines.protocol import Data
from fastbp.engines.simd.calls import keep_loops_rolled
from fastbp.engines.simd.homework_layout import one_unit_a_lane
from fastbp.engines.simd.loading import load_transposed
from fastbp.engines.simd.sample_lanes import fill

UNITS, VECTORS = REGISTERS // 8, 4  # a number then takes half the registers

_layout = functools.lru_cache(maxsize=64)(one_unit_a_lane)


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    totals = np.zeros(len(thetas))
    _forward(architecture, thetas, data.x, data.t, NO_BOUNDS, totals)
    return totals[:, None]


def checked_outputs(
    architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    y = np.empty(len(x))
    return y[:, None], _forward(architecture, theta[None], x, np.empty((len(x), 0)), bounds, y)


def _forward(
    architecture: Architecture, thetas: Floats, x: Floats, t: Floats, bounds: Floats, out: Floats
) -> bool:
    dtype, share = thetas.dtype, _layout(architecture, UNITS, 0, 1)
    weights = aligned_zeros(len(thetas), share.size * UNITS, dtype=dtype)
    weights[:, share.places[0]] = thetas
    room = aligned_zeros(UNITS + 2 + x.shape[1], VECTORS * vector_length(dtype), dtype=dtype)
    kernel = _kernel(dtype, t.shape[1] > 0)
    return kernel(weights, x, t, architecture.output == "relu", bounds, room, out)


@functools.cache
def _kernel(dtype: Any, with_targets: bool) -> Kernel:
    samples = VECTORS * vector_length(dtype)

    def forward(
        weights: Floats, x: Floats, t: Floats, relu_output: bool, bounds: Floats, room: Floats,
        out: Floats,
    ) -> bool:  # fmt: skip
        """Given targets, it adds each θ's errors to its entry of `out`. Else it writes y there."""
        keep_loops_rolled()
        (D, I), inside = x.shape, True
        thetas = view(weights, UNITS, 1, (len(weights), weights.shape[1] // UNITS))
        o1, rows = view(room, UNITS, samples, (1,)), room[UNITS:]
        numbers = view(rows, 1, samples, (1, len(rows)))  # the inputs, the target and the result
        for first in range(0, D, samples):
            block = x[first : first + samples]
            load_transposed(block, rows)
            if with_targets:
                for d in range(len(block)):
                    rows[I, d] = t[first + d, 0]
            else:
                inside &= within(block, bounds)

            for n in range(len(thetas)):
                w1, b2, w2, b3 = named_parts(thetas[n], I)
                o2 = fill(numbers, b3[0])
                for j in range(len(b2)):  # a number at a time, so that o1 takes no room
                    part = Weights(w1[j : j + 1], b2[j : j + 1], w2[j : j + 1], (o2,))
                    o2 = loops.forward(part, numbers, 0, o1)
                y = loops.output(o2, relu_output)
                if with_targets:
                    numbers[0, I + 1], total = loops.squared_error(y, numbers[0, I]), out[n]
                    for d in range(len(block)):
                        total += rows[I + 1, d]
                    out[n] = total
                else:
                    numbers[0, I + 1] = y
                    for d in range(len(block)):
                        out[first + d] = rows[I + 1, d]
        return inside

    return Kernel(forward)
