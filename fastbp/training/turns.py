"""Spreading jobs over threads or an executor, in short turns, while the caller's thread waits.

Since only that thread receives Ctrl-C, no kernel and no compiler is ever cut short by it.
"""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

import numpy as np

# A job goes back in the queue after this long. That evens out the load, and bounds what is lost
# with a remote worker.
TURN_SECONDS = 1.0
REPORT_SECONDS = 0.1

Shared = TypeVar("Shared")
Job = TypeVar("Job")


@dataclass
class Turns(Generic[Shared]):
    data: Shared  # what all jobs read
    threads: int
    executor: Executor | None = None

    def take_turns(
        self, turn: Callable[..., Job], jobs: Sequence[Job], until: Any,
        take_back: Callable[[Job, Job], Job | None], report: Callable[[], None],
    ) -> None:  # fmt: skip
        """Call turn(data, job, until, stop, threads, seconds) until no job is left.

        `take_back` is given each job and what its turn returned, which from another process is a
        copy. It answers with what remains to be done of that job, if anything does.
        """
        stop = np.zeros(1, bool)
        # Threads that no job needs help those that there are. An executor sets its own numbers.
        spare = 1 if self.executor else max(1, self.threads // max(1, len(jobs)))
        pending: dict[Future[Job], Job] = {}
        ended: SimpleQueue[Future[Job]] = SimpleQueue()
        reported = time.monotonic()

        def submit(job: Job) -> None:
            future = executor.submit(turn, self._sent_data, job, until, stop, spare, TURN_SECONDS)
            pending[future] = job
            future.add_done_callback(ended.put)

        with self._executor() as executor:
            try:
                for job in jobs:
                    submit(job)
                while pending:
                    with suppress(Empty):
                        future = ended.get(timeout=REPORT_SECONDS)
                        if rest := take_back(pending.pop(future), future.result()):
                            submit(rest)
                    if not pending or time.monotonic() > reported + REPORT_SECONDS:
                        report()
                        reported = time.monotonic()
            finally:
                stop[0] = True
                for future in pending:
                    future.cancel()

    @cached_property
    def _sent_data(self) -> Any:
        """The data; or for Dask, which would else send it with every turn, a handle on one copy."""
        client = getattr(self.executor, "_client", None)
        if not type(client).__module__.startswith("distributed."):
            return self.data
        # As a task's result, and not scattered, it can be made again if its worker dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
            return client.submit(_unchanged, self.data, pure=False)  # type: ignore[union-attr]

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        if self.executor:
            yield self.executor
        else:
            with ThreadPoolExecutor(self.threads, thread_name_prefix="fastbp") as pool:
                yield pool


def _unchanged(data: Shared) -> Shared:
    return data
