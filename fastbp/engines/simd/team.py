"""Deciding, as training goes, whether one network is better off with several threads or with one.

Threads that wait for each other every few microseconds are fast only while each has a core to
itself. So they work in short stints, and sit out for a while after a stint that one thread would
have done faster. The bits are the same either way.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from fastbp.base.blockwise import Blockwise

SHORTEST_STINT, LONGEST_STINT = 0.001, 0.016  # in seconds of one thread's work
WORTH_WAKING = 0.0003  # less work than this is done before another thread has joined in
SITTING_OUT = 20  # times the time that a stint lost


@dataclass
class Team:
    threads: int
    seconds_alone: float  # for a batch; an estimate, until one has been timed
    timed: bool = False
    stint: float = SHORTEST_STINT
    resting_until: float = 0.0

    def work(self, batches: int, run: Callable[[int, int, int], None], pool: Blockwise) -> None:
        """`run(first, end, threads)` trains on those batches with that many threads."""
        if self.threads == 1:
            return run(0, batches, 1)
        done = 0
        while done < batches and not pool.stop[0]:
            count = min(batches - done, max(1, round(self.stint / self.seconds_alone)))
            began, alone = time.perf_counter(), count * self.seconds_alone
            together = self.timed and began > self.resting_until and alone > WORTH_WAKING
            run(done, done + count, self.threads if together else 1)
            done, ended = done + count, time.perf_counter()
            if not together:
                self.seconds_alone, self.timed = (ended - began) / count, True
            elif (lost := ended - began - alone) > 0:
                self.stint, self.resting_until = SHORTEST_STINT, ended + SITTING_OUT * lost
            else:
                self.stint = min(2 * self.stint, LONGEST_STINT)
        return None
