"""How everything is compiled. No other file sets a compiler flag."""

import logging
import os
import re
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.extending import register_jitable

from fastbp.engines import compiler, edits
from fastbp.engines.compiler import lane_arrays  # noqa: F401  (it teaches Numba our functions)
from fastbp.engines.compiler.cache import CacheFiles, unique_name

DISABLED = bool(numba.config.DISABLE_JIT)
_FLAGS: dict[str, Any] = {
    "fastmath": False,  # so LLVM neither reorders nor fuses, and the bits stay identical
    "error_model": "numpy",  # no test for division by zero in the loops
    # Our kernels allocate nothing and stay inside their arrays. An edit may do otherwise.
    "_nrt": bool(edits.EDITED),
    "boundscheck": bool(edits.EDITED),
    "no_cfunc_wrapper": True,
}
INLINED = _FLAGS | {"forceinline": True, "no_cpython_wrapper": True}

log = logging.getLogger("fastbp")


class Kernel:
    """A function that Python calls, compiled at its first call and then kept on disk.

    All its calls must have arguments of the same types.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.compiled: Any = function if DISABLED else None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            with _loading:
                if self.compiled is None:
                    self.compiled = _load(self.function, tuple(map(numba.typeof, arguments)))
        return self.compiled(*arguments)


def address_of(function: Callable[..., None], signature: tuple[Any, ...]) -> int:
    """Compile a function that other kernels call by its address."""
    with _loading:
        dispatcher = _load(function, signature, no_cpython_wrapper=True)
        _called_by_address.append(dispatcher)  # which keeps its machine code alive
        compiled = dispatcher.overloads[signature]
        return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _load(function: Callable[..., Any], signature: tuple[Any, ...], **options: Any) -> Any:
    while compiler.WAITING:
        register_jitable(**INLINED)(compiler.WAITING.pop())
    function.__qualname__ = name = unique_name(function, signature)
    dispatcher = numba.njit(**_FLAGS, **options, nogil=True)(function)
    cached = None
    with suppress(RuntimeError, OSError):  # with nowhere to write, compile in every process
        cached = CacheFiles(name, numba.njit(cache=True)(function).stats.cache_path)
        cached.discard_if_damaged()
        dispatcher.enable_caching()
        # The name already says all. Numba's own key pickles the enclosed functions, which gives
        # other bytes in every process, so that such a kernel would never be found again.
        dispatcher._cache._index_key = lambda signature, codegen: name
    if not (cached and cached.paths()):
        log.info("compiling for this processor; later runs reuse the result")
    with suppress(OSError):  # a full disk costs the next run some time, and nothing else
        _compile(dispatcher, signature)
        if cached and dispatcher.stats.cache_misses:
            cached.seal()
    return dispatcher


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    if not edits.EDITED:
        dispatcher.compile(signature)
        return
    try:
        with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
            dispatcher.compile(signature)
    except OSError:
        raise
    except Exception as error:  # Numba's errors have no common base
        raise _short_error(str(error)) from None


def _short_error(message: str) -> Exception:
    """Numba reports on each call from the kernel down to the fault. The innermost comes first."""
    names = "|".join(map(re.escape, edits.EDITED))
    place = re.search(rf'({names})(?:", line |:| \()(\d+)', message)
    before = message[: place.start()] if place else message
    innermost = re.split(r"Failed in nopython mode pipeline.*", before)[-1]
    lines = [line.strip().removeprefix(">>> ") for line in innermost.splitlines()]
    lines = [line for line in lines if line and not line.startswith(("File ", "During:"))]
    cause = " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])
    cause = re.sub(r"No implementation of .*? found for signature:", "It has no version of", cause)
    cause = cause.partition(" Raised from")[0][:300]
    if "Cannot determine Numba type of <class 'function'>" in cause:
        cause = cause.partition(":")[0] + ". A function of your own needs @njit on the line above."
    name, line = (place[1], int(place[2])) if place else (edits.EDITED[0], None)
    return edits.error_at(name, line, "cannot be compiled by Numba", cause, compiled=True)


_called_by_address: list[Any] = []
_loading = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit a compiler that is in mid-work
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )
