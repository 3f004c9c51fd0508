"""Spreading groups of networks over threads or an executor, while the caller's thread waits.

Since only that thread receives Ctrl-C, no kernel and no compiler is ever cut short by it.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from fastbp.training.data import PreparedData
from fastbp.training.learner import Learner
from fastbp.training.slices import advance

# A group goes back in the queue after this long. That evens out the load, and bounds what is lost
# with a remote worker.
TURN_SECONDS = 1.0
REPORT_SECONDS = 0.1


@dataclass
class Workers:
    data: PreparedData
    threads: int
    executor: Executor | None = None

    def advance(
        self, learners: list[Learner], until: int, progress: Callable[[float], None] | None
    ) -> None:
        """Train the learners to epoch `until`. Whatever is raised, they keep what they had."""
        groups = list(self._groups([m for m in learners if m.runs_until(until)]))
        stop = np.zeros(1, bool)
        # Threads that no group needs help those that there are. An executor sets its own numbers.
        spare = 1 if self.executor else max(1, self.threads // max(1, len(groups)))
        pending: dict[Future[list[Learner]], list[Learner]] = {}
        ended: SimpleQueue[Future[list[Learner]]] = SimpleQueue()
        reported = time.monotonic()

        def submit(group: list[Learner]) -> None:
            future = executor.submit(
                advance, self._sent_data, group, until, stop, spare, TURN_SECONDS
            )
            pending[future] = group
            future.add_done_callback(ended.put)

        with self._executor() as executor:
            try:
                for group in groups:
                    submit(group)
                while pending:
                    with suppress(Empty):
                        future = ended.get(timeout=REPORT_SECONDS)
                        group = pending.pop(future)
                        for learner, returned in zip(group, future.result(), strict=True):
                            learner.__dict__ = returned.__dict__  # another process returns a copy
                        if unfinished := [m for m in group if m.runs_until(until)]:
                            submit(unfinished)
                    if progress and (not pending or time.monotonic() > reported + REPORT_SECONDS):
                        done = sum(
                            until if m.status else min(m.position.epoch, until) for m in learners
                        )
                        progress(done / max(1, until * len(learners)))
                        reported = time.monotonic()
            finally:
                stop[0] = True
                for future in pending:
                    future.cancel()

    def _groups(self, learners: list[Learner]) -> Iterator[list[Learner]]:
        """Networks share lanes if they have the same size, and the same epochs behind and ahead."""
        alike: dict[tuple[Any, ...], list[Learner]] = {}
        for learner in learners:
            settings = learner.settings
            key = settings.layers, settings.last_epoch, learner.position.epoch, learner.began
            alike.setdefault(key, []).append(learner)
        for peers in alike.values():
            lanes = peers[0].settings.method.group_size(self.data, peers[0].settings)
            if len(peers) <= self.threads:  # a thread to itself beats a lane
                lanes = 1
            for first in range(0, len(peers), lanes):
                yield peers[first : first + lanes]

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


def _unchanged(data: PreparedData) -> PreparedData:
    return data
