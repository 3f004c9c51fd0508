"""The width of an export's numbers, and how float32 is kept accurate.

Take an input that lies near 100,000 and varies by 10. A unit's w·x and its bias are then both
large, and nearly cancel, which leaves few of float32's seven digits. So a float32 export first
subtracts a center from that input, which is exact, and has biases that are worked out to match.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbp.base import checks
from fastbp.base.errors import warn
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Layer
from fastbp.model.ensemble.encoding import Input
from fastbp.model.export.contents import names_of_inputs, parts_of
from fastbp.model.loading import Model
from fastbp.model.network import Network
from fastbp.model.scaling import varies

DTYPES = ("float64", "float32")
FEWEST_STEPS = 1000  # an input is too coarse if its range or its period holds fewer floats


@dataclass(frozen=True, eq=False)
class Precision:
    dtype: np.dtype
    centers: Floats  # what is subtracted from each input first; 0 for one without an offset
    coarse_inputs: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model, dtype: Any) -> "Precision":
        name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
        inputs = np.array(names_of_inputs(model), object)
        if checks.one_of("dtype", name, DTYPES) == "float64":
            return cls(np.dtype(name), np.zeros(len(inputs)))
        low, high = _known_ranges(model).T
        _require_float32("an input", np.r_[low, high])
        span, period = high - low, _shortest_periods(model)
        step = np.spacing(np.maximum(np.abs(low), np.abs(high)).astype(np.float32))
        is_coarse = varies(low, high) & (np.minimum(span, period) / FEWEST_STEPS < step)
        has_offset = (low > span) | (high < -span) | is_coarse
        if not isinstance(model, Network):
            has_offset &= [not column.categories for column in model.columns]
        centers = np.where(has_offset, _round_middles(low, high), 0.0)
        return cls(np.dtype(name), centers, tuple(inputs[is_coarse]))

    @property
    def is_float32(self) -> bool:
        return self.dtype == np.float32

    def rounded(self, values: Any) -> Floats:
        if self.is_float32:
            _require_float32("a weight", values)
        return np.asarray(values, self.dtype)

    def note_coarse_inputs(self, remedy: str) -> None:
        if self.coarse_inputs:
            warn(
                f"the values of {', '.join(self.coarse_inputs[:5])} lie so far from 0 that, as "
                f"float32 inputs, they lose digits that the model uses; {remedy}"
            )


def centered_layers(network: Network, centers: Floats) -> list[Layer]:
    """The layers of the same function, for inputs less their centers."""
    (w, b), *others = network.layers
    return [Layer(w, b + w @ centers if centers.any() else b), *others]


def _require_float32(what: str, values: Any) -> None:
    if (largest := np.abs(values).max(initial=0)) > float(np.finfo(np.float32).max):
        raise ValueError(f"{what} of {largest:.3g} is too large for float32; export in float64")


def _round_middles(low: Floats, high: Floats) -> Floats:
    """A round number near the middle of each range, which float32 holds exactly."""
    middle, span = (low + high) / 2, high - low
    unit = 10.0 ** np.floor(np.log10(np.where(span > 0, span, 1.0)))
    rounded = np.where(span > 0, np.round(middle / unit) * unit, middle)
    return rounded.astype(np.float32).astype(np.float64)


def _shortest_periods(model: Model) -> Floats:
    """For each input, the shortest cycle that the model follows, such as the day in a time."""
    shortest = np.full(len(names_of_inputs(model)), np.inf)
    for part in parts_of(model):
        periods = part.encoding.inputs[:, Input._fields.index("period")]
        np.minimum.at(shortest, part.encoding.columns[periods > 0], periods[periods > 0])
    return shortest


def _known_ranges(model: Model) -> Floats:
    """Where the inputs lie, I×2."""
    if model.ranges is not None:
        return model.ranges
    assert isinstance(model, Network)
    middle = model.scaling.x_shift if model.scaling else _offsets_in(*model.layers[0])
    return np.column_stack([middle, middle])


def _offsets_in(w: Floats, b: Floats) -> Floats:
    """For a network that comes with no word on its data: the inputs that its biases make up for.

    They count only if they cancel nearly all of the biases, by terms that are not much larger.
    """
    with np.errstate(all="ignore"):
        largest = np.abs(w).max(axis=0)
        largest[largest == 0] = 1.0
        offsets = np.linalg.lstsq(w / largest, -b, rcond=1e-6)[0] / largest
        size, left = np.abs(b).max(), np.abs(b + w @ offsets).max()
        terms = np.abs(w * offsets).max()
    return offsets if size > 10 and left < size / 10 and terms < 10 * size else 0.0 * largest
