"""How an explanation writes its numbers and sums."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fastbp.base.samples import Floats

DIGITS = 6


def number(value: float, digits: int = DIGITS) -> str:
    return f"{value + 0.0:.{digits}g}"


def operand(value: float, digits: int = DIGITS) -> str:
    """A number inside a formula, where a minus sign needs brackets."""
    return f"({number(value, digits)})" if value < 0 else number(value, digits)


def digits_beside(value: float, scale: float) -> int:
    """Enough for a value with a large offset to show the usual digits of its `scale`."""
    if not 0 < scale < abs(value):
        return DIGITS
    return DIGITS + math.ceil(min(11, math.log10(abs(value)) - math.log10(scale)))


def sum_of(terms: Floats, shown: Sequence[int], written: Callable[[int], str]) -> str:
    """The shown terms written out, and the total of all others, so that it still adds up."""
    parts = list(map(written, shown))
    if others := len(terms) - len(shown):
        parts.append(f"[{others:,} more: {number(np.delete(terms, shown).sum())}]")
    return " + ".join(parts)


def products(a: Floats, b: Floats, shown: Sequence[int]) -> str:
    return sum_of(a * b, shown, lambda i: f"{operand(a[i])}·{operand(b[i])}")
