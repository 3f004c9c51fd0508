"""Getting wide numbers out of arrays of doubles, inside kernels."""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from fastbp.base.samples import Floats
from fastbp.engines.jit import INLINED
from fastbp.engines.lanes import DOUBLE, INDEX, Grid, Lanes, Value, shape_of, storage

ALIGNMENT = 256  # bytes; the widest vector is 32 doubles


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that may be viewed as wide numbers."""
    size = math.prod(shape)
    spare = np.zeros(size + ALIGNMENT // 8)
    skip = -spare.ctypes.data % ALIGNMENT // 8
    return spare[skip : skip + size].reshape(shape)


@intrinsic(prefer_literal=True)
def view(typing: Any, doubles: types.Array, rows: Any, columns: Any, shape: Any) -> Any:
    """The memory of an `aligned_zeros` array, as an array of rows × columns numbers."""
    if isinstance(rows, types.IntegerLiteral) and isinstance(columns, types.IntegerLiteral):
        number = Lanes(rows.literal_value, columns.literal_value)
        return _reinterpret(number, doubles, rows, columns, shape)
    return None


@intrinsic
def reshaped(typing: Any, array: types.Array, shape: Any) -> Any:
    """Like `reshape`, but sizes that are constants stay so, and loops over them unroll."""
    return _reinterpret(array.dtype, array, shape)


def _reinterpret(number: types.Type, *arguments: Any) -> Any:
    """An intrinsic whose first argument is a contiguous array and whose last is the new shape."""
    result = types.Array(number, len(arguments[-1]), "C")

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        shape = cgutils.unpack_tuple(builder, values[-1])
        strides = [context.get_constant(types.intp, 8 * math.prod(shape_of(number)))]
        for size in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        source = context.make_array(arguments[0])(context, builder, values[0])
        array = context.make_array(result)(context, builder)
        data = builder.bitcast(source.data, array.data.type)
        populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()

    return result(*arguments[:-1], types.UniTuple(types.intp, result.ndim)), lower


@intrinsic
def fill(typing: Any, like: types.Array, number: types.Type) -> Any:
    """`number` in the shape of the numbers in `like`. Surplus columns must all be equal."""
    shape = like.dtype.shape

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        grid = Grid.of(builder, number, values[1])
        if grid.shape[1] > shape[1]:
            grid = grid.single(0, 0)
        return Grid(builder, shape, grid.repeated(shape)).value()

    return like.dtype(like, number), lower


@intrinsic
def row_numbers(typing: Any, like: Lanes) -> Any:
    """The column 1, 2, 3, …, as tall as `like`."""
    rows = like.shape[0]
    column = storage((rows, 1))([[row + 1.0 for row in range(rows)]])
    return Lanes(rows, 1)(like), lambda *_: column


@intrinsic
def wide_index(typing: Any, like: types.Array, order: Any, first: Any, end: Any) -> Any:
    """order[first], order[first + 1], …: an index d for each row of the numbers in `like`.

    `matrix[d, i]` is then a column. From `end` on, the last index repeats.
    An `order` of None stands for 0, 1, 2, …
    """
    result = types.UniTuple(types.intp, like.dtype.shape[0])

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        _, array, first, end = values
        last, indices = builder.sub(end, end.type(1)), []
        for row in range(len(result)):
            at = builder.add(first, first.type(row))
            at = builder.select(builder.icmp_signed("<", at, last), at, last)
            if order != types.none:
                at = builder.zext(_entry(context, builder, order, array, [at]), at.type)
            indices.append(at)
        return context.make_tuple(builder, result, indices)

    return result(like, order, types.intp, types.intp), lower


@intrinsic
def _gather(typing: Any, matrix: types.Array, indices: types.UniTuple, i: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        vector = ir.VectorType(DOUBLE, len(indices))(ir.Undefined)
        for lane, d in enumerate(cgutils.unpack_tuple(builder, values[1])):
            double = _entry(context, builder, matrix, values[0], [d, values[2]])
            vector = builder.insert_element(vector, double, INDEX(lane))
        return cgutils.pack_array(builder, [vector])

    return Lanes(len(indices), 1)(matrix, indices, types.intp), lower


@overload(operator.getitem, jit_options=INLINED, strict=False)
def _column_at(matrix: types.Type, at: types.Type) -> Any:
    if isinstance(at, types.Tuple) and isinstance(at[0], types.UniTuple):
        return lambda matrix, at: _gather(matrix, at[0], at[1])
    return None


def _entry(context: Any, builder: ir.IRBuilder, kind: Any, value: Value, at: list[Value]) -> Value:
    array, checked = context.make_array(kind)(context, builder, value), context.enable_boundscheck
    pointer = cgutils.get_item_pointer(context, builder, kind, array, at, boundscheck=checked)
    return builder.load(pointer)
