"""A call to a compiled step, written down as a row of whole numbers.

The row holds the step's address, and where each of its matrices lies in one block of memory.
Python can thus list the steps of any architecture, and a kernel that was compiled once runs them.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastbp.base.samples import Floats
from fastbp.engines.compiler import jit, njit
from fastbp.engines.compiler.grid import Value
from fastbp.engines.compiler.lane_arrays import lanes_of, make_array

MOST_MATRICES = 5
FIELDS = 5  # of a matrix: its offset, its two sizes and its two strides; offsets count bytes
Step = Callable[[Any, Any, Any], None]  # it takes pointers to the memory, its row and some scalars


def compiled(step: Step, dtype: Any) -> int:
    """The step's address."""
    return jit.address_of(step, _step_arguments(numba.from_dtype(dtype)))


def call(address: int, memory: Floats, *matrices: Floats) -> list[int]:
    """The row for a step on these views into `memory`. It serves any memory of the same size."""
    row = [address]
    for matrix in matrices:
        row += [matrix.ctypes.data - memory.ctypes.data, *matrix.shape, *matrix.strides]
    return row + [0] * FIELDS * (MOST_MATRICES - len(matrices))


def as_array(calls: list[list[int]]) -> np.ndarray:
    return np.array(calls, np.int64).reshape(-1, 1 + FIELDS * MOST_MATRICES)


@njit
def redirect(calls: np.ndarray, n: int, memory: Floats, matrix: Floats) -> None:
    """Give call n another first matrix, which may lie outside the memory."""
    calls[n, 1] = np.int64(matrix.ctypes.data) - np.int64(memory.ctypes.data)
    calls[n, 2], calls[n, 3] = matrix.shape
    calls[n, 4], calls[n, 5] = matrix.strides


def _step_arguments(floats: types.Type) -> tuple[types.Type, ...]:
    return types.CPointer(floats), types.CPointer(types.int64), types.CPointer(types.float64)


@intrinsic
def run(typing: Any, calls: types.Array, n: Any, memory: types.Array, scalars: types.Array) -> Any:
    """Make the call in row n."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        rows, floats, numbers = (
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 2, 3)
        )
        row = cgutils.get_item_pointer(
            context, builder, calls, rows, [values[1], values[1].type(0)]
        )
        arguments, convention = _step_arguments(memory.dtype), context.call_conv
        kind = convention.get_function_type(types.none, arguments)
        step = builder.inttoptr(builder.load(row), kind.as_pointer())
        status, _ = convention.call_function(
            builder, step, types.none, arguments, [floats.data, row, numbers.data]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(calls, types.intp, memory, scalars), lower


@intrinsic(prefer_literal=True)
def operand(typing: Any, call: types.Tuple, n: Any, width: Any) -> Any:
    """Matrix n of a call, which is the pair of pointers to the memory and to the row.

    With a width above 1, each entry is the vector that starts there.
    """
    if not isinstance(n, types.IntegerLiteral) or not isinstance(width, types.IntegerLiteral):
        return None
    floats = call[0].dtype
    vector = lanes_of(floats, types.literal(1), width)
    result = types.Array(vector if width.literal_value > 1 else floats, 2, "A")

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        (memory, row), first = (
            cgutils.unpack_tuple(builder, values[0]),
            1 + FIELDS * n.literal_value,
        )
        offset, *sizes = (
            builder.load(cgutils.gep(builder, row, first + field)) for field in range(FIELDS)
        )
        start = builder.gep(builder.bitcast(memory, cgutils.voidptr_t), [offset])
        return make_array(context, builder, result, start, sizes[:2], sizes[2:])

    return result(call, n, width), lower


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """Stop LLVM from unrolling the calling step's loops.

    They are wide enough as they are. Unrolled, short ones take longer to set up than to run.
    """

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.none(), lower
