"""A table model's encodings, rearranged for an export."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.columns import Column
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.export.precision import Precision


class Inputs(NamedTuple):
    """The fields of encoding.Input for columns less their centers, each with an entry an input.

    A ramp is kept between `low` and `high` after its shift and factor, and not before. That gives
    the same bits in float64, and in float32 it keeps the ends of even the narrowest ramp right.
    """

    rule: np.ndarray
    column: np.ndarray
    low: Floats
    high: Floats  # for a lookup, the number of its column's categories
    shift: Floats
    factor: Floats
    fill: Floats
    period: Floats
    phase: Floats  # how far into its period the column's center lies

    @classmethod
    def of(cls, encoding: Encoding, columns: Sequence[Column], precision: Precision) -> "Inputs":
        given = dict(zip(Input._fields, encoding.inputs.T, strict=True))
        rule, shift, factor, period = (given[key] for key in ("rule", "shift", "factor", "period"))
        is_ramp, center = (
            np.isin(rule, [Rule.RAMP, Rule.SQUASH]),
            precision.centers[encoding.columns],
        )
        is_periodic, largest = is_ramp & (period > 0), float(np.finfo(precision.dtype).max)
        with np.errstate(over="ignore"):
            ends = (np.array([given["low"], given["high"]]) - shift) * factor
        low, high = np.clip(np.sort(ends, axis=0), -largest, largest)
        counts = np.array([len(column.categories) for column in columns])
        return cls(
            rule.astype(int),
            encoding.columns,
            low=np.select([is_ramp, rule == Rule.GAP], [low, 0.0], given["low"]),
            high=np.select(
                [is_ramp, rule == Rule.LOOKUP], [high, counts[encoding.columns]], largest
            ),
            shift=np.where(is_ramp & ~is_periodic, shift - center, shift),
            factor=factor,
            fill=given["fill"],
            period=np.where(is_periodic, period, 0.0),
            phase=np.where(is_periodic, center % np.where(is_periodic, period, 1.0), 0.0),
        )

    def take(self, places: np.ndarray) -> "Inputs":
        return Inputs(*(field[places] for field in self))
