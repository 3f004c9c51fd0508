"""Three ways to compute the same bits. docs/architecture.md is the map of this folder."""

import functools
import importlib
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from fastbp.engines.architecture import Architecture
    from fastbp.engines.protocol import Engine

MODULES = {"simd": "simd", "loops": "loops_engine", "numpy": "numpy_engine"}
NAMES = tuple(MODULES)


@functools.lru_cache(maxsize=256)
def get(name: str, architecture: "Architecture") -> "Engine":
    """The engine of that name. Where simd cannot follow the equations, "loops" stands in for it.

    Only "numpy" does without Numba.
    """
    if name not in NAMES:
        raise ValueError(f"engine must be one of {', '.join(NAMES)}, not {name!r}")
    if name == "simd" and not _simd_can_run(architecture):
        name = "loops"
    return cast("Engine", importlib.import_module(f"fastbp.engines.{MODULES[name]}"))


def _simd_can_run(architecture: "Architecture") -> bool:
    from fastbp.engines import edits
    from fastbp.engines.compiler import jit

    return edits.allow_simd(architecture) and not jit.DISABLED
