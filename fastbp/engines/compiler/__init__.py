"""Getting the equations through Numba. This file does not import it, so the NumPy twin need not."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

WAITING: list[Callable[..., Any]] = []  # marked functions that jit.py has yet to hand to Numba


def njit(function: Function) -> Function:
    """Have Numba compile a function into every kernel that calls it.

    Called from Python it stays plain Python, so it can be printed from and stepped through.
    """
    WAITING.append(function)
    return function
