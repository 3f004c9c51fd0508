"""Counters by which the threads of one network tell each other how far they have come."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastbp.base.alignment import aligned_zeros
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.grid import Value
from fastbp.engines.compiler.lane_arrays import pointer_to
from fastbp.engines.job import Flag
from fastbp.engines.primitives import Array

# A wait is mostly over in a microsecond, far sooner than a sleeping thread could wake. After this
# many looks it is not, and the thread that is waited for may be in need of this very core.
LOOKS_BEFORE_YIELDING = 50_000
_YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


def new_counters(count: int) -> Array:
    """Each lies in cache lines of its own, so that writing one does not disturb the others."""
    return aligned_zeros(count, 16, dtype=np.int64)


@njit
def wait_for(counters: Array, n: int, value: int, stop: Flag) -> None:
    """Returns when the counter has reached the value, or `stop` is set."""
    looks = 0
    while _read(counters, n) < value and not stop[0]:
        looks += 1
        if looks > LOOKS_BEFORE_YIELDING:
            _yield_core()


@intrinsic
def announce(typing: Any, counters: types.Array, n: Any, value: Any) -> Any:
    """Set a counter. Whoever sees the new value also sees all that this thread wrote before."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        at = pointer_to(context, builder, counters, values[0], [values[1], values[1].type(0)])
        builder.store_atomic(values[2], at, "release", 8)

    return types.none(counters, types.intp, types.int64), lower


@intrinsic
def _read(typing: Any, counters: types.Array, n: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        at = pointer_to(context, builder, counters, values[0], [values[1], values[1].type(0)])
        return builder.load_atomic(at, "acquire", 8)

    return types.int64(counters, types.intp), lower


@intrinsic
def _yield_core(typing: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, _YIELD), [])

    return types.none(), lower
