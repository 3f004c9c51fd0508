"""Deciding, as training goes, whether one network is better off with several threads or with one.

Threads that wait for each other every few microseconds are fast only while each has a core to
itself. So they work in short stints, and sit out for a while after a stint that one thread would
have done faster. The bits are the same either way.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.compiler.processor import vector_length
from fastbp.engines.protocol import Group

SHORTEST_STINT, LONGEST_STINT = 0.002, 0.032  # in seconds of one thread's work
WORTH_WAKING = 0.0005  # less work than this is done before another thread has joined in
# After a stint that lost time, one thread works alone for some multiple of that time. One loss may
# be chance, so the multiple grows only as they recur, until a longest stint has gone well.
SITTING_OUT = (1, 5, 25)
SECONDS_A_VECTOR = 4e-10  # roughly, to take one sample forward and back through a vector of weights


def batch_seconds(architecture: Architecture, dtype: Any, B: int) -> float:
    """An estimate, for one thread."""
    return B * architecture.parameter_count / vector_length(dtype) * SECONDS_A_VECTOR


def own_corrections(group: Group, threads: int) -> list[Floats]:
    """Every thread counts Adam's steps for itself. The first does so on behalf of the group."""
    return [group.bias_correction, *(group.bias_correction.copy() for _ in range(threads - 1))]


@dataclass
class Team:
    threads: int
    estimate: float  # of one thread's seconds for a batch
    # The best that was timed. Any one timing may be far too long, say for touching new memory.
    seconds_alone: float = math.inf
    stints: int = 0
    next_timing: int = 0  # the stint that one thread takes, in order to be timed
    stint: float = SHORTEST_STINT
    losses: int = 0
    rest: float = 0.0  # the seconds that one thread has yet to work alone

    def work(self, batches: int, run: Callable[[int, int, int], int], pool: Blockwise) -> None:
        """`run(first, end, threads)` trains on those batches, which are counted through the slice.

        It returns the batch that it came to, since threads that keep stalling give up early.
        """
        if self.threads == 1:
            run(0, batches, 1)
            return
        done = 0
        while done < batches:
            if timing := self.stints >= self.next_timing:
                self.next_timing = 8 * self.stints or 1
            seconds = SHORTEST_STINT / 2 if timing else self.stint
            each = self.seconds_alone if self.stints > 1 else self.estimate
            count = min(batches - done, max(1, round(seconds / each)))
            began = time.perf_counter()
            together = not timing and self.rest <= 0 and count * each > WORTH_WAKING
            count = run(done, done + count, self.threads if together else 1) - done
            done, ended, self.stints = done + count, time.perf_counter(), self.stints + 1
            if pool.stop[0]:
                return
            if not together:
                self.seconds_alone = min(self.seconds_alone, (ended - began) / count)
                self.rest -= ended - began
            elif (lost := ended - began - count * each) > 0:
                multiple = SITTING_OUT[min(self.losses, len(SITTING_OUT) - 1)]
                self.stint, self.rest = SHORTEST_STINT, multiple * lost
                self.losses += 1
            elif self.stint < LONGEST_STINT:
                self.stint *= 2
            else:
                self.losses = 0
