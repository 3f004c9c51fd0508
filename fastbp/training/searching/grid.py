"""The layers and the values of η and λ that a search tries."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fastbp.training.data import PreparedData
from fastbp.training.preflight import check_job
from fastbp.training.settings import SearchOptions, Settings
from fastbp.training.starting import two_digits

ETA_RATIO, ETA_POWERS = 3, (-1, 0, 1, 2)  # round the safe η
LAM_RATIO, LAMS = 10, (0.0, 1e-6, 1e-4)
MOST_VALUES = 16  # on an estimated axis


@dataclass
class Grid:
    shapes: list[Settings]  # what all networks share, once for each choice of layers
    etas: list[Any]  # [None] for a method that has no η
    lams: list[float]
    starts: int
    estimated: tuple[str, ...]  # the axes that fastbp chose, and may extend

    @classmethod
    def lay_out(cls, data: PreparedData, base: Settings, options: SearchOptions) -> "Grid":
        shapes = [base.but(layers=layers) for layers in options.layers]
        axes, etas = {"lam": options.lam}, [None]
        if base.method.USES_ETA:
            axes["eta"] = options.eta
            etas = list(options.eta.values) or _first_etas(data, shapes, options)
        lams = list(options.lam.values) or _first_lams(data, base)
        estimated = tuple(name for name, axis in axes.items() if axis.estimated)
        grid = cls(shapes, etas, lams, options.starts, estimated)
        check_job(data, shapes, grid.networks_of_a_shape, may_grow=bool(estimated))
        return grid

    @property
    def networks_of_a_shape(self) -> int:
        return len(self.etas) * len(self.lams) * self.starts

    def candidates(self, etas: Iterable[Any], lams: Iterable[float]) -> list[Settings]:
        starts = range(self.shapes[0].start, self.shapes[0].start + self.starts)
        return [
            shape.but(eta=eta, lam=lam, start=start)
            for shape, eta, lam, start in itertools.product(self.shapes, etas, lams, starts)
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


def _first_etas(data: PreparedData, shapes: list[Settings], options: SearchOptions) -> list[Any]:
    """Round the η that is safe for every shape and for the largest λ."""
    lam = max(options.lam.values, default=0.0)
    safe = min(shape.method.safe_eta(data, shape.but(lam=lam)) or 0.0 for shape in shapes)
    return [two_digits(safe * ETA_RATIO**power) for power in ETA_POWERS]


def _first_lams(data: PreparedData, base: Settings) -> list[float]:
    # The penalty competes with a loss of the size of t², and the weights' squares go as t/x.
    inputs = data.architecture(base).inputs
    unit = 1.0 if data.scaling else (data.t_power * data.x_power / (inputs + 1)) ** 0.5
    return [two_digits(lam * 10.0 ** round(math.log10(unit or 1))) for lam in LAMS]
