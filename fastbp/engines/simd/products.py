"""The one matrix product that serves the forward pass, δ and the gradient.

A tile of sums stays in registers while they run over k in their order. The vectors go along an
axis that is not summed, so keeping the order costs nothing. Whatever the equations do next with a
sum is done while it is still in its register: each use of the product brings a `finish` for that.
"""

import functools
from collections.abc import Callable
from typing import Any

from fastbp.engines.activations import Activation
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.lane_arrays import prefetch, put_tile, tile, tile_like
from fastbp.engines.compiler.processor import REGISTERS, vector_length
from fastbp.engines.primitives import Number
from fastbp.engines.simd.calls import compiled, keep_loops_rolled, operand

# For each width of tile, in vectors, its greatest height. Its sums take up to half the registers.
TILE_HEIGHTS = {4: REGISTERS // 8, 2: 4, 1: 8}
FLOATS_AHEAD = 256  # about as many as are used up while a fetch from memory is under way

A, B, START, C, SLOPES = range(5)  # the places of a call's matrices, for c = start + a @ b
Finish = Callable[[Any, int, int, Number], None]  # it takes the call, a place i, j, and its tile


def quickest_rows(rows: int, b_is_cached: bool = True) -> int:
    """Rows that fill no tile are done one by one, and each fetches all of b. So pad them."""
    return rows + -rows % 4 if rows % 4 >= (3 if b_is_cached else 2) else rows


@functools.cache
def products(dtype: Any, finish: Finish) -> dict[int, int]:
    """The steps' addresses, by the width of their tiles in vectors, from the widest down.

    All are compiled at once, so that no later architecture has to wait for one.
    """
    return {vectors: product(dtype, finish, vectors, False) for vectors in TILE_HEIGHTS}


@functools.cache
def product(dtype: Any, finish: Finish, vectors: int, fetching: bool) -> int:
    """With `fetching`, it asks for the next rows of `a` from memory while it works on these."""
    columns, tallest = vectors * vector_length(dtype), TILE_HEIGHTS[vectors]

    def product(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        a, b, start = operand(call, A, 1), operand(call, B, 1), operand(call, START, 1)

        def tiles(i: int, j: int, rows: int) -> int:
            while i + rows <= len(a):
                total = tile(start, i, j, rows, columns)
                for k in range(a.shape[1]):
                    if fetching:
                        prefetch(a, i + rows, FLOATS_AHEAD + k * rows)
                    total += tile(a, i, k, rows, 1) * tile(b, k, j, 1, columns)
                finish(call, i, j, total)
                i += rows
            return i

        for j in range(0, b.shape[1], columns):
            i = tiles(0, j, tallest)
            if tallest > 4:
                i = tiles(i, j, 4)
            tiles(i, j, 1)

    return compiled(product, dtype)


@njit
def store(call: Any, i: int, j: int, total: Number) -> None:
    """A call that brings slopes f′ has the sums multiplied by them, as in equation (18)."""
    c, slopes = operand(call, C, 1), operand(call, SLOPES, 1)
    put_tile(c, i, j, tile_like(slopes, i, j, total) * total if len(slopes) else total)


@functools.cache
def activating(f: Activation) -> Finish:
    """Equation (14). It also leaves each unit's slope f′, for the way back, and does that first."""
    activation, slope = f.value, f.slope

    @njit
    def activate(call: Any, i: int, j: int, o: Number) -> None:
        h = activation(o)
        put_tile(operand(call, SLOPES, 1), i, j, slope(o, h))
        put_tile(operand(call, C, 1), i, j, h)

    return activate
