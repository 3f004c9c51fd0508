"""Three ways to compute the same bits. docs/architecture.md is the map of this folder."""

import importlib
from typing import cast

from fastbp.engines.protocol import Engine

NAMES = ("simd", "loops", "numpy")


def get(name: str) -> Engine:
    """Import an engine. Only "numpy" does without Numba."""
    if name not in NAMES:
        raise ValueError(f"engine must be one of {', '.join(NAMES)}, not {name!r}")
    if name == "simd" and importlib.import_module("fastbp.engines.jit").DISABLED:
        name = "loops"  # wide numbers exist only in compiled code
    return cast(Engine, importlib.import_module(f"fastbp.engines.{name}_engine"))
