"""Three ways to compute the same bits. docs/architecture.md is the map of this folder."""

import hashlib
import importlib
from pathlib import Path
from typing import cast

from fastbp.engines.protocol import Engine

NAMES = ("simd", "loops", "numpy")


def source_digest() -> str:
    """A hash of every file that kernels are made from."""
    package = Path(__file__).parent.parent
    sources = [*package.glob("engines/*.py"), *package.glob("training/lm/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()


# Some of those files load now, and the rest with the first kernel; one may be edited in between.
DIGEST_AT_IMPORT = source_digest()


def get(name: str) -> Engine:
    """Import an engine. Only "numpy" does without Numba."""
    if name not in NAMES:
        raise ValueError(f"engine must be one of {', '.join(NAMES)}, not {name!r}")
    if name == "simd" and importlib.import_module("fastbp.engines.jit").DISABLED:
        name = "loops"  # wide numbers exist only in compiled code
    return cast(Engine, importlib.import_module(f"fastbp.engines.{name}_engine"))
