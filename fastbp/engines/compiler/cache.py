"""Keeping compiled kernels on disk.

Numba's cache notices only edits to a function's own file, and trusts whatever it finds. So a
kernel's name on disk is a hash of all that decides its machine code, and its files are used only
while they match the checksum that was taken when they were written.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from fastbp.engines import edits


def unique_name(function: Callable[..., Any], signature: tuple[Any, ...]) -> str:
    tag = hashlib.sha256(repr((_build(), _variant(function), signature)).encode()).hexdigest()[:20]
    return f"{function.__name__}_{tag}"


def _variant(value: Any) -> Any:
    """What tells apart the functions that one `def` has made: the values that they enclose."""
    if not inspect.isfunction(value):
        return value
    enclosed = [_variant(cell.cell_contents) for cell in value.__closure__ or ()]
    return value.__module__, value.__qualname__, enclosed


class CacheFiles:
    def __init__(self, name: str, folder: str) -> None:
        self.name, self.folder = name, Path(folder)
        self.seal_path = self.folder / f"{name}.sha256"

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob(f"*.{self.name}-*.nb[ic]"))

    def checksum(self) -> bytes:
        return hashlib.sha256(b"".join(path.read_bytes() for path in self.paths())).digest()

    def seal(self) -> None:
        self.seal_path.write_bytes(self.checksum())

    def discard_if_damaged(self) -> None:
        if not self.seal_path.exists() or self.seal_path.read_bytes() != self.checksum():
            for path in self.paths():
                path.unlink(missing_ok=True)


@functools.cache
def _build() -> tuple[Any, ...]:
    """The sources that kernels are made from, and all else that changes their machine code."""
    options = ("BOUNDSCHECK", "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT")
    sources = b"".join(path.read_bytes() for path in sorted(edits.FOLDER.rglob("*.py")))
    return (
        hashlib.sha256(sources).hexdigest(),
        edits.LOADED,  # the equations may have been edited again since Python read them
        [str(getattr(numba.config, option)) for option in options],
        numba.core.registry.cpu_target.target_context.codegen().magic_tuple(),
        numba.__version__,
    )
