"""Getting the equations through Numba. This file does not import it, so the NumPy twin need not."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

WAITING: list[Callable[..., Any]] = []  # marked functions that jit.py has yet to hand to Numba


def njit(function: Function) -> Function:
    """Have Numba compile a function into every kernel that calls it.

    Called from Python it stays plain Python, so it can be printed from and stepped through.
    """
    WAITING.append(function)
    return function


def njit_lambdas(table: Mapping[str, Any]) -> None:
    """`njit` for the lambdas in a table of named tuples. Cached kernels need their names apart."""
    for name, entry in table.items():
        for field, value in entry._asdict().items():
            if getattr(value, "__name__", None) == "<lambda>":
                value.__name__ = value.__qualname__ = f"{name}_{field}"
                njit(value)
