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

# A wait is mostly over in a microsecond, far sooner than a sleeping thread could wake. One that
# outlasts a whole batch is a stall, which means that the thread that is waited for has no core.
LOOKS_A_SECOND, FEWEST_LOOKS, MOST_STALLS = 2e9, 50_000, 8
# The last three counters say how many looks make a stall, how many stalls there have been, and
# after which batch the threads will give up.
PATIENCE, STALLS, FINAL_BATCH = -3, -2, -1
_YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


def new_counters(count: int, batch_seconds: float) -> Array:
    """Each lies in cache lines of its own, so that writing one does not disturb the others."""
    counters = aligned_zeros(count + 3, 16, dtype=np.int64)
    counters[PATIENCE, 0] = max(FEWEST_LOOKS, LOOKS_A_SECOND * batch_seconds)
    counters[FINAL_BATCH, 0] = -1
    return counters


@njit
def wait_for(counters: Array, n: int, value: int, stop: Flag) -> None:
    """Returns when the counter has reached the value, or `stop` is set."""
    looks = 0
    while _read(counters, n) < value and not stop[0]:
        looks += 1
        if looks == counters[PATIENCE, 0]:
            counters[STALLS, 0] += 1
        if looks >= counters[PATIENCE, 0]:
            _yield_core()  # it may be the very one that the other thread needs


@njit
def begin_batch(counters: Array, thread: int, batch: int) -> None:
    """The first thread decides for all. The others cannot end the batch without hearing from it."""
    if thread == 0 and counters[STALLS, 0] >= MOST_STALLS:
        counters[FINAL_BATCH, 0] = batch


@njit
def gives_up_after(counters: Array, batch: int) -> bool:
    return counters[FINAL_BATCH, 0] == batch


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
