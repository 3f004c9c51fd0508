"""A small grid of floats in vector registers, as LLVM's code generator sees it.

Arithmetic on a Grid computes nothing: it writes the instructions that will. So calling a plain
Python function on Grids compiles that function. Every instruction rounds each lane exactly as it
would round a single float.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastbp.engines import primitives
from fastbp.engines.compiler.processor import VECTOR_BYTES

Shape = tuple[int, int]
Value = Any  # a value in LLVM's code
FLOATS = {64: ir.DoubleType(), 32: ir.FloatType()}
DIGITS, BIAS = {64: 52, 32: 23}, {64: 1023, 32: 127}  # of the fraction, and of the exponent
INDEX = ir.IntType(32)
VECTORS_AT_ONCE = 4  # enough to keep the processor busy while each waits for its last result


def storage(shape: Shape, bits: int) -> ir.ArrayType:
    """One vector for each row, except that a lone column is one vector."""
    rows, columns = shape if shape[1] > 1 else shape[::-1]
    return ir.ArrayType(ir.VectorType(FLOATS[bits], columns), rows)


def common_shape(shapes: list[Shape]) -> Shape:
    return max(rows for rows, _ in shapes), max(columns for _, columns in shapes)


class Grid:
    """In arithmetic a single row or column repeats, as in NumPy."""

    def __init__(self, builder: ir.IRBuilder, shape: Shape, vectors: list[Value]) -> None:
        self.builder, self.shape, self.vectors = builder, shape, vectors
        self.bits = 64 if vectors[0].type.element == FLOATS[64] else 32

    @classmethod
    def of_float(cls, builder: ir.IRBuilder, value: Value) -> "Grid":
        return cls(builder, (1, 1), [splat(builder, value, 1)])

    def like(self, other: "Grid | float") -> "Grid":
        """`other` in this grid's width of float, so that a constant never widens a float32."""
        if isinstance(other, Grid):
            return other.converted(self.bits)
        return Grid.of_float(self.builder, FLOATS[64](other)).converted(self.bits)

    def converted(self, bits: int) -> "Grid":
        if bits == self.bits:
            return self
        convert = self.builder.fpext if bits > self.bits else self.builder.fptrunc
        kind = storage(self.shape, bits).element
        return Grid(self.builder, self.shape, [convert(vector, kind) for vector in self.vectors])

    def repeated(self, shape: Shape) -> "Grid":
        """This number at a larger shape."""
        if shape == self.shape:
            return self
        kind = storage(shape, self.bits)
        vectors = self.vectors
        if self.shape[1] == 1:
            lanes = [self.lane(row, 0) for row in range(self.shape[0])]
            vectors = [splat(self.builder, lane, kind.element.count) for lane in lanes]
        return Grid(self.builder, shape, vectors * (kind.count // len(vectors)))

    def lane(self, row: int, column: int) -> Value:
        vector, lane = (row, column) if self.shape[1] > 1 else (0, row)
        return self.builder.extract_element(self.vectors[vector], INDEX(lane))

    def single(self, row: int, column: int) -> "Grid":
        return Grid.of_float(self.builder, self.lane(row, column))

    def rows(self) -> list["Grid"]:
        if self.shape[1] > 1:
            return [Grid(self.builder, (1, self.shape[1]), [vector]) for vector in self.vectors]
        return [self.single(row, 0) for row in range(self.shape[0])]

    def columns(self) -> list["Grid"]:
        rows, columns = self.shape
        if rows == 1:
            return [self.single(0, column) for column in range(columns)]
        return [Grid(self.builder, (rows, 1), [v]) for v in transpose(self.builder, self.vectors)]

    def each(self, emit: Callable[..., Value], *others: "Grid | float") -> "Grid":
        """Lane by lane: `emit` takes a vector of each operand, and gives one of the result."""
        grids = [self, *map(self.like, others)]
        shape = common_shape([grid.shape for grid in grids])
        operands = zip(*(grid.repeated(shape).vectors for grid in grids), strict=True)
        return Grid(self.builder, shape, [emit(*vectors) for vectors in operands])

    def by_parts(self, function: Callable[["Grid"], "Grid"]) -> "Grid":
        """A long function of this grid, a few rows at a time, so that it fits in registers."""
        columns, results = self.shape[1], []
        if columns == 1:
            return function(self)
        count = max(1, VECTORS_AT_ONCE * VECTOR_BYTES * 8 // (columns * self.bits))
        for first in range(0, len(self.vectors), count):
            part = self.vectors[first : first + count]
            results += function(Grid(self.builder, (len(part), columns), part)).vectors
        return Grid(self.builder, self.shape, results)

    def add_in_order(self, term: "Grid") -> "Grid":
        """Keeps this shape: surplus rows or columns of `term` are added one after another."""
        if term.shape[0] > self.shape[0]:
            parts = term.rows()
        elif term.shape[1] > self.shape[1]:
            parts = term.columns()
        else:
            return self + term
        total = self
        for part in parts:
            total = total.add_in_order(part)
        return total

    def call(self, intrinsic: str) -> "Grid":
        kind = self.vectors[0].type
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(kind, [kind]),
            f"llvm.{intrinsic}.v{kind.count}f{self.bits}",
        )
        return self.each(lambda vector: self.builder.call(function, [vector]))

    def __add__(self, other: "Grid | float") -> "Grid":
        return self.each(self.builder.fadd, other)

    def __sub__(self, other: "Grid | float") -> "Grid":
        return self.each(self.builder.fsub, other)

    def __mul__(self, other: "Grid | float") -> "Grid":
        return self.each(self.builder.fmul, other)

    def __truediv__(self, other: "Grid | float") -> "Grid":
        return self.each(self.builder.fdiv, other)

    def __rsub__(self, other: float) -> "Grid":
        return self.like(other) - self

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Grid":
        return self.each(self.builder.fneg)

    def __abs__(self) -> "Grid":
        return self.call("fabs")


def splat(builder: ir.IRBuilder, value: Value, width: int) -> Value:
    vector = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INDEX(0))
    return shuffle(builder, vector, vector, [0] * width)


def shuffle(builder: ir.IRBuilder, first: Value, second: Value, lanes: list[int]) -> Value:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(lanes))(lanes))


def transpose(builder: ir.IRBuilder, vectors: list[Value]) -> list[Value]:
    """The columns of no more rows than columns, by swapping ever larger blocks of each square."""
    rows, size = len(vectors), vectors[0].type.count
    block = 1
    while block < rows:
        low = [lane - block + size if lane & block else lane for lane in range(size)]
        high = [lane + block for lane in low]
        vectors = [
            shuffle(builder, vectors[n & ~block], vectors[n | block], high if n & block else low)
            for n in range(rows)
        ]
        block *= 2
    return [
        shuffle(builder, vector, vector, list(range(first, first + rows)))
        for first in range(0, size, rows)
        for vector in vectors
    ]


def _choose(a: Grid, comparison: str, b: Grid | float, *choices: Grid | float) -> Grid:
    def emit(a_lanes: Value, b_lanes: Value, then: Value, otherwise: Value) -> Value:
        holds = a.builder.fcmp_ordered(comparison, a_lanes, b_lanes)
        return a.builder.select(holds, then, otherwise)

    return a.each(emit, b, *choices)


def _on_bits(u: Grid, change: Callable[[Value, Value], Value]) -> Grid:
    """`change` gets each float's bits as a whole number, and the place of the exponent in them."""
    floats = u.vectors[0].type
    whole = ir.VectorType(ir.IntType(u.bits), floats.count)
    place = whole([DIGITS[u.bits]] * floats.count)
    return u.each(lambda vector: change(u.builder.bitcast(vector, whole), place))


@primitives.power_of_two.register
def _power_of_two(n: Grid) -> Grid:
    # This sum has n's exponent field in its last bits, from where it is shifted into place.
    low, kind = n + (2.0 ** DIGITS[n.bits] + BIAS[n.bits]), n.vectors[0].type
    return _on_bits(low, lambda bits, place: n.builder.bitcast(n.builder.shl(bits, place), kind))


@primitives.exponent.register
def _exponent(u: Grid) -> Grid:
    kind = u.vectors[0].type
    field = _on_bits(u, lambda bits, place: u.builder.sitofp(u.builder.lshr(bits, place), kind))
    return field - BIAS[u.bits]


primitives.if_negative.register(Grid, lambda u, *choices: _choose(u, "<", 0.0, *choices))
primitives.at_least.register(Grid, lambda u, least: _choose(u, "<", least, least, u))
primitives.at_most.register(Grid, lambda u, most: _choose(u, ">", most, most, u))
primitives.sqrt.register(Grid, lambda u: u.call("sqrt"))
primitives.is_float32.register(Grid, lambda u: u.bits == 32)
