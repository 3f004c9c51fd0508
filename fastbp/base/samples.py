"""The entrance for users' arrays: past it, all data is finite, contiguous float64."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbp.base import limits

Floats = NDArray[np.float64]


class Samples(NamedTuple):
    """Inputs x, D×I, and their D targets t."""

    x: Floats
    t: Floats

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Samples":
        return Samples(self.x[rows], self.t[rows])

    def thinned(self, most: int) -> "Samples":
        """At most that many samples, evenly spaced."""
        count = min(most, len(self.t))
        return self.take(np.arange(count) * len(self.t) // count)


def as_floats(values: ArrayLike, name: str, finite: bool = True) -> Floats:
    """`values` as float64, in the one layout that kernels are compiled for."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; drop or fill them")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype.name}")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.ndim:
        limits.require_at_most(f"rows in {name}", len(array), limits.ROWS)
    if array.dtype != np.float64 or not array.flags.carray:
        limits.require_memory(name, 9 * array.size)
    try:
        array = np.require(array, np.float64, ["C", "W", "A", "E"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold only real numbers: {error}") from None
    if finite:
        require_finite(array, name)
    return array


def require_finite(array: Floats, name: str) -> None:
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        found = "NaN" if np.isnan(array[tuple(where)]) else "an infinite value"
        raise ValueError(f"{name} has {found}{f' at {where}' if where else ''}; it must be finite")


def as_samples(x: ArrayLike, t: ArrayLike, prefix: str = "") -> Samples:
    """Checked samples. A flat x is one input; t may be a column."""
    x, t = as_floats(x, prefix + "x"), as_floats(t, prefix + "t")
    if x.size == 0:
        raise ValueError(f"{prefix}x is empty: it has shape {x.shape}")
    if x.ndim not in (1, 2) or t.shape not in ((len(x),), (len(x), 1)):
        raise ValueError(
            f"{prefix}x has shape {x.shape} and {prefix}t has shape {t.shape}; "
            "they must be (samples, inputs) and (samples,)"
        )
    x = x.reshape(len(x), -1)
    limits.require_at_most("inputs", x.shape[1], limits.INPUTS)
    return Samples(x, t.reshape(-1))


def as_validation(validation: object, inputs: int) -> Samples:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise ValueError("validation must be a pair (x, t)")
    samples = as_samples(validation[0], validation[1], "validation ")
    if samples.x.shape[1] != inputs:
        raise ValueError(
            f"validation x has shape {samples.x.shape}, but the training x has {inputs} inputs"
        )
    return samples


def by_column(reduction: np.ufunc, x: Floats) -> Floats:
    """Reduce each column. Rows are first laid side by side, since NumPy is slow on short rows."""
    side_by_side = 1024 // x.shape[1]
    if side_by_side > 1 and len(x) > side_by_side:
        whole = len(x) - len(x) % side_by_side
        partial = reduction.reduce(x[:whole].reshape(-1, side_by_side * x.shape[1]))
        x = np.concatenate([partial.reshape(side_by_side, -1), x[whole:]])
    return reduction.reduce(x)


def column_ranges(x: Floats) -> Floats:
    """The least and the greatest value of each input, I×2."""
    return np.stack([by_column(np.minimum, x), by_column(np.maximum, x)], axis=1)
