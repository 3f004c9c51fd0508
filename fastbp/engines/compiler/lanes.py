"""Lanes: a Numba type for a grid of rows × columns floats. It knows nothing of networks.

    a + b, a - b, a * b, a / b    lane by lane; a single row or column repeats, as in NumPy
    total += term                 keeps the shape of `total`: surplus rows or columns of `term`
                                  are added one after another, in order, as a loop would add them

A plain float takes on the width of the Lanes that it meets, so 2.0 never turns float32 into
float64, as it otherwise does in Numba. Python's operators are extended only for operands that
include a Lanes, so other people's Numba code compiles as if this file did not exist.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from fastbp.engines import elementary, primitives
from fastbp.engines.compiler.grid import Grid, Shape, Value, common_shape, storage


class Lanes(types.Type):
    mutable = True  # or Numba would read `+=` as `+`

    def __init__(self, shape: Shape, bitwidth: int) -> None:
        self.shape, self.bitwidth = shape, bitwidth
        super().__init__(f"Lanes({shape[0]}, {shape[1]}, float{bitwidth})")

    def unify(self, context: Any, other: types.Type) -> "Lanes | None":
        """The type of a variable that holds now this, now the other."""
        return widest([self, other]) if isinstance(other, Lanes | types.Float) else None

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        return Conversion.safe if self.unify(context, other) == self else None


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, storage(kind.shape, kind.bitwidth))


def widest(kinds: Sequence[types.Type]) -> types.Type:
    """The type of a result that is computed lane by lane from numbers of these types."""
    if lanes := [kind for kind in kinds if isinstance(kind, Lanes)]:
        bitwidth = max(kind.bitwidth for kind in lanes)
        return Lanes(common_shape([kind.shape for kind in lanes]), bitwidth)
    return types.float32 if set(kinds) == {types.float32} else types.float64


def grid_of(builder: ir.IRBuilder, kind: types.Type, value: Value) -> Grid:
    if isinstance(kind, Lanes):
        return Grid(builder, kind.shape, cgutils.unpack_tuple(builder, value))
    return Grid.of_float(builder, value)


def value_of(grid: Grid, kind: types.Type) -> Value:
    """The grid as a value of a Numba type that is at least as large."""
    grid = grid.converted(kind.bitwidth)
    if isinstance(kind, Lanes):
        return cgutils.pack_array(grid.builder, grid.repeated(kind.shape).vectors)
    return grid.lane(0, 0)


@lower_cast(Lanes, Lanes)
@lower_cast(types.Float, Lanes)
def _repeat(context: Any, builder: ir.IRBuilder, source: Any, target: Lanes, value: Value) -> Value:
    return value_of(grid_of(builder, source, value), target)


def define(
    function: Any, count: int, emit: Callable[..., Grid] | None = None,
    result: Callable[[Sequence[types.Type]], types.Type] = widest, ours: bool = False,
) -> None:  # fmt: skip
    """Teach Numba a function of `count` numbers, by calling it, or else `emit`, on Grids.

    Numba already has Python's functions for plain numbers. It gets `ours` for those too.
    """

    class Template(AbstractTemplate):
        key = function

        def generic(self, kinds: Any, keywords: Any) -> Any:
            kinds = [types.float64 if isinstance(k, types.Integer) else k for k in kinds]
            known = not keywords and tuple(map(type, kinds)) in signatures
            return result(kinds)(*kinds) if known else None

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
        bits = signature.return_type.bitwidth
        operands = zip(signature.args, values, strict=True)
        grids = [grid_of(builder, kind, value).converted(bits) for kind, value in operands]
        return value_of((emit or function)(*grids), signature.return_type)

    every_mix = itertools.product((Lanes, types.Float), repeat=count)
    signatures = [kinds for kinds in every_mix if ours or Lanes in kinds]
    infer_global(function)(Template)
    for kinds in signatures:
        lower_builtin(function, *kinds)(lower)


def _type_of_total(kinds: Sequence[types.Type]) -> types.Type:
    return kinds[0] if isinstance(kinds[0], Lanes) else kinds[1]


for arithmetic in (operator.add, operator.sub, operator.mul, operator.truediv):
    define(arithmetic, 2)
define(operator.iadd, 2, Grid.add_in_order, _type_of_total)
define(operator.neg, 1)
define(abs, 1)
define(float, 1, lambda single: single, lambda kinds: types.float64)

define(primitives.if_negative, 3, ours=True)
for bound in (primitives.at_least, primitives.at_most):
    define(bound, 2, ours=True)
for curve in (primitives.sqrt, elementary.exp, elementary.log, elementary.tanh, elementary.sigmoid):
    define(curve, 1, functools.partial(Grid.by_parts, function=curve), ours=True)
