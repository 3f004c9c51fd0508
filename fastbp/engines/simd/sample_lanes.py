"""Several samples at once: an index d that stands for one sample in each row of a Lanes."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from fastbp.engines.compiler.grid import Value, storage
from fastbp.engines.compiler.jit import INLINED
from fastbp.engines.compiler.lane_arrays import gathered, pointer_to
from fastbp.engines.compiler.lanes import Lanes, grid_of, value_of


class WideIndex(types.UniTuple):
    """A type of our own, so that indexing with it is the only indexing that this file affects."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        super().__init__(dtype, count)
        self.name = f"WideIndex({count})"


register_model(WideIndex)(models.UniTupleModel)


@intrinsic
def wide_index(typing: Any, like: types.Array, order: Any, first: Any, end: Any) -> Any:
    """order[first], order[first + 1], …: an index d for each row of the Lanes in `like`.

    `matrix[d, i]` is then a column. From `end` on, the last index repeats.
    """
    result = WideIndex(types.intp, like.dtype.shape[0])

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        _, array, first, end = values
        last, indices = builder.sub(end, end.type(1)), []
        for row in range(len(result)):
            at = builder.add(first, first.type(row))
            at = builder.select(builder.icmp_signed("<", at, last), at, last)
            entry = builder.load(pointer_to(context, builder, order, array, [at]))
            indices.append(builder.zext(entry, at.type))
        return context.make_tuple(builder, result, indices)

    return result(like, order, types.intp, types.intp), lower


@intrinsic
def _gather(typing: Any, matrix: types.Array, indices: WideIndex, i: Any) -> Any:
    column = Lanes((len(indices), 1), matrix.dtype.bitwidth)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        places = [[d, values[2]] for d in cgutils.unpack_tuple(builder, values[1])]
        pointers = [pointer_to(context, builder, matrix, values[0], at) for at in places]
        return gathered(builder, pointers, column)

    return column(matrix, indices, types.intp), lower


@overload(operator.getitem, jit_options=INLINED, strict=False)
def _column_at(matrix: types.Type, at: types.Type) -> Any:
    if isinstance(at, types.Tuple) and len(at) == 2 and isinstance(at[0], WideIndex):
        return lambda matrix, at: _gather(matrix, at[0], at[1])
    return None


@intrinsic
def fill(typing: Any, like: types.Array, number: types.Type) -> Any:
    """`number` in the shape of the Lanes in `like`. Of surplus lanes, the first is taken."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        grid = grid_of(builder, number, values[1])
        surplus = any(map(operator.gt, grid.shape, like.dtype.shape))
        return value_of(grid.single(0, 0) if surplus else grid, like.dtype)

    return like.dtype(like, number), lower


@intrinsic
def row_numbers(typing: Any, like: Lanes) -> Any:
    """The column 1, 2, 3, …, as tall as `like`."""
    column = Lanes((like.shape[0], 1), like.bitwidth)
    numbers = [row + 1.0 for row in range(like.shape[0])]
    return column(like), lambda *_: storage(column.shape, column.bitwidth)([numbers])
