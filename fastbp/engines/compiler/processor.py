"""The processor that Numba compiles for. It decides the speed, and never the bits."""

from typing import Any

import numba
import numpy as np

_triple, _, _features = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()

if "+avx512f" in _features:
    VECTOR_BYTES, REGISTERS = 64, 32
elif _triple.startswith("x86"):  # AVX2. Without it, LLVM does each vector in two halves.
    VECTOR_BYTES, REGISTERS = 32, 16
else:  # Arm's NEON, and the like
    VECTOR_BYTES, REGISTERS = 16, 32

FIRST_CACHE_BYTES = 32_000
CACHED_INPUTS = 100_000  # data of more values than this does not stay in a core's own cache


def vector_length(dtype: Any) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize
