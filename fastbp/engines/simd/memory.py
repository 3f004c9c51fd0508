"""Where the general schedule keeps its matrices, all in one block of memory.

Vectors run along a hidden layer's units, so its weights are stored inputs × units. Outputs are
often too few to fill a vector. So the last layer's weights are stored outputs × inputs, and its
own values with a row for each output, along which the vectors take several samples.

A bias is stored as the weight of one more input, which is always 1 and comes first. Rows are padded
to whole vectors. No sum takes in the padding, so it does not matter what collects there.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import FIRST_CACHE_BYTES, VECTOR_BYTES, vector_length

# Rows that lie a multiple of this many bytes apart compete for the same few places in the cache.
CLASHING_STRIDE = 1024


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class Memory:
    """Hands out matrices from `floats`. Without that, it only adds up the size that they need."""

    def __init__(self, dtype: Any, floats: Floats | None = None) -> None:
        self.dtype, self.floats = np.dtype(dtype), floats
        self.V, self.used = vector_length(dtype), 0

    def matrix(self, rows: int, columns: int) -> Floats:
        width = rounded_up(columns, self.V)
        stride = width + self.V * (width * self.dtype.itemsize % CLASHING_STRIDE == 0)
        start, self.used = self.used, self.used + rows * stride
        if self.floats is None:
            return np.broadcast_to(self.dtype.type(0), (rows, width))
        return self.floats[start : self.used].reshape(rows, stride)[:, :width]


def weight_matrices(architecture: Architecture, memory: Memory) -> list[Floats]:
    """One for each layer l, at index l − 1, for θ or anything that is laid out like it."""
    *hidden, (inputs, outputs) = itertools.pairwise(architecture.sizes)
    # The first layer is the only one that is never transposed, and so needs no whole squares.
    matrices = [
        memory.matrix(1 + rounded_up(below, memory.V if l else 1), units)
        for l, (below, units) in enumerate(hidden)
    ]
    return [*matrices, memory.matrix(outputs, memory.V + inputs)]


def weight_places(architecture: Architecture, dtype: Any) -> tuple[NDArray[np.intp], int]:
    """The place of each entry of θ among the floats of those matrices, and how many floats."""
    weight_matrices(architecture, counter := Memory(dtype))
    *hidden, last = weight_matrices(architecture, Memory(dtype, np.arange(counter.used)))
    sizes, V, parts = architecture.sizes, counter.V, []
    for matrix, (below, units) in zip(hidden, itertools.pairwise(sizes), strict=False):
        parts += [matrix[1 : 1 + below, :units].T, matrix[0, :units]]
    parts += [last[:, V : V + sizes[-2]], last[:, V - 1]]
    return np.concatenate([part.ravel() for part in parts]), counter.used


def _strip_vectors(units: int, samples: int) -> int:
    """As wide as the widest tile, unless a few samples would spend their time on fetching it."""
    return 2 if samples <= 8 and 4 * units * VECTOR_BYTES > FIRST_CACHE_BYTES else 4


class Block:
    """One thread's room for a block of samples. Lists have an entry for each layer but the last."""

    def __init__(
        self, architecture: Architecture, samples: int, memory: Memory, goes_back: bool
    ) -> None:
        *sizes, K = architecture.sizes
        V, rows = memory.V, rounded_up(samples, math.lcm(memory.V, 8))
        # The 1 that goes with the biases stands in column V − 1, so that the units start a vector.
        self.one_and_h = [memory.matrix(rows, V + units) for units in sizes]
        self.h = [matrix[:, V:] for matrix in self.one_and_h]
        # The forward pass leaves each unit's slope f′ here, and going back turns that into its δ.
        # With no way back, the slopes take no room in the cache: h is written over them.
        self.delta = self.h
        if goes_back:
            self.delta = [self.h[0], *(memory.matrix(rows, units) for units in sizes[1:])]
        # Going back needs a hidden layer's weights as units × inputs. They are transposed a strip
        # at a time, which is used while it is still in the cache.
        self.strips = {
            l: memory.matrix(rounded_up(sizes[l], V), _strip_vectors(sizes[l], samples) * V)
            for l in range(2, len(sizes))
        }
        self.zeros = memory.matrix(1, max(rows, *sizes))

        self.last_inputs = memory.matrix(1 + rounded_up(sizes[-1], V), rows)  # 1 and h, transposed
        self.last_o, self.t, self.results = (memory.matrix(K, rows) for _ in range(3))
        self.weight = memory.matrix(1, rows)

    def ones(self, V: int) -> list[Floats]:
        """The parts that must be set to 1 before the block is used."""
        return [*(h[:, V - 1] for h in self.one_and_h), self.last_inputs[0]]
