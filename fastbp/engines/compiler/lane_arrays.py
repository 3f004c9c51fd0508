"""Getting Lanes out of arrays of floats and back, inside kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from fastbp.engines.architecture import as_matrix
from fastbp.engines.compiler.grid import INDEX, Grid, Value, storage
from fastbp.engines.compiler.lanes import Lanes, grid_of, value_of


def lanes_of(floats: types.Type, rows: Any, columns: Any) -> Lanes | None:
    """The Lanes of that many such floats, once Numba knows both counts as constants."""
    if isinstance(rows, types.IntegerLiteral) and isinstance(columns, types.IntegerLiteral):
        return Lanes((rows.literal_value, columns.literal_value), floats.bitwidth)
    return None


@intrinsic(prefer_literal=True)
def view(typing: Any, floats: types.Array, rows: Any, columns: Any, shape: Any) -> Any:
    """The memory of an `aligned_zeros` array, as an array of Lanes of rows × columns."""
    if not (number := lanes_of(floats.dtype, rows, columns)):
        return None
    result = types.Array(number, len(shape), "C")
    lower = _reinterpret(lambda builder, values: cgutils.unpack_tuple(builder, values[-1]))
    return result(floats, rows, columns, types.UniTuple(types.intp, len(shape))), lower


@intrinsic
def as_single_lanes(typing: Any, floats: types.Array) -> Any:
    """The same array, with each float as a Lanes of one."""
    result = floats.copy(dtype=Lanes((1, 1), floats.dtype.bitwidth))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        source = context.make_array(floats)(context, builder, values[0])
        return make_array(context, builder, result, source.data, source.shape, source.strides)

    return result(floats), lower


def _reinterpret(shape_of: Callable[[ir.IRBuilder, Any], list[Value]]) -> Any:
    """Lowers a function that gives its first argument, a contiguous array, another shape."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        result, shape = signature.return_type, shape_of(builder, values)
        size = context.get_abi_sizeof(context.get_data_type(result.dtype))
        strides = [context.get_constant(types.intp, size)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        source = context.make_array(signature.args[0])(context, builder, values[0])
        return make_array(context, builder, result, source.data, shape, strides)

    return lower


def make_array(
    context: Any, builder: ir.IRBuilder, kind: types.Array, data: Value, shape: Any, strides: Any
) -> Value:
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    populate_array(array, builder.bitcast(data, array.data.type), shape, strides, size, None)
    return array._getvalue()


# Unlike Numba's `reshape`, this leaves a constant size constant, so that loops over it unroll.
type_callable(as_matrix)(lambda _: lambda values, rows, columns: values.copy(ndim=2))
lower_builtin(as_matrix, types.Array, types.Integer, types.Integer)(
    _reinterpret(lambda builder, values: list(values[1:]))
)


@intrinsic(prefer_literal=True)
def tile(typing: Any, matrix: types.Array, i: Any, j: Any, rows: Any, columns: Any) -> Any:
    """matrix[i : i + rows, j : j + columns]. Several columns must lie next to each other."""
    if not (number := lanes_of(matrix.dtype, rows, columns)):
        return None
    return number(matrix, types.intp, types.intp, rows, columns), _load_tile


@intrinsic
def tile_like(typing: Any, matrix: types.Array, i: Any, j: Any, like: Lanes) -> Any:
    return like(matrix, types.intp, types.intp, like), _load_tile


def _load_tile(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
    number = signature.return_type
    pointers = _row_pointers(context, builder, signature.args[0], values, number)
    if number.shape[1] == 1:
        return gathered(builder, pointers, number)
    return cgutils.pack_array(builder, [builder.load(at, align=1) for at in pointers])


@intrinsic
def put_tile(typing: Any, matrix: types.Array, i: Any, j: Any, number: Lanes) -> Any:
    """The reverse of `tile`, for several columns."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        pointers = _row_pointers(context, builder, matrix, values, number)
        for vector, at in zip(cgutils.unpack_tuple(builder, values[3]), pointers, strict=True):
            builder.store(vector, at, align=1)

    return types.none(matrix, types.intp, types.intp, number), lower


@intrinsic
def prefetch(typing: Any, matrix: types.Array, i: Any, j: Any) -> Any:
    """Have the processor begin to fetch matrix[i, j] into its cache, and do not wait for it.

    Nothing is read, so the place may lie outside the matrix.
    """

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        array = context.make_array(matrix)(context, builder, values[0])
        at = cgutils.get_item_pointer(context, builder, matrix, array, list(values[1:]))
        at, for_reading, to_keep, data = builder.bitcast(at, cgutils.voidptr_t), 0, 3, 1
        kind = ir.FunctionType(ir.VoidType(), [at.type, INDEX, INDEX, INDEX])
        function = builder.module.declare_intrinsic("llvm.prefetch", [at.type], kind)
        builder.call(function, [at, *map(INDEX, (for_reading, to_keep, data))])

    return types.none(matrix, types.intp, types.intp), lower


@intrinsic
def transposed(typing: Any, square: Lanes) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        vectors = [column.vectors[0] for column in grid_of(builder, square, values[0]).columns()]
        return value_of(Grid(builder, square.shape, vectors), square)

    return square(square), lower


def _row_pointers(
    context: Any, builder: ir.IRBuilder, matrix: types.Array, values: Any, number: Lanes
) -> list[Value]:
    (rows, columns), (array, i, j) = number.shape, values[:3]
    # The far corner is not needed, but asking for it has its bounds checked, where that is on.
    corner = [builder.add(i, i.type(rows - 1)), builder.add(j, j.type(columns - 1))]
    pointer_to(context, builder, matrix, array, corner)
    starts = [[builder.add(i, i.type(row)), j] for row in range(rows)]
    pointers = [pointer_to(context, builder, matrix, array, start) for start in starts]
    if columns == 1:
        return pointers
    vector = storage(number.shape, number.bitwidth).element
    return [builder.bitcast(pointer, vector.as_pointer()) for pointer in pointers]


def gathered(builder: ir.IRBuilder, pointers: list[Value], column: Lanes) -> Value:
    vector = storage(column.shape, column.bitwidth).element(ir.Undefined)
    for lane, pointer in enumerate(pointers):
        vector = builder.insert_element(vector, builder.load(pointer), INDEX(lane))
    return cgutils.pack_array(builder, [vector])


def pointer_to(context: Any, builder: ir.IRBuilder, kind: Any, value: Value, at: Any) -> Value:
    array, checked = context.make_array(kind)(context, builder, value), context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, kind, array, at, boundscheck=checked)
