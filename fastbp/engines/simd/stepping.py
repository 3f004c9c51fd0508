"""A gradient that is never stored, for plain descent on one sample at a time.

Reading an entry gives the weight's 2λθ term, and writing one takes step (7) on that weight. So
`grad.w2[j] += delta * h` in loops.backward moves w2[j] at once, and all stays in registers.

This is right only because loops.backward adds to each entry exactly once, and never reads a weight
after that. An edit could break either rule, which is one reason why simd runs no edited loops.py.
"""

import operator
from typing import Any

from numba import types
from numba.extending import intrinsic, make_attribute_wrapper, models, overload, register_model

from fastbp.engines import loops
from fastbp.engines.architecture import Weights
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import INLINED
from fastbp.engines.primitives import Number

FIELDS = ("weights", "eta", "lam")


class Stepping(types.Type):
    def __init__(self, *members: types.Type) -> None:
        self.members = members
        super().__init__(f"Stepping{members}")


@register_model(Stepping)
class SteppingModel(models.StructModel):
    def __init__(self, manager: Any, kind: Stepping) -> None:
        super().__init__(manager, kind, list(zip(FIELDS, kind.members, strict=True)))


for field in FIELDS:
    make_attribute_wrapper(Stepping, field, field)


@intrinsic
def _stepping(typing: Any, weights: Any, eta: Any, lam: Any) -> Any:
    kind = Stepping(weights, eta, lam)
    return kind(*kind.members), lambda context, builder, _, values: context.make_tuple(
        builder, kind, values
    )


@overload(operator.getitem, jit_options=INLINED, strict=False)
def _reading(grad: types.Type, at: types.Type) -> Any:
    def read(grad: Any, at: Any) -> Number:
        return loops.penalty_gradient(grad.weights[at], grad.lam, 1)

    return read if isinstance(grad, Stepping) else None


@overload(operator.setitem, jit_options=INLINED, strict=False)
def _writing(grad: types.Type, at: types.Type, gradient: types.Type) -> Any:
    def write(grad: Any, at: Any, gradient: Number) -> None:
        grad.weights[at] = loops.descend(grad.weights[at], gradient, grad.eta)

    return write if isinstance(grad, Stepping) else None


@njit
def stepping(net: Weights, eta: Number, lam: Number) -> Weights:
    return Weights(
        _stepping(net.w1, eta, lam),
        _stepping(net.b2, eta, lam),
        _stepping(net.w2, eta, lam),
        _stepping(net.b3, eta, lam),
    )
