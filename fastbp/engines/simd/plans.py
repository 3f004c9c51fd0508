"""What the general schedule's training and its forward pass share: a planned block of memory."""

import threading
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.alignment import aligned_zeros
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import vector_length
from fastbp.engines.simd.memory import Block, Memory, weight_matrices, weight_places
from fastbp.engines.simd.planning import Planner

# The weights are fetched once a block, but a block's own values should stay in the cache too.
BLOCK_ROWS = 128

_last_used = threading.local()


class Ports(NamedTuple):
    """The matrices of a memory.Block that samples enter by and results leave by."""

    x: Floats  # samples × inputs, after one vector that ends in the biases' 1
    last_inputs: Floats  # the last layer's, inputs × samples, after the row of ones
    t: Floats  # outputs × samples, like the next two
    weight: Floats
    results: Floats


class Plan:
    """The layout of a memory: copies of the weights' matrices, θ's first, and a Block a thread."""

    def __init__(
        self, architecture: Architecture, dtype: Any, copies: int, rows: int, threads: int,
        goes_back: bool = True,
    ) -> None:  # fmt: skip
        self.places, self.weight_floats = weight_places(architecture, dtype)
        self.dtype, self.V, self.copies = dtype, vector_length(dtype), copies

        def lay_out(memory: Memory) -> tuple[list[list[Floats]], list[Block]]:
            weights = [weight_matrices(architecture, memory) for _ in range(copies)]
            memory.matrix(2, self.V)  # η and λ
            return weights, [Block(architecture, rows, memory, goes_back) for _ in range(threads)]

        lay_out(counter := Memory(dtype))
        # Only places are taken from this memory. It is never written, so it takes up no room.
        self.model = np.empty(counter.used, dtype)
        self.weights, self.blocks = lay_out(Memory(dtype, self.model))
        self.planners = [Planner(architecture, self.model, self.weights[0], b) for b in self.blocks]
        self._ones = [self._place(part) for block in self.blocks for part in block.ones(self.V)]
        self._ports = [
            [
                self._place(part)
                for part in (b.one_and_h[0], b.last_inputs[1:], b.t, b.weight, b.results)
            ]
            for b in self.blocks
        ]

    def memory(self, purpose: str) -> tuple[Floats, list[Ports]]:
        """A thread keeps the memory that it used last, since a fresh one is slow to touch."""
        kept = vars(_last_used)
        if kept.get(purpose, (None,))[0] is not self:
            memory = aligned_zeros(len(self.model), dtype=self.dtype)
            for shape, offset, strides in self._ones:
                np.ndarray(shape, self.dtype, memory, offset, strides)[...] = 1
            kept[purpose] = (
                self,
                memory,
                [self._ports_of(memory, n) for n in range(len(self.blocks))],
            )
        return kept[purpose][1:]

    def _ports_of(self, memory: Floats, thread: int) -> Ports:
        # With their rows' spare ends these are contiguous, so that kernels see one type for all.
        size = self.dtype.itemsize
        return Ports._make(
            np.ndarray((rows, stride // size), self.dtype, memory, offset)
            for (rows, _), offset, (stride, _) in self._ports[thread]
        )

    def _place(self, part: Floats) -> tuple[Any, int, Any]:
        return part.shape, part.ctypes.data - self.model.ctypes.data, part.strides
