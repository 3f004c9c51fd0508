"""The values of N, η and λ that a search tries."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastbp.training.settings import Settings
from fastbp.training.task import Task, two_digits

ETA_RATIO, ETA_POWERS = 3, (-1, 0, 1, 2)  # round the safe η
LAM_RATIO, LAMS = 10, (0.0, 1e-6, 1e-4)
FEWEST_VALUES, MOST_VALUES = min(len(ETA_POWERS), len(LAMS)), 16  # on an estimated axis


class FirstGuesses(tuple[float, ...]):
    """Values for `eta` or `lam` that, like the ones chosen here, a search may look beyond."""


@dataclass
class Grid:
    base: Settings
    hiddens: list[int]
    etas: list[Any]  # [None] for lm
    lams: list[float]
    starts: int
    estimated: tuple[str, ...]  # the axes that fastbp chose, and may extend

    @classmethod
    def lay_out(cls, task: Task, base: Settings, given: dict[str, Any], starts: int) -> "Grid":
        safe = task.safe_eta(base)
        etas = [two_digits(safe * ETA_RATIO**power) for power in ETA_POWERS] if safe else [None]
        # The penalty competes with a loss of the size of t², and the weights' squares go as t/x.
        unit = 1.0 if task.scaling else (task.t_power * task.x_power / (task.inputs + 1)) ** 0.5
        lams = [two_digits(lam * 10.0 ** round(math.log10(unit or 1))) for lam in LAMS]
        axes = ("eta", "lam") if safe else ("lam",)
        grid = cls(
            base,
            list(given.get("hidden", [base.hidden])),
            list(given.get("eta", etas)),
            list(given.get("lam", lams)),
            starts,
            tuple(name for name in axes if not isinstance(given.get(name), list)),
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
        edge = leader.lam > 0 and leader.lam in (min(lams), max(lams))  # nothing lies below 0
        if "lam" in self.estimated and len(lams) < MOST_VALUES and edge:
            lams.append(two_digits(leader.lam * LAM_RATIO) if leader.lam == max(lams) else 0.0)
            new += self.candidates(etas, lams[-1:])
        return new
