"""A study's numbers, and the conclusions that follow from them."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture

CONTENDERS = {
    "uncompiled": "loops, uncompiled",
    "numpy": "numpy twin",
    "matmul": "NumPy with @",
    "loops": "loops",
    "simd": "simd",
}
CSV_HEADER = (
    "measurement", "contender", "N", "D", "batch_size", "repeat_or_start", "ns_per_sample",
    "eta", "epoch", "seconds", "validation_loss",
)  # fmt: skip
MARGIN = 1.1  # the common goal is this much above the worst batch size's lowest loss
NOISE = 1.05  # a processor's clock drifts by about this factor from one measurement to the next


class Timing(NamedTuple):
    sweep: str  # what varies: "batch size", "N" or "D"
    contender: str
    N: int
    D: int
    B: int
    nanoseconds: list[float]  # per sample, for each repeat

    @property
    def median(self) -> float:
        return statistics.median(self.nanoseconds)


class Curve(NamedTuple):
    start: int
    epochs: Any
    seconds: Floats  # the run's wall time, shared evenly among its epochs
    validation_loss: Floats


class Learning(NamedTuple):
    B: int
    eta: float
    curves: list[Curve]

    @property
    def lowest_losses(self) -> list[float]:
        return [float(curve.validation_loss.min()) for curve in self.curves]

    @property
    def lowest_loss(self) -> float:
        return statistics.median_low(self.lowest_losses)

    def costs_of(self, loss: float) -> list[tuple[float, float]]:
        """Each curve's epochs and seconds until its validation loss is `loss`; inf if never."""
        costs = []
        for curve in self.curves:
            there = np.flatnonzero(curve.validation_loss <= loss)[:1]
            costs += [(float(curve.epochs[k]), float(curve.seconds[k])) for k in there]
        return costs + [(math.inf, math.inf)] * (len(self.curves) - len(costs))

    def cost_of(self, loss: float) -> tuple[float, float]:
        return statistics.median_low(self.costs_of(loss))


class Compilation(NamedTuple):
    engine: str
    seconds: float


@dataclass(frozen=True)
class Study:
    problem: str
    target: str
    architecture: Architecture
    N: int  # the units of its widest hidden layer
    D: int
    timings: list[Timing]
    learning: list[Learning]
    compilations: list[Compilation]

    def by_batch_size(self, contender: str) -> dict[int, float]:
        """Median nanoseconds per sample."""
        key = "batch size", contender
        return {t.B: t.median for t in self.timings if (t.sweep, t.contender) == key}

    def crossover(self, slow_starter: str, rival: str) -> int | None:
        """The batch size from which `slow_starter` stays ahead of `rival`, if it began behind."""
        mine, theirs = self.by_batch_size(slow_starter), self.by_batch_size(rival)
        behind = [B for B in mine if mine[B] >= theirs[B]]
        return min((B for B in mine if behind and B > max(behind)), default=None)

    @property
    def goal(self) -> float:
        """A validation loss that every batch size reached."""
        return MARGIN * max(mode.lowest_loss for mode in self.learning)

    def payback(self, compilation: Compilation, rival: str) -> float:
        """The epochs, at the smallest batch size, after which compiling has saved its own time."""
        mine, theirs = self.by_batch_size(compilation.engine), self.by_batch_size(rival)
        saved = (theirs[min(mine)] - mine[min(mine)]) * 1e-9 * self.D
        return compilation.seconds / saved if saved > 0 else math.inf

    def mode_name(self, B: int) -> str:
        return "per-sample" if B == 1 else "full batch" if B == self.D else f"batch of {B:,}"

    def conclusions(self) -> list[tuple[str, str]]:
        """(question, answer) pairs."""
        simd, matmul = self.by_batch_size("simd"), self.by_batch_size("matmul")
        first = min(simd)
        repeats = {t.B: t.nanoseconds for t in self.timings if t[:2] == ("batch size", "simd")}
        rows = [(
            "Fastest epoch",
            f"{self._leaders(repeats)}: {min(simd.values()):.3g} ns a sample in simd, "
            f"against {simd[first]:.3g} {self.mode_name(first)}",
        )]  # fmt: skip
        ends = [
            f"{matmul[B] / simd[B]:,.1f}× ({self.mode_name(B)})" for B in sorted({first, max(simd)})
        ]
        rows.append(("simd over NumPy with @", ", ".join(ends)))
        for rival in ("loops", "simd"):
            B = self.crossover("matmul", rival)
            rows.append((f"@ overtakes {rival}", f"from a batch of {B:,}" if B else "no crossover"))
        for mode in self.learning:
            epochs, seconds = mode.cost_of(self.goal)
            rows.append((
                f"To loss {_digits(self.goal)}, {self.mode_name(mode.B)}",
                f"{_digits(1e3 * seconds)} ms, {epochs:,.0f} epochs at η = {mode.eta:g}; "
                f"lowest loss {_digits(mode.lowest_loss)}",
            ))  # fmt: skip
        times = {mode.B: [s for _, s in mode.costs_of(self.goal)] for mode in self.learning}
        rows.append(("Fastest to that loss", self._leaders(times)))
        rows.append(("Lowest loss", self._leaders({m.B: m.lowest_losses for m in self.learning})))
        for compilation in self.compilations:
            plain, numpy = (_epochs(self.payback(compilation, r)) for r in ("uncompiled", "matmul"))
            rows.append((
                f"Compiling {compilation.engine}",
                f"{compilation.seconds:.2g} s; repaid {plain} against uncompiled "
                f"loops, {numpy} against @ ({self.mode_name(first)})",
            ))  # fmt: skip
        return rows

    def _leaders(self, measured: dict[int, list[float]]) -> str:
        """The batch size with the lowest median, and all that cannot be told apart from it.

        That is so if the middle halves of their values overlap, or come within the clock's noise.
        """
        middles = {B: _middle_half(values) for B, values in measured.items()}
        best = min(middles.values(), key=statistics.median_low)
        level = [self.mode_name(B) for B, each in middles.items() if each[0] <= NOISE * best[-1]]
        if len(level) == 1:
            return level[0]
        return f"{', '.join(level[:-1])} and {level[-1]}, level within the noise"

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every measured number, under the names in CSV_HEADER."""
        for t in self.timings:
            for repeat, nanoseconds in enumerate(t.nanoseconds):
                values = f"time by {t.sweep}", t.contender, t.N, t.D, t.B, repeat, nanoseconds
                yield dict(zip(CSV_HEADER, values, strict=False))
        shape = {"N": self.N, "D": self.D}
        for mode in self.learning:
            for start, *curve in mode.curves:
                for point in zip(*(column.tolist() for column in curve), strict=True):
                    known = "learning", "simd", self.N, self.D, mode.B, start, None, mode.eta
                    yield dict(zip(CSV_HEADER, (*known, *point), strict=True))
        for engine, seconds in self.compilations:
            yield {"measurement": "compiling", "contender": engine, "seconds": seconds} | shape


def _middle_half(values: list[float]) -> list[float]:
    quarter = (len(values) + 1) // 4
    return sorted(values)[quarter : len(values) - quarter]


def _digits(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"


def _epochs(count: float) -> str:
    return f"after {math.ceil(count):,} epochs" if math.isfinite(count) else "never"
