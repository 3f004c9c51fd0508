"""Going through many rows in blocks, on several threads, with the same result for any number."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from fastbp.base.samples import Floats

T = TypeVar("T")
# Rows × weights in a block. That is worth a thread, and yet Ctrl-C need not wait long.
BLOCK_TERMS = 30_000_000
FEWEST_BLOCK_ROWS = 512  # the fewest rows in a block, since the weights are laid out anew for each


def blocks(rows: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(first, first + size) for first in range(0, rows, size)]


class Blockwise(ThreadPoolExecutor):
    """A pool that starts its threads only when there is more than one block."""

    def __init__(self, threads: int, stop: np.ndarray | None = None) -> None:
        """`stop` is an array of one truth value, which any thread may set to end the work."""
        super().__init__(threads, thread_name_prefix="fastbp")
        self.threads, self.stop = threads, np.zeros(1, bool) if stop is None else stop

    def each(self, function: Callable[[slice], T], rows: int, size: int) -> Iterator[T]:
        """The blocks' results in order, with few in memory at once. It ends early on `stop[0]`."""
        running: deque[Future[T]] = deque()
        for block in blocks(rows, size):
            if self.threads == 1 or rows <= size:
                yield function(block)
            else:
                running.append(self.submit(function, block))
            if len(running) > self.threads:
                yield running.popleft().result()
            if self.stop[0]:
                break
        while running:
            yield running.popleft().result()

    def mean(self, of_block: Callable[[slice], Floats], rows: int, size: int) -> Floats:
        """The sum of `of_block` over the blocks, in order, divided by the number of rows."""

        def quietly(block: slice) -> Floats:
            with np.errstate(all="ignore"):  # an overflow shows in the result
                return of_block(block)

        return sum(self.each(quietly, rows, size), np.zeros(())) / rows

    def together(self, function: Callable[[int], None], threads: int) -> None:
        """Call function(0), function(1), … all at the same time, the first on this thread."""
        with self._stopping_on_error():  # the other threads may be waiting for this one
            others = [self.submit(self._call, function, n) for n in range(1, threads)]
            function(0)
        for other in others:
            other.result()

    def _call(self, function: Callable[[int], None], thread: int) -> None:
        with self._stopping_on_error():
            function(thread)

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.stop[0] = True
            raise
