"""exp, log, tanh and the sigmoid, from operations that every processor rounds alike.

A library's versions differ in their last digits between NumPy, Numba and processors. These are
written once for every kind of Number, and stay within a few units in the last place.
"""

import math
from typing import NamedTuple

from fastbp.engines.primitives import (
    Number,
    at_least,
    at_most,
    exponent,
    if_negative,
    is_float32,
    power_of_two,
)  # fmt: skip


class Constants(NamedTuple):
    """What depends on the width of a float."""

    digits: int  # binary ones, after the point
    smallest_normal: float
    largest: float
    exp_limit: float  # beyond ± this, exp is infinite or 0
    ln2_high: float  # ln 2 in two parts, of which the first times a whole number is exact
    ln2_low: float
    even: tuple[float, ...]  # Padé's fraction for exp; see `_reduced_exp`
    odd: tuple[float, ...]
    log_terms: int


FLOAT64 = Constants(
    52, 2.0**-1022, (2 - 2.0**-52) * 2.0**1023, 750.0,
    ln2_high=0.6931471803691238, ln2_low=1.9082149292705877e-10,
    even=(1.0, 5 / 44, 1 / 792, 1 / 665_280), odd=(1 / 2, 1 / 66, 1 / 15_840), log_terms=10,
)  # fmt: skip
FLOAT32 = Constants(
    23, 2.0**-126, (2 - 2.0**-23) * 2.0**127, 110.0,
    ln2_high=0.693145751953125, ln2_low=1.4286068203094173e-06,
    even=(1.0, 1 / 10), odd=(1 / 2, 1 / 120), log_terms=4,
)  # fmt: skip
ONE_OVER_LN2 = 1.4426950408889634
TANH_IS_ONE = 20.0  # from here on, to every digit


def exp(u: Number) -> Number:
    limit = _constants(u).exp_limit
    n, even, odd = _reduced_exp(at_most(at_least(u, -limit), limit))
    return _times_power_of_two(1.0 + (odd + odd) / (even - odd), n)


def tanh(u: Number) -> Number:
    """(e²ᵘ − 1) / (e²ᵘ + 1), arranged so that it divides once and loses no digits near 0."""
    n, even, odd = _reduced_exp(at_most(at_least(u + u, -2 * TANH_IS_ONE), 2 * TANH_IS_ONE))
    power = power_of_two(n)
    less, more = power - 1.0, power + 1.0
    return (less * even + more * odd) / (more * even + less * odd)


def sigmoid(u: Number) -> Number:
    """1 / (1 + e⁻ᵘ), from e to the power −|u|, which cannot overflow."""
    n, even, odd = _reduced_exp(at_least(-abs(u), -_constants(u).exp_limit))
    # 2ⁿ alone may be too small for a float, so it is lifted, and only the product is let down.
    small, large = (even + odd) * power_of_two(n + 64.0) * 2.0**-64, even - odd
    return if_negative(u, small, large) / (small + large)


def log(u: Number) -> Number:
    constants = _constants(u)
    # u = 2ⁿ·(1 + f), with 1 + f between √½ and √2. A tiny u is first lifted to a normal size.
    lift = if_negative(u - 4 * constants.smallest_normal, constants.digits + 2.0, 0.0)
    n = exponent(u * power_of_two(lift) * math.sqrt(0.5)) + 1.0 - lift
    f = _times_power_of_two(u, -n) - 1.0
    # ln(1 + f) = 2s + 2s³/3 + 2s⁵/5 + …, where s = f / (2 + f), so that 2s = f − s·f.
    s = f / (2.0 + f)
    terms = tuple(2 / (2 * k + 3) for k in range(constants.log_terms))
    rest = s * (f - s * s * _polynomial(terms, s * s))
    value = n * constants.ln2_high + (f - (rest - n * constants.ln2_low))

    value = if_negative(constants.largest - u, math.inf, value)
    return if_negative(-u, value, if_negative(u, math.nan, u - math.inf))


def _constants(u: Number) -> Constants:
    return FLOAT32 if is_float32(u) else FLOAT64


def _reduced_exp(u: Number) -> tuple[Number, Number, Number]:
    """n, even and odd, such that eᵘ = 2ⁿ·(even + odd) / (even − odd)."""
    constants = _constants(u)
    n = _rounded(u * ONE_OVER_LN2)
    r = u - n * constants.ln2_high - n * constants.ln2_low  # at most ½·ln 2 in size
    square = r * r
    return n, _polynomial(constants.even, square), r * _polynomial(constants.odd, square)


def _polynomial(coefficients: tuple[float, ...], u: Number) -> Number:
    """c0 + c1·u + c2·u² + …"""
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * u + coefficient
    return total


def _rounded(u: Number) -> Number:
    """The nearest whole number. The sum is so large that it has no digits after the point."""
    large = 1.5 * 2.0 ** _constants(u).digits
    return u + large - large


def _times_power_of_two(u: Number, n: Number) -> Number:
    """u·2ⁿ. In two steps, because 2ⁿ alone may be out of range where the product is not."""
    half = _rounded(0.5 * n)
    return u * power_of_two(half) * power_of_two(n - half)
