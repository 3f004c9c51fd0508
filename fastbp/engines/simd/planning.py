"""The passes of layers.py over a block of samples, as lists of calls to the compiled steps."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.simd import steps
from fastbp.engines.simd.calls import call
from fastbp.engines.simd.memory import Block, rounded_up
from fastbp.engines.simd.processor import REGISTERS, vector_length

Calls = Iterator[list[int]]

# The product's tiles: for each width in vectors, the heights. The largest that fits is used first.
# A tile's sums take about half the registers, which leaves the rest for the factors.
TILES = {4: (4, 1), 2: (4, 1), 1: (8, 4, 1)} if REGISTERS > 16 else {2: (4, 1), 1: (8, 4, 1)}
ACTIVATED_ROWS = REGISTERS // 8


class Planner:
    """For one thread's Block. `w` and `gradient` have layer l at index l − 1."""

    def __init__(
        self, architecture: Architecture, memory: Floats, w: list[Floats], block: Block
    ) -> None:
        self.architecture, self.memory, self.w, self.block = architecture, memory, w, block
        self.dtype, self.V = memory.dtype, vector_length(memory.dtype)
        self.sizes, self.L = architecture.sizes, len(architecture.sizes) - 1

    def forward(self, n: int) -> Calls:
        """Equations (13) and (14) for the block's first n samples, up to the last layer's o."""
        block, sizes, V, rows = self.block, self.sizes, self.V, self._elementwise_rows(n)
        activate = steps.activate(self.dtype, self.architecture.functions.activation, rows)
        for l in range(1, self.L):
            bias, w = self.w[l - 1][0], self.w[l - 1][1 : 1 + sizes[l - 1]]
            yield from self.product(block.o[l][:n], bias, block.h[l - 1][:n, : sizes[l - 1]], w)
            yield self.call(activate, block.h[l], block.o[l][: rounded_up(n, rows)])

        terms, across = 1 + sizes[-2], rounded_up(n, V)
        if n == 1:  # one row is its own transpose, if the other lanes may hold anything
            row = block.one_and_h[-1][0, V - 1 :]
            inputs = np.lib.stride_tricks.as_strided(row, (terms, V), 2 * row.strides)
        else:
            yield self.call(
                steps.transpose(self.dtype), block.last_inputs[1:], block.h[-1][:across]
            )
            inputs = block.last_inputs[:terms]
        w = self.w[-1][:, V - 1 : V - 1 + terms]
        yield from self.product(block.last_o[:, :across], block.zeros[0, :across], w, inputs)

    def outputs(self, n: int) -> Calls:
        """Equation (15), into the block's results."""
        yield self._on_outputs(steps.outputs, n)

    def errors(self, n: int) -> Calls:
        """Equation (16), into the block's results."""
        yield self._on_outputs(steps.errors, n)

    def deltas(self, n: int) -> Calls:
        """Equations (17) and (18). The last layer's δ goes into the block's results."""
        block, rows = self.block, self._elementwise_rows(n)
        yield self._on_outputs(steps.output_deltas, n)
        times_slope = steps.times_slope(self.dtype, self.architecture.functions.slope, rows)
        above, w = block.results[:, :n].T, self.w[-1][:, self.V :]
        for l in range(self.L - 1, 0, -1):
            delta = block.delta[l]
            yield from self.product(delta[:n], block.zeros[0, : delta.shape[1]], above, w)
            yield self.call(times_slope, delta, block.o[l][: rounded_up(n, rows)], block.h[l])
            above, w = delta[:n, : self.sizes[l]], block.w_back.get(l, w)

    def gradient(self, n: int, gradient: list[Floats], pieces: int) -> Calls:
        """Equations (19) and (20), in about that many pieces, which threads can take in turn."""
        block, V = self.block, self.V
        each = self.architecture.parameter_count / pieces
        for l in range(1, self.L):
            inputs = block.one_and_h[l - 1][:n, V - 1 : V + self.sizes[l - 1]].T
            total = gradient[l - 1][: len(inputs)]
            rows = rounded_up(math.ceil(each / self.sizes[l]), 8)
            for first in range(0, len(total), rows):
                part = slice(first, first + rows)
                yield from self.product(total[part], total[part], inputs[part], block.delta[l][:n])
        total = gradient[-1]
        yield from self.product(total, total, block.results[:, :n], block.one_and_h[-1][:n])

    def transposed_weights(self) -> Calls:
        for l, w_back in self.block.w_back.items():
            yield self.call(steps.transpose(self.dtype), w_back, self.w[l - 1][1:])

    def product(self, c: Floats, start: Floats, a: Floats, b: Floats) -> Calls:
        """c = start + a @ b, as one call for each shape of tile that it takes to cover c."""
        start = np.broadcast_to(start, c.shape)
        for vectors, columns in _cover(c.shape[1], list(TILES), self.V):
            for height, rows in _cover(len(c), TILES[vectors], 1):
                step = steps.product(self.dtype, height, vectors)
                yield self.call(
                    step, c[rows, columns], start[rows, columns], a[rows], b[:, columns]
                )

    def call(self, address: int, *matrices: Floats) -> list[int]:
        return call(address, self.memory, *matrices)

    def _on_outputs(self, step: Any, n: int) -> list[int]:
        matrices = self.block.results, self.block.last_o, self.block.t, self.block.weight
        address = step(self.dtype, self.architecture.loss)
        return self.call(address, *(matrix[:, : n : self.V].T for matrix in matrices))

    @staticmethod
    def _elementwise_rows(n: int) -> int:
        return ACTIVATED_ROWS if n >= ACTIVATED_ROWS else 1


def _cover(length: int, sizes: Any, unit: int) -> Iterator[tuple[int, slice]]:
    """Cut a length into stretches, each a multiple of one of the falling sizes."""
    done = 0
    for size in sizes:
        if stretch := (length - done) // (size * unit) * (size * unit):
            yield size, slice(done, done + stretch)
            done += stretch
