"""Copying samples from the caller's rows into the layouts that the schedules compute on."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import as_matrix
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.lane_arrays import prefetch, put_tile, tile, transposed
from fastbp.engines.compiler.processor import vector_length

SQUARE = min(8, vector_length(np.float64))  # rows are transposed in squares of this size


@functools.cache
def row_loader(dtype: Any) -> Callable[..., None]:
    V = vector_length(dtype)

    @njit
    def load_row(x: Floats, d: int, target: Floats, row: int) -> None:
        """Into the target's row, after its first vector."""
        I, values = x.shape[1], as_matrix(x, 1, x.size)
        if (d + 1) * I + V <= x.size:
            # The last vector reads on into the next sample, and that part lands in the padding.
            for i in range(0, I, V):
                put_tile(target, row, V + i, tile(values, 0, d * I + i, 1, V))
        else:
            for i in range(I):
                target[row, V + i] = x[d, i]

    return load_row


@njit
def load_transposed(block: Floats, target: Floats) -> None:
    """It also asks for the block that follows, which can then arrive while this one is used."""
    rows, I = block.shape
    whole = I - I % SQUARE if rows % SQUARE == 0 else 0  # the inputs that fill whole squares
    for d in range(0, rows, SQUARE):
        for i in range(0, whole, SQUARE):
            put_tile(target, i, d, transposed(tile(block, d, i, SQUARE, SQUARE)))
            for row in range(SQUARE):
                prefetch(block, rows + d + row, i)
    for i in range(whole, I):
        for d in range(rows):
            target[i, d] = block[d, i]
