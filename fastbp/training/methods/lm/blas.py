"""Keeping BLAS to one thread while Levenberg-Marquardt runs, and leaving it as it was found.

BLAS's own threads would make the sums depend on their number, and would compete with ours.
"""

import functools
import threading

from threadpoolctl import LibController, ThreadpoolController

Counts = list[tuple[LibController, int]]  # libraries, each with a number of threads

# Builds of OpenBLAS decorate their functions' names so that several can share a process.
_OPENBLAS_SETTERS = [
    f"{prefix}openblas_set_num_threads{suffix}"
    for prefix in ("", "scipy_")
    for suffix in ("", "64_", "_64")
]


class _OneBlasThread:
    """Every thread enters this around its own calls of BLAS. Entries may nest and overlap.

    Some libraries have one limit for the whole process, which is lifted when the last user leaves.
    Others have a limit for each thread, which is lifted when that thread leaves.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.found_for_process: Counts = []
        self.found_for_thread: dict[int, list[Counts]] = {}  # one item for each open entry

    def __enter__(self) -> None:
        with self.lock:
            if not self.found_for_thread:
                self.found_for_process = _limit_for_process()
            entries = self.found_for_thread.setdefault(threading.get_ident(), [])
            entries.append(_limit())

    def __exit__(self, *_: object) -> None:
        with self.lock:
            entries = self.found_for_thread[threading.get_ident()]
            _restore(entries.pop())
            if not entries:
                del self.found_for_thread[threading.get_ident()]
            if not self.found_for_thread:
                _restore(self.found_for_process)


one_blas_thread = _OneBlasThread()


def _limit_for_process() -> Counts:
    """Like `_limit`, but on a passing thread, so that only limits for the whole process last."""
    if found := _unlimited():
        passing = threading.Thread(target=_limit, name="fastbp")
        passing.start()
        passing.join()
    return [(library, count) for library, count in found if library.num_threads == 1]


def _limit() -> Counts:
    """Set each library to one thread, and return the numbers that this replaced."""
    found = _unlimited()
    for library, _ in found:
        _set_threads(library, 1)
    return found


def _restore(found: Counts) -> None:
    for library, count in found:
        if library.num_threads == 1:  # otherwise the program has since chosen a number itself
            _set_threads(library, count)


def _unlimited() -> Counts:
    return [(library, count) for library in _libraries() if (count := library.num_threads) != 1]


@functools.cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(library: LibController, count: int) -> None:
    if library.internal_api == "openblas" and library.threading_layer == "pthreads":
        # threadpoolctl 3.8 lets the first thread that sets this limit own it, and silently ignores
        # all other threads. The owner may be our caller, so we tell OpenBLAS directly.
        name = next(name for name in _OPENBLAS_SETTERS if hasattr(library.dynlib, name))
        getattr(library.dynlib, name)(count)
    else:
        library.set_num_threads(count)
