"""The values of N, η and λ that a search tries."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastbp.settings import Settings
from fastbp.training.task import Task, two_digits

ETA_RATIO, ETA_POWERS = 3, (-1, 0, 1, 2)  # round the safe η
LAM_RATIO, LAMS = 10, (0.0, 1e-6, 1e-4)
MOST_VALUES = 16  # on an axis that grows


@dataclass
class Grid:
    base: Settings
    hiddens: list[int]
    etas: list[Any]  # [None] for lm
    lams: list[float]
    starts: int
    estimated: tuple[str, ...]  # the axes that fastbp chose, and may extend

    @classmethod
    def lay_out(cls, task: Task, base: Settings, given: dict[str, list], starts: int) -> "Grid":
        safe = task.safe_eta(base)
        etas = [two_digits(safe * ETA_RATIO**power) for power in ETA_POWERS] if safe else [None]
        # The penalty competes with a loss of the size of t², and the weights' squares go as t/x.
        unit = 1.0 if task.scaling else (task.t_power * task.x_power / (task.inputs + 1)) ** 0.5
        lams = sorted({two_digits(lam * unit) for lam in LAMS})
        axes = ("eta", "lam") if safe else ("lam",)
        grid = cls(
            base,
            given.get("hidden", [base.hidden]),
            given.get("eta", etas),
            given.get("lam", lams),
            starts,
            tuple(name for name in axes if name not in given),
        )
        task.require_room(base, grid.size)
        return grid

    @property
    def size(self) -> int:
        return len(self.hiddens) * len(self.etas) * len(self.lams) * self.starts

    def candidates(self, etas: Iterable[Any], lams: Iterable[float]) -> list[Settings]:
        starts = range(self.base.start, self.base.start + self.starts)
        return [
            self.base.but(hidden=hidden, eta=eta, lam=lam, start=start)
            for hidden, eta, lam, start in itertools.product(self.hiddens, etas, lams, starts)
        ]

    def extend_past(self, leader: Settings) -> list[Settings]:
        """New candidates one step beyond each estimated edge that `leader` lies on."""
        etas, lams, new = self.etas, self.lams, []
        if "eta" in self.estimated and len(etas) < MOST_VALUES:
            for edge, ratio in ((min(etas), 1 / ETA_RATIO), (max(etas), ETA_RATIO)):
                if leader.eta == edge:
                    etas.append(two_digits(edge * ratio))
                    new += self.candidates(etas[-1:], lams)
        # Nothing lies below λ = 0.
        if "lam" in self.estimated and len(lams) < MOST_VALUES and leader.lam == max(lams) > 0:
            lams.append(two_digits(leader.lam * LAM_RATIO))
            new += self.candidates(etas, lams[-1:])
        return new
