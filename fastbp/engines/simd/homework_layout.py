"""How the homework's schedule lays networks out in lanes, and shares one among threads.

Sizes here count numbers, each of which holds `columns` floats: several networks, or several hidden
units of one network.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.engines.architecture import Architecture, named_parts
from fastbp.engines.compiler.processor import REGISTERS, vector_length

MOST_ROWS = REGISTERS // 4  # in a tile, which takes a register for each row of two or three numbers
MANY_VECTORS = 12  # of units; one more, as padding, then costs less than pairing them gains


class Share(NamedTuple):
    """One thread's hidden units, as a network of their own."""

    entries: slice | NDArray[np.intp]  # of the whole θ
    places: NDArray[np.intp]  # networks × those entries: where each lies among the thread's floats
    units: int
    size: int  # of its θ


def most_columns(dtype: Any) -> int:
    return max(4, vector_length(dtype))


def tile_shape(networks: int, N: int, B: int, dtype: Any) -> tuple[int, int]:
    """How many samples a number holds, and how many networks or units."""
    rows, columns = 1 if B == 1 else 4 if B <= 4 else MOST_ROWS, most_columns(dtype)
    if networks > 1:
        return rows, columns
    # With small batches the time goes into the ordered sum over j, and padded units lengthen it.
    # So a small network uses narrower vectors if they need less padding.
    if B <= 4 and N <= 32:
        return rows, min(columns, 4 if 0 < N % 8 <= 4 else 8)
    if N <= 8:
        columns = min(columns, 8)
    elif N >= MANY_VECTORS * columns and B > 4:  # two vectors share each input that is loaded
        columns = 2 * vector_length(dtype)
    return min(rows, columns), columns  # summing over j transposes a tile, square by square


def one_network_a_lane(architecture: Architecture, networks: int, columns: int) -> Share:
    size = architecture.parameter_count
    places = np.arange(networks)[:, None] + columns * np.arange(size)
    return Share(slice(None), places, architecture.sizes[1], size)


def one_unit_a_lane(architecture: Architecture, columns: int, thread: int, threads: int) -> Share:
    """Every thread has b3, in the first lane of a number. All take the same steps with it."""
    I, N, _ = architecture.sizes
    first, end = (math.ceil(math.ceil(N / columns) * n / threads) for n in (thread, thread + 1))
    own, units = slice(first * columns, end * columns), end - first
    w1, b2, w2, b3 = named_parts(np.arange(architecture.parameter_count), I)
    entries = np.concatenate([w1[own].ravel(), b2[own], w2[own], b3])

    j = np.arange(len(b2[own]))
    w1_places = (j[:, None] // columns * I + np.arange(I)) * columns + j[:, None] % columns
    b2_start, w2_start, b3_place = (units * (I + n) * columns for n in range(3))
    places = np.concatenate([w1_places.ravel(), b2_start + j, w2_start + j, [b3_place]])
    return Share(entries if threads > 1 else slice(None), places[None], units, units * (I + 2) + 1)
