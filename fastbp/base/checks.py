"""Checks of single arguments. Each returns a plain Python value, or says what it must be."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

LARGEST_COUNT = 2**53  # up to here a count is exact as a float too


def require(valid: bool, name: str, value: Any, wanted: str) -> None:
    if not valid:
        raise ValueError(f"{name} must be {wanted}, not {repr(value)[:60]}")


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    *others, last = choices
    valid = isinstance(value, str) and value in (*others, last)
    require(valid, name, value, f"{', '.join(others)} or {last}")
    return str(value)


def true_or_false(name: str, value: Any) -> bool:
    require(isinstance(value, bool | np.bool_), name, value, "True or False")
    return bool(value)


def positive_number(name: str, value: Any) -> float:
    require(_is_number(value) and value > 0, name, value, "a positive number")
    return float(value)


def number_from_zero(name: str, value: Any) -> float:
    require(_is_number(value) and value >= 0, name, value, "a number of 0 or more")
    return float(value)


def whole_number(
    name: str, value: Any, least: int = 1, most: float = LARGEST_COUNT, otherwise: str = ""
) -> int:
    """`otherwise` names another kind of value that the caller accepts, for the message."""
    wanted = f"a whole number of {least} or more" + (f" or {otherwise}" if otherwise else "")
    require(_is_number(value) and value >= least and value == int(value), name, value, wanted)
    require(value <= most, name, value, f"at most {most:,}")
    return int(value)


def _is_number(value: Any) -> bool:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return real and -math.inf < value < math.inf
