"""How a table's cells become a network's inputs. docs/model-format.md states the same rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.blockwise import blocks
from fastbp.base.samples import LARGEST, Floats

SQUASHED_TO = 3.0
CACHED_VALUES = 30_000


class Rule(IntEnum):
    """What an input makes of its column's value v. The input is (that − shift) × factor."""

    RAMP = 0  # v, kept between `low` and `high`
    SQUASH = 1  # the same; at the end the input u becomes u / √(1 + (u/3)²), to tame far-out values
    MATCH = 2  # 1 if v is the category `low`, else 0
    GAP = 3  # 0, so that only `fill` tells a gap from a value
    LOOKUP = 4  # entry `low` + v of the encoding's lookup list


class Input(NamedTuple):
    rule: int
    column: int
    low: float = -LARGEST
    high: float = LARGEST
    shift: float = 0.0
    factor: float = 1.0
    fill: float = 0.0  # the finished input for a gap; under MATCH and LOOKUP, for UNSEEN too
    period: float = 0.0  # if it is not 0, a ramp's v is the share of a period that has passed


@dataclass(frozen=True, eq=False)
class Encoding:
    inputs: Floats  # a row for each input, with the entries of an Input
    lookup: Floats

    @classmethod
    def of(cls, inputs: Sequence[Input], lookup: Sequence[float] | Floats = ()) -> "Encoding":
        return cls(np.array(inputs, float).reshape(-1, len(Input._fields)), np.array(lookup, float))

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def columns(self) -> np.ndarray:
        """The column that each input is made from."""
        return self.inputs[:, 1].astype(int)

    @cached_property
    def by_rule(self) -> dict[Rule, tuple[np.ndarray, Any]]:
        """For each rule in use, its inputs' places and one Input that holds an array a field."""
        found = {}
        for rule in Rule:
            if len(places := np.flatnonzero(self.inputs[:, 0] == rule)):
                rules, columns, *others = self.inputs[places].T.copy()
                found[rule] = places, Input(rules, columns.astype(int), *others)
        return found

    def apply(self, x: Floats, dtype: Any = np.float64) -> Floats:
        """Rows × inputs, from rows × columns. The arithmetic is float64 whatever the `dtype`."""
        encoded = np.empty((len(x), len(self)), dtype)
        for rule, (places, inputs) in self.by_rule.items():
            is_one_run = places[-1] - places[0] + 1 == len(places)  # which NumPy fills much faster
            where = slice(places[0], places[-1] + 1) if is_one_run else places
            for rows in blocks(len(x), CACHED_VALUES // len(places)):
                encoded[rows, where] = self._values(rule, inputs, x[rows].take(inputs.column, 1))
        return encoded

    def _values(self, rule: Rule, inputs: Any, v: Floats) -> Floats:
        missing = ~(v >= 0) if rule in (Rule.MATCH, Rule.LOOKUP) else np.isnan(v)
        if rule == Rule.GAP:
            v[:] = 0.0
        elif rule == Rule.MATCH:
            v[:] = v == inputs.low
        elif rule == Rule.LOOKUP:
            v = self.lookup[(inputs.low + np.where(missing, 0, v)).astype(int)]
        else:
            if (periodic := inputs.period > 0).any():
                periods = v[:, periodic] / inputs.period[periodic]
                v[:, periodic] = periods - np.floor(periods)
            np.minimum(np.maximum(v, inputs.low, out=v), inputs.high, out=v)
        v -= inputs.shift
        v *= inputs.factor
        if rule == Rule.SQUASH:
            v /= np.sqrt(1 + v * v * (1 / SQUASHED_TO**2))
        if missing.any():
            np.copyto(v, inputs.fill, where=missing)
        return v
