"""The order of a search's work: rounds of growing length, after which laggards are dropped.

Dropping and extending depend only on recorded losses, so the engine, the threads and the executor
change nothing.
"""

import math
from collections.abc import Callable, Iterable

from fastbp.base.samples import Floats
from fastbp.model.diagnosis import output_is_dead
from fastbp.training.history import next_recorded
from fastbp.training.learner import Learner
from fastbp.training.searching.grid import Grid
from fastbp.training.settings import Layers, Settings
from fastbp.training.workers import Workers

ROUNDS = (1 / 16, 1 / 4)  # shares of T
GOING_ON = 0.4  # the share of networks that survives a round
HOPELESS = 10  # times the leader's loss
# Networks of one or two inputs are pictured as they learn. A search with no more weights than this
# in all keeps them at the milestones, so that its winner need not be trained a second time.
FEW_WEIGHTS = 100_000


class Race:
    def __init__(
        self, workers: Workers, grid: Grid, drop: bool, keep: int,
        progress: Callable[[float], None] | None,
    ) -> None:  # fmt: skip
        self.workers, self.data, self.grid, self.progress = workers, workers.data, grid, progress
        base = grid.shapes[0]
        early = {next_recorded(int(share * base.last_epoch), base) for share in ROUNDS if drop}
        self.rounds = sorted(early | {base.last_epoch})
        self.keep = keep
        self.survivors_in = base.method.SURVIVORS_IN
        self.bars: list[float] = []  # the worst loss that survived each finished round
        self.learners: list[Learner] = []
        self.starting_thetas: dict[tuple[Layers, int], Floats] = {}
        shapes = [self.data.architecture(shape) for shape in grid.shapes]
        weights = grid.networks_of_a_shape * sum(shape.parameter_count for shape in shapes)
        self.keeps_milestones = shapes[0].inputs <= 2 and weights <= FEW_WEIGHTS
        self.shown = 0.0

    def run(self) -> None:
        self._enter(self.grid.candidates(self.grid.etas, self.grid.lams))
        for number, until in enumerate(self.rounds):
            self._advance(number)
            while newcomers := self._enter(self._look_further()):
                for earlier, bar in enumerate(self.bars):
                    self._advance(earlier)
                    _drop(m for m in newcomers if m.score > bar)
                self._advance(number)
            if until < self.rounds[-1]:
                self._drop_laggards()

    def _enter(self, candidates: list[Settings]) -> list[Learner]:
        newcomers = []
        for settings in candidates:
            start = settings.layers, settings.start  # the same weights at every η and λ
            newcomers.append(Learner(self.data, settings, self.starting_thetas.get(start)))
            self.starting_thetas[start] = newcomers[-1].starting_theta
            newcomers[-1].milestones = () if self.keeps_milestones else None
        self.learners += newcomers
        return newcomers

    def _advance(self, number: int) -> None:
        def report(share: float) -> None:  # rounds take about equally long; a bar must not go back
            self.shown = max(self.shown, (number + share) / len(self.rounds))
            if self.progress:
                self.progress(self.shown)

        self.workers.advance(self.learners, self.rounds[number], report)

    def _look_further(self) -> list[Settings]:
        leader = ranking(self.learners)[0]
        if leader.score == 0 or self._all_start_dead():
            return []
        if leader.record.best.epoch == 0 or not leader.usable:  # every η so far only did harm
            return self.grid.extend_past(leader.settings.but(eta=min(self.grid.etas), lam=0.0))
        return self.grid.extend_past(leader.settings)

    def _all_start_dead(self) -> bool:
        """No gradient ever reaches such networks, so no other η could help."""
        return all(
            output_is_dead(
                self.data.architecture(m.settings), m.starting_theta, self.data.training.x
            )
            for m in self.learners
        )

    def _drop_laggards(self) -> None:
        ranked = ranking(m for m in self.learners if not m.status)
        count = max(self.keep, GOING_ON * len(ranked))
        count = self.survivors_in * math.ceil(count / self.survivors_in)
        # The η that leads early is often too large to win, so each η keeps its own best.
        champions = {(m.settings.layers, m.settings.eta): m for m in reversed(ranked)}.values()
        hope = HOPELESS * min((m.score for m in ranked), default=0)
        spared = {m for m in champions if m.score <= hope}
        others = [m for m in ranked if m not in spared]
        places = max(count - len(spared), self.keep)
        _drop(others[places:])
        self.bars.append(max((m.score for m in others[:places]), default=math.inf))


def ranking(learners: Iterable[Learner]) -> list[Learner]:
    return sorted(learners, key=lambda learner: learner.rank)


def _drop(learners: Iterable[Learner]) -> None:
    for learner in learners:
        learner.status = learner.status or "dropped"
