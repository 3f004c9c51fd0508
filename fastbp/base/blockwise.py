"""Going through many rows in blocks, on several threads, with the same result for any number."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from fastbp.base.resources import cores_for_helpers, move_to
from fastbp.base.samples import Floats

T = TypeVar("T")
# Rows × weights in a block. That is worth a thread, and yet Ctrl-C need not wait long.
BLOCK_TERMS = 30_000_000
FEWEST_BLOCK_ROWS = 512  # the fewest rows in a block, since the weights are laid out anew for each
# A block for NumPy stays in the cache, yet takes long enough that threads seldom wait for the GIL.
NUMPY_VALUES = 2**18


def blocks(rows: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(first, first + size) for first in range(0, rows, size)]


def numpy_rows(x: Floats) -> int:
    """How many rows of x make a block for NumPy."""
    return max(1, NUMPY_VALUES // x.shape[1])


class Blockwise(ThreadPoolExecutor):
    """A pool that starts its threads only when there is more than one block."""

    def __init__(self, threads: int, stop: np.ndarray | None = None) -> None:
        """`stop` is an array of one truth value, which any thread may set to end the work."""
        super().__init__(threads, thread_name_prefix="fastbp")
        self.threads, self.stop = threads, np.zeros(1, bool) if stop is None else stop

    def each(self, function: Callable[[slice], T], rows: int, size: int) -> list[T]:
        """The blocks' results in order. It ends early on `stop[0]`."""
        results: list[T] = []
        self._in_order(function, blocks(rows, size), results.append)
        return results

    def mean(self, of_block: Callable[[slice], Floats], rows: int, size: int) -> Floats:
        """The sum of `of_block` over the blocks, in order, divided by the number of rows."""
        total = np.zeros(())

        def quietly(block: slice) -> Floats:
            with np.errstate(all="ignore"):  # an overflow shows in the result
                return of_block(block)

        def add(term: Floats) -> None:
            nonlocal total
            with np.errstate(all="ignore"):
                total = total + term

        self._in_order(quietly, blocks(rows, size), add)
        return total / rows

    def together(self, function: Callable[[int], None], threads: int) -> None:
        """Call function(0), function(1), … all at the same time, the first on this thread."""

        def join_in(thread: int, cores: list[int]) -> None:
            with self._stopping_on_error():
                move_to(cores)
                function(thread)

        with self._stopping_on_error():  # the other threads may be waiting for this one
            places = enumerate(cores_for_helpers(threads - 1), start=1)
            others = [self.submit(join_in, *place) for place in places]
            function(0)
        for other in others:
            other.result()

    def _in_order(
        self, function: Callable[[slice], T], parts: list[slice], take: Callable[[T], None]
    ) -> None:
        """Each thread fetches its own next block, since blocks are too short to be handed out.

        A result is taken as soon as all earlier ones are, so few are held at once. If blocks
        fail, the error is that of the first one, as it would be on one thread.
        """
        if len(parts) == 1:
            take(function(parts[0]))
            return
        waiting, lock, taken = enumerate(parts), threading.Lock(), 0
        finished: dict[int, T] = {}
        errors: dict[int, Exception] = {}

        def work(thread: int) -> None:
            nonlocal taken
            for number, rows in waiting:
                try:
                    finished[number] = function(rows)
                except Exception as error:
                    errors[number] = error
                with lock:
                    while taken in finished:
                        take(finished.pop(taken))
                        taken += 1
                if errors or self.stop[0]:
                    return

        self.together(work, max(1, min(self.threads, len(parts))))
        if errors:
            raise errors[min(errors)]

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.stop[0] = True
            raise
