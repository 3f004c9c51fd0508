"""A number that is several doubles wide, for Numba. It knows nothing of networks.

A Lanes is a small grid of rows × columns doubles, held in vector registers. A float acts as a
1×1 grid. Every operation rounds each lane exactly as it would round a float.

    a + b, a - b, a * b, a / b    lane by lane; a single row or column repeats, as in NumPy
    total += term                 keeps the shape of `total`: surplus rows or columns of `term`
                                  are added one after another, in order, as a loop would add them
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

Shape = tuple[int, int]
Value = Any  # a value in LLVM's code
DOUBLE, INDEX = ir.DoubleType(), ir.IntType(32)


class Lanes(types.Type):
    mutable = True  # or Numba would read `+=` as `+`

    def __init__(self, rows: int, columns: int) -> None:
        self.shape = rows, columns
        super().__init__(f"Lanes({rows}, {columns})")


def shape_of(kind: types.Type) -> Shape:
    return kind.shape if isinstance(kind, Lanes) else (1, 1)


def storage(shape: Shape) -> ir.ArrayType:
    """One vector for each row, except that a lone column is one vector."""
    rows, columns = shape if shape[1] > 1 else shape[::-1]
    return ir.ArrayType(ir.VectorType(DOUBLE, columns), rows)


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, storage(kind.shape))


class Grid:
    """A number as the code generator sees it: the vectors that hold it."""

    def __init__(self, builder: ir.IRBuilder, shape: Shape, vectors: list[Value]) -> None:
        self.builder, self.shape, self.vectors = builder, shape, vectors

    @classmethod
    def of(cls, builder: ir.IRBuilder, kind: types.Type, value: Value) -> "Grid":
        if isinstance(kind, Lanes):
            return cls(builder, kind.shape, cgutils.unpack_tuple(builder, value))
        return cls(builder, (1, 1), [splat(builder, value, 1)])

    def value(self) -> Value:
        return cgutils.pack_array(self.builder, self.vectors)

    def lane(self, row: int, column: int) -> Value:
        vector, lane = (row, column) if self.shape[1] > 1 else (0, row)
        return self.builder.extract_element(self.vectors[vector], INDEX(lane))

    def repeated(self, shape: Shape) -> list[Value]:
        """The vectors of this number at a larger shape."""
        if shape == self.shape:
            return self.vectors
        count, width = storage(shape).count, storage(shape).element.count
        if self.shape[1] > 1:
            return self.vectors * count
        rows = [splat(self.builder, self.lane(row, 0), width) for row in range(self.shape[0])]
        return rows * (count // len(rows))

    def rows(self) -> list["Grid"]:
        if self.shape[1] > 1:
            return [Grid(self.builder, (1, self.shape[1]), [vector]) for vector in self.vectors]
        return [self.single(row, 0) for row in range(self.shape[0])]

    def columns(self) -> list["Grid"]:
        rows, columns = self.shape
        if rows == 1:
            return [self.single(0, column) for column in range(columns)]
        return [Grid(self.builder, (rows, 1), [v]) for v in transpose(self.builder, self.vectors)]

    def single(self, row: int, column: int) -> "Grid":
        return Grid.of(self.builder, types.float64, self.lane(row, column))


def splat(builder: ir.IRBuilder, double: Value, width: int) -> Value:
    vector = builder.insert_element(ir.VectorType(DOUBLE, width)(ir.Undefined), double, INDEX(0))
    return shuffle(builder, vector, vector, [0] * width)


def shuffle(builder: ir.IRBuilder, first: Value, second: Value, lanes: list[int]) -> Value:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(lanes))(lanes))


def transpose(builder: ir.IRBuilder, vectors: list[Value]) -> list[Value]:
    """The columns of no more rows than columns, by swapping ever larger blocks of a square."""
    rows, size = len(vectors), vectors[0].type.count
    square = vectors + [vectors[0].type(ir.Undefined)] * (size - rows)
    block = 1
    while block < size:
        low = [lane - block + size if lane & block else lane for lane in range(size)]
        high = [lane + block for lane in low]
        square = [
            shuffle(
                builder, square[row & ~block], square[row | block], high if row & block else low
            )
            for row in range(size)
        ]
        block *= 2
    return [shuffle(builder, vector, vector, list(range(rows))) for vector in square]


def common_shape(shapes: list[Shape]) -> Shape:
    return max(rows for rows, _ in shapes), max(columns for _, columns in shapes)


def lane_by_lane(emit: Callable[..., Value], *grids: Grid) -> Grid:
    builder, shape = grids[0].builder, common_shape([grid.shape for grid in grids])
    operands = zip(*(grid.repeated(shape) for grid in grids), strict=True)
    return Grid(builder, shape, [emit(builder, *vectors) for vectors in operands])


def add_in_order(total: Grid, term: Grid) -> Grid:
    if term.shape[0] > total.shape[0]:
        parts = term.rows()
    elif term.shape[1] > total.shape[1]:
        parts = term.columns()
    else:
        return lane_by_lane(ir.IRBuilder.fadd, total, term)
    for part in parts:
        total = add_in_order(total, part)
    return total


def define(function: Any, emit: Callable[..., Grid], keeps_shape: bool = False) -> None:
    """Teach Numba a function of two numbers, of which at least one is wide."""

    def typer(a: types.Type, b: types.Type) -> types.Type | None:
        if (type(a), type(b)) not in pairs:
            return None
        return a if keeps_shape else Lanes(*common_shape([shape_of(a), shape_of(b)]))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        return emit(*map(Grid.of, [builder] * 2, signature.args, values)).value()

    pairs = [(Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes)]
    type_callable(function)(lambda context: typer)
    for pair in pairs:
        lower_builtin(function, *pair)(lower)


def define_lane_by_lane(function: Any, emit: Callable[..., Value]) -> None:
    define(function, lambda a, b: lane_by_lane(emit, a, b))


def zero_where_negative(builder: ir.IRBuilder, test: Value, value: Value) -> Value:
    zero = test.type(None)
    return builder.select(builder.fcmp_ordered("<", test, zero), zero, value)


def square_root(builder: ir.IRBuilder, vector: Value) -> Value:
    signature = ir.FunctionType(vector.type, [vector.type])
    name = f"llvm.sqrt.v{vector.type.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [vector])


define_lane_by_lane(operator.add, ir.IRBuilder.fadd)
define_lane_by_lane(operator.sub, ir.IRBuilder.fsub)
define_lane_by_lane(operator.mul, ir.IRBuilder.fmul)
define_lane_by_lane(operator.truediv, ir.IRBuilder.fdiv)
define(operator.iadd, add_in_order, keeps_shape=True)
type_callable(np.sqrt)(lambda context: lambda a: a if isinstance(a, Lanes) else None)


@lower_builtin(np.sqrt, Lanes)
def lower_sqrt(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
    return lane_by_lane(square_root, Grid.of(builder, signature.args[0], values[0])).value()
