"""What the equations need besides + − × ÷, in a form that suits every kind of number.

A Number is a float, a NumPy array or, in compiled code, a Lanes: several floats in a vector
register. Python's `if` cannot choose for each of several floats apart, and these functions can.
Here they are defined for floats and arrays; compiler/grid.py defines them for compiled code.
None of them rounds, except `sqrt`, which every processor rounds alike.
"""

from functools import singledispatch
from typing import Any

import numpy as np

Number = Any
Array = Any  # an array of Numbers


@singledispatch
def if_negative(u: Number, then: Number, otherwise: Number) -> Number:
    """`then` where u < 0, and `otherwise` elsewhere, a NaN included."""
    return then if u < 0 else otherwise


@if_negative.register
def _(u: np.float32, then: Number, otherwise: Number) -> Number:
    return np.float32(then if u < 0 else otherwise)  # a constant, too, takes on the width of u


@if_negative.register
def _(u: np.ndarray, then: Number, otherwise: Number) -> Number:
    return np.where(u < 0, np.asarray(then, u.dtype), np.asarray(otherwise, u.dtype))


@singledispatch
def at_least(u: Number, least: Number) -> Number:
    """u, but no less than `least`. A NaN stays one."""
    return np.maximum(u, least)


@singledispatch
def at_most(u: Number, most: Number) -> Number:
    """u, but no more than `most`. A NaN stays one."""
    return np.minimum(u, most)


@singledispatch
def sqrt(u: Number) -> Number:
    return np.sqrt(u)


@singledispatch
def power_of_two(n: Number) -> Number:
    """2ⁿ, for a whole number n that makes it a normal float."""
    return np.ldexp(np.ones_like(n), np.nan_to_num(n).astype(np.int32))


@singledispatch
def exponent(u: Number) -> Number:
    """The whole number n with 2ⁿ ≤ u < 2ⁿ⁺¹, for a positive, normal u."""
    fraction, n = np.frexp(u)
    return (n - 1).astype(fraction.dtype)


@singledispatch
def is_float32(u: Number) -> bool:
    return bool(np.result_type(u) == np.float32)
