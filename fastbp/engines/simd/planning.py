"""The passes of layers.py over a block of samples, as lists of calls to the compiled steps."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import FIRST_CACHE_BYTES, vector_length
from fastbp.engines.simd import products, steps
from fastbp.engines.simd.calls import call
from fastbp.engines.simd.memory import Block, rounded_up

Calls = Iterator[list[int]]


class Planner:
    """For one thread's Block. `w` and `gradient` have layer l at index l − 1."""

    def __init__(
        self, architecture: Architecture, memory: Floats, w: list[Floats], block: Block
    ) -> None:
        self.architecture, self.memory, self.w, self.block = architecture, memory, w, block
        self.dtype, self.V = memory.dtype, vector_length(memory.dtype)
        self.sizes, self.L = architecture.sizes, len(architecture.sizes) - 1

    def forward(self, n: int, fetching: bool = False) -> Calls:
        """Equations (13) and (14) for the block's first n samples, up to the last layer's o.

        `fetching` is for inputs that the first layer will read where they lie, outside the cache.
        """
        for l in range(1, self.L):
            yield from self.hidden_layer(l, n, fetching and l == 1)
        h = self.block.h[-1][: rounded_up(n, self.V)]
        yield self.call(steps.transpose(self.dtype), self.block.last_inputs[1:], h)
        yield from self.last_layer(n)

    def last_layer(self, n: int) -> Calls:
        block, V = self.block, self.V
        terms, across = 1 + self.sizes[-2], rounded_up(n, V)
        inputs = block.last_inputs[:terms]
        w = self.w[-1][:, V - 1 : V - 1 + terms]
        yield from self.product(
            products.store, w, inputs[:, :across], block.zeros[0, :across], block.last_o[:, :across]
        )

    def hidden_layer(self, l: int, n: int, fetching: bool = False) -> Calls:
        block, below = self.block, self.sizes[l - 1]
        activate = products.activating(ACTIVATIONS[self.architecture.activation])
        bias, w = self.w[l - 1][0], self.w[l - 1][1 : 1 + below]
        n = products.quickest_rows(n, w.nbytes <= FIRST_CACHE_BYTES)
        inputs, h, slopes = block.h[l - 1][:n, :below], block.h[l][:n], block.delta[l][:n]
        yield from self.product(activate, inputs, w, bias, h, slopes, fetching=fetching)

    def outputs(self, n: int) -> Calls:
        """Equation (15), into the block's results."""
        yield self._on_outputs(steps.outputs, n)

    def errors(self, n: int) -> Calls:
        """Equation (16), into the block's results."""
        yield self._on_outputs(steps.errors, n)

    def deltas(self, n: int) -> Calls:
        """Equations (17) and (18). The last layer's δ goes into the block's results."""
        block = self.block
        yield self._on_outputs(steps.output_deltas, n)
        n = products.quickest_rows(n)
        if self.L > 1:
            yield from self._back(block.results[:, :n].T, self.w[-1][:, self.V :], block.delta[-1])
        for l in range(self.L - 1, 1, -1):
            units, strip, below = self.sizes[l], block.strips[l], block.delta[l - 1]
            for part in blocks(below.shape[1], strip.shape[1]):
                w = self.w[l - 1][1:][part]
                yield self.call(steps.transpose(self.dtype), strip, w)
                yield from self._back(
                    block.delta[l][:n, :units], strip[:, : len(w)], below[:, part]
                )

    def _back(self, above: Floats, w: Floats, slopes: Floats) -> Calls:
        """δ takes the place of the slopes that the forward pass left."""
        zeros, delta = self.block.zeros[0, : w.shape[1]], slopes[: len(above)]
        yield from self.product(products.store, above, w, zeros, delta, delta)

    def gradient(self, n: int, gradient: list[Floats], pieces: int) -> Calls:
        """Equations (19) and (20), in about that many pieces, which threads can take in turn."""
        each = self.architecture.parameter_count / pieces
        for l in range(1, self.L + 1):
            a, b = self._gradient_factors(l, n)
            rows = rounded_up(math.ceil(each / b.shape[1]), 8)
            for part in blocks(len(a), rows):
                total = gradient[l - 1][: len(a)][part]
                yield from self.product(products.store, a[part], b, total, total)

    def direct_descent(self, n: int, moments: Floats, rule: Floats) -> Calls:
        """The gradient and the step at once. Each row of `moments` is laid out like θ."""
        step, V = steps.direct_descent(self.dtype, n), self.V
        for l, w in enumerate(self.w, start=1):
            a, b = self._gradient_factors(l, n)
            start = (w.ctypes.data - self.w[0].ctypes.data) // w.itemsize
            yield self.call(step, a.T, b, w[:, ::V], moments[:, start::V], rule)

    def _gradient_factors(self, l: int, n: int) -> tuple[Floats, Floats]:
        """Their product is the sum of n samples' δ terms, laid out like the layer's weights."""
        block, V = self.block, self.V
        if l == self.L:
            return block.results[:, :n], block.one_and_h[-1][:n]
        return block.one_and_h[l - 1][:n, V - 1 : V + self.sizes[l - 1]].T, block.delta[l][:n]

    def product(
        self, finish: products.Finish, a: Floats, b: Floats, start: Floats, *others: Floats,
        fetching: bool = False,
    ) -> Calls:  # fmt: skip
        """One call for each width of tile that it takes to cover the result, the widest first."""
        start, done = np.broadcast_to(start, (len(a), b.shape[1])), 0
        for vectors, step in products.products(self.dtype, finish).items():
            width = vectors * self.V
            if stretch := (b.shape[1] - done) // width * width:
                if fetching and not done:  # the later calls find `a` in the cache
                    step = products.product(self.dtype, finish, vectors, True)
                parts = (matrix[:, done : done + stretch] for matrix in (b, start, *others))
                yield self.call(step, a, *parts)
                done += stretch

    def call(self, address: int, *matrices: Floats) -> list[int]:
        return call(address, self.memory, *matrices)

    def _on_outputs(self, step: Any, n: int) -> list[int]:
        matrices = self.block.results, self.block.last_o, self.block.t, self.block.weight
        address = step(self.dtype, self.architecture.loss)
        return self.call(address, *(matrix[:, : n : self.V].T for matrix in matrices))
