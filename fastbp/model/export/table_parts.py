"""A table model's parts, rearranged for an export."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Layer
from fastbp.model.ensemble.encoding import Rule
from fastbp.model.ensemble.part import Part
from fastbp.model.export.precision import Precision, centered_layers
from fastbp.tables.columns import Column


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

    def take(self, places: np.ndarray) -> "Inputs":
        return Inputs(*(field[places] for field in self))


def rearranged(
    part: Part, columns: Sequence[Column], precision: Precision
) -> tuple[Inputs, list[list[Layer]]]:
    """The part's inputs, and each member's layers for them."""
    encoding, largest = part.encoding, float(np.finfo(precision.dtype).max)
    rule, _, low, high, shift, factor, fill, period = encoding.inputs.T
    center = precision.centers[encoding.columns]
    categories = np.array([len(column.categories) for column in columns])[encoding.columns]
    is_ramp = np.isin(rule, [Rule.RAMP, Rule.SQUASH])
    is_periodic = is_ramp & (period > 0)

    # A ramp may hand its column's offset on to the members, as that of one plain network does.
    # So every straight ramp through a center is shifted to be 0 there, and the biases make up.
    is_centered = (
        (rule == Rule.RAMP) & ~is_periodic & (center != 0) & (low < center) & (center < high)
    )
    moved = np.where(is_centered, (center - shift) * factor, 0.0)
    shift = np.where(is_centered, center, shift)
    with np.errstate(over="ignore"):
        ends = np.clip(np.sort((np.array([low, high]) - shift) * factor, axis=0), -largest, largest)

    inputs = Inputs(
        rule.astype(int),
        encoding.columns,
        low=np.select([is_ramp, rule == Rule.GAP], [ends[0], 0.0], low),
        high=np.select([is_ramp, rule == Rule.LOOKUP], [ends[1], categories], largest),
        shift=np.where(is_ramp & ~is_periodic, shift - center, shift),
        factor=factor,
        fill=fill - moved,
        period=np.where(is_periodic, period, 0.0),
        phase=np.where(is_periodic, center % np.where(is_periodic, period, 1.0), 0.0),
    )
    return inputs, [centered_layers(member, moved) for member in part.members]
