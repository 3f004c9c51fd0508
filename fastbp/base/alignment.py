"""Arrays that begin where a vector register can be loaded from in one piece."""

import ctypes
import math
from typing import Any

import numpy as np

from fastbp.base.samples import Floats

ALIGNMENT = 256  # bytes, which is the size of the widest vector in any Lanes


def aligned_zeros(*shape: int, dtype: Any = np.float64) -> Floats:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + ALIGNMENT, np.uint8)
    # `spare.ctypes.data` is the same address, but slow enough to show in a short search.
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(spare.data)) % ALIGNMENT
    return np.ndarray(shape, dtype, spare, skip)
