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
from fastbp.model.columns import input_names
from fastbp.model.network import Network
from fastbp.model.scaling import varies

DTYPES = ("float64", "float32")
FEWEST_STEPS = 1000  # an input is too coarse if its range holds fewer different floats than this


@dataclass(frozen=True, eq=False)
class Precision:
    dtype: np.dtype
    centers: Floats  # what is subtracted from each input first; 0 for one without an offset
    coarse_inputs: tuple[str, ...] = ()

    @classmethod
    def of(cls, network: Network, dtype: Any) -> "Precision":
        name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
        if checks.one_of("dtype", name, DTYPES) == "float64":
            return cls(np.dtype(name), np.zeros(network.inputs))
        low, high = _known_ranges(network).T
        _require_float32("an input", np.r_[low, high])
        step = np.spacing(np.maximum(np.abs(low), np.abs(high)).astype(np.float32))
        is_coarse = varies(low, high) & (high - low < FEWEST_STEPS * step)
        names = np.array(input_names(network.columns), object)
        return cls(np.dtype(name), _centers(low, high), tuple(names[is_coarse]))

    @property
    def is_float32(self) -> bool:
        return self.dtype == np.float32

    def rounded(self, values: Any) -> Floats:
        if self.is_float32:
            _require_float32("a weight", values)
        return np.asarray(values, self.dtype)

    def centered_layers(self, network: Network) -> list[Layer]:
        """The layers of the same function, for inputs less their centers."""
        (w, b), *others = network.layers
        return [Layer(w, b + w @ self.centers if self.centers.any() else b), *others]

    def note_coarse_inputs(self, remedy: str) -> None:
        if self.coarse_inputs:
            warn(
                f"{', '.join(self.coarse_inputs[:5])} lies so far from 0 that a float32 input has "
                f"fewer than {FEWEST_STEPS:,} steps across its training range; {remedy}"
            )


def _require_float32(what: str, values: Any) -> None:
    if (largest := np.abs(values).max(initial=0)) > float(np.finfo(np.float32).max):
        raise ValueError(f"{what} of {largest:.3g} is too large for float32; export in float64")


def _centers(low: Floats, high: Floats) -> Floats:
    """A round float32 near the middle of each range that lies further from 0 than it is wide."""
    middle, span = (low + high) / 2, high - low
    unit = 10.0 ** np.floor(np.log10(np.where(span > 0, span, 1.0)))
    round_middle = np.where(span > 0, np.round(middle / unit) * unit, middle)
    has_offset = (low > span) | (high < -span)
    return np.where(has_offset, round_middle, 0.0).astype(np.float32).astype(np.float64)


def _known_ranges(network: Network) -> Floats:
    """Where the inputs lie, I×2."""
    if network.ranges is not None:
        return network.ranges
    middle = network.scaling.x_shift if network.scaling else _offsets_in(*network.layers[0])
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
