"""Training many networks on the same data, in groups that share a vector's lanes."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from fastbp.training.data import PreparedData
from fastbp.training.learner import Learner
from fastbp.training.slices import Groups, advance
from fastbp.training.turns import Turns


class Workers(Turns[PreparedData]):
    def advance(
        self, learners: list[Learner], until: int, progress: Callable[[float], None] | None
    ) -> None:
        """Train the learners to epoch `until`. Whatever is raised, they keep what they had."""

        def take_back(job: Groups, returned: Groups) -> Groups:
            for learner, copy in zip(chain(*job), chain(*returned), strict=True):
                learner.__dict__ = copy.__dict__
            going_on = ([m for m in group if m.runs_until(until)] for group in job)
            return [group for group in going_on if group]

        def report() -> None:
            if progress:
                done = sum(until if m.status else min(m.position.epoch, until) for m in learners)
                progress(done / max(1, until * len(learners)))

        groups = list(self._groups([m for m in learners if m.runs_until(until)]))
        if not self.executor and groups and all(self._is_brief(g[0], until) for g in groups):
            Turns(self.data, threads=1).take_turns(advance, [groups], until, take_back, report)
        else:
            self.take_turns(advance, [[group] for group in groups], until, take_back, report)

    def _is_brief(self, learner: Learner, until: int) -> bool:
        """Whether its time will go into Python, where threads only get in each other's way."""
        epochs = min(until, learner.settings.last_epoch) - learner.position.epoch
        terms = epochs * self.data.rows * len(learner.position.theta)
        return terms < learner.settings.method.BRIEF_TERMS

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
