"""How everything is compiled. No other file sets a compiler flag or touches the disk cache."""

import functools
import hashlib
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from fastbp.engines import DIGEST_AT_IMPORT, source_digest
from fastbp.engines.optimizers import adam, momentum, steer
from fastbp.engines.protocol import run_epochs
from fastbp.engines.weights import hidden_count, split

Function = TypeVar("Function", bound=Callable[..., Any])

DISABLED = bool(numba.config.DISABLE_JIT)
_FLAGS: dict[str, Any] = {
    "fastmath": False,  # so LLVM neither reorders nor fuses, and the bits stay identical
    "error_model": "numpy",  # no test for division by zero in the loops
    "_nrt": False,  # kernels allocate nothing, so they need count no references
    "no_cfunc_wrapper": True,
}
INLINED = _FLAGS | {"forceinline": True, "no_cpython_wrapper": True}

log = logging.getLogger("fastbp")


def njit(function: Function) -> Function:
    """Compile a function into every `Kernel` that calls it. From Python it stays plain Python."""
    return cast(Function, register_jitable(**INLINED)(function))


def njit_for_floats(function: Function) -> Function:
    """Like `njit`, for floats alone. Other kinds of number bring their own version."""

    def choose(*kinds: Any) -> Function | None:
        return function if all(isinstance(kind, numba.types.Float) for kind in kinds) else None

    overload(function, jit_options=INLINED, strict=False)(choose)
    return function


# The NumPy twin shares these, and must not import Numba to get them.
for shared in (hidden_count, split, run_epochs, steer, momentum, adam):
    njit(shared)


class Kernel:
    """A function that Python calls, compiled at its first call and then kept on disk.

    Numba's cache notices only edits to the function's own file, and trusts whatever it finds.
    So a kernel's name on disk is a hash of all that decides its machine code, and its files are
    used only while they match the checksum that was taken when they were written.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.compiled: Any = function if DISABLED else None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with _loading:
                if self.compiled is None:
                    self.compiled = self._load(tuple(map(numba.typeof, arguments)))
        return self.compiled(*arguments)

    def _load(self, signature: tuple[Any, ...]) -> Any:
        function = self.function
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        variant = [getattr(value, "__name__", value) for value in cells]
        tag = hashlib.sha256(repr((_build(), variant)).encode()).hexdigest()[:20]
        function.__qualname__ = name = f"{function.__name__}_{tag}"
        dispatcher = numba.njit(**_FLAGS, nogil=True)(function)
        cached = None
        with suppress(RuntimeError, OSError):  # with nowhere to write, compile in every process
            cached = _CacheFiles(name, numba.njit(cache=True)(function).stats.cache_path)
            cached.discard_if_damaged()
            dispatcher.enable_caching()
        if not (cached and cached.paths()):
            log.info("compiling for this processor; later runs reuse the result")
        with suppress(OSError):  # a full disk costs the next run some time, and nothing else
            dispatcher.compile(signature)
            if cached and dispatcher.stats.cache_misses:
                cached.seal()
        return dispatcher


class _CacheFiles:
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
    return (
        (DIGEST_AT_IMPORT, source_digest()),
        [str(getattr(numba.config, option)) for option in options],
        numba.core.registry.cpu_target.target_context.codegen().magic_tuple(),
        numba.__version__,
    )


_loading = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit a compiler that is in mid-work
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )
