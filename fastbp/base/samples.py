"""The entrance for users' arrays: past it, all data is finite, contiguous float64."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbp.base import limits

Floats = NDArray[Any]  # float64, except inside training with dtype="float32"
LARGEST = float(np.finfo(np.float64).max)
LONG_ROW = 1024  # values
GOLDEN_RATIO = 0.6180339887498949


class Samples(NamedTuple):
    """Inputs x, D×I, and their targets t: D numbers or labels, or D×K numbers."""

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
    ready = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.carray
    array: Any = values if ready else _converted(values, name)
    if array.ndim and len(array) > limits.ROWS:
        limits.require_at_most(f"rows in {name}", len(array), limits.ROWS)
    if finite:
        require_finite(array, name)
    return array


def refuse_masked(values: object, name: str) -> None:
    if (
        isinstance(values, np.ndarray)
        and type(values) is not np.ndarray
        and np.ma.is_masked(values)
    ):
        raise ValueError(f"{name} has masked entries; drop or fill them")


def _converted(values: ArrayLike, name: str) -> Floats:
    refuse_masked(values, name)
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype.name}")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.dtype == np.float64 and array.flags.carray:
        return array
    limits.require_at_most(f"rows in {name}", len(array) if array.ndim else 1, limits.ROWS)
    limits.require_memory(name, 9 * array.size)
    try:
        return np.array(array, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold only real numbers: {error}") from None


def require_finite(array: Floats, name: str) -> None:
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        found = "NaN" if np.isnan(array[tuple(where)]) else "an infinite value"
        raise ValueError(f"{name} has {found}{f' at {where}' if where else ''}; it must be finite")


def as_samples(
    x: ArrayLike, t: ArrayLike, prefix: str = "", labels: bool = False, finite_x: bool = True
) -> Samples:
    """Checked samples. A flat x is one input, and a t of one column becomes flat.

    With `labels`, a flat t may hold any kind of value, and is left as it is.
    """
    x = as_floats(x, prefix + "x", finite_x)
    refuse_masked(t, prefix + "t")
    flat_labels = labels and np.shape(t)[1:] in ((), (1,))
    t = _as_labels(t) if flat_labels else _as_targets(t, prefix + "t")
    if x.size == 0:
        raise ValueError(f"{prefix}x is empty: it has shape {x.shape}")
    if x.ndim not in (1, 2) or t.ndim not in (1, 2) or len(t) != len(x) or t.size == 0:
        raise ValueError(
            f"{prefix}x has shape {x.shape} and {prefix}t has shape {t.shape}; "
            "they must be (samples, inputs), and (samples,) or (samples, outputs)"
        )
    x = x.reshape(len(x), -1)
    limits.require_at_most("inputs", x.shape[1], limits.INPUTS)
    return Samples(x, t.reshape(-1) if t.size == len(t) else t)


def _as_labels(t: ArrayLike) -> np.ndarray:
    labels = np.asarray(t)
    # From a list with some text in it, NumPy makes text of the rest too, even of a NaN.
    if labels.dtype.kind == "U" and not isinstance(t, np.ndarray):
        given = np.array(t, object)
        return labels if all(isinstance(label, str) for label in given.flat) else given
    return labels


def _as_targets(t: ArrayLike, name: str) -> Floats:
    try:
        return as_floats(t, name)
    except ValueError as error:
        if any(isinstance(value, str) for value in np.array(t, object).flat[:100]):
            raise ValueError(
                f'{name} holds text; for class labels, use output="softmax"'
            ) from error
        raise


def as_weights(values: ArrayLike | None, D: int, name: str) -> Floats | None:
    if values is None:
        return None
    weights = as_floats(values, name)
    if weights.shape != (D,):
        raise ValueError(f"{name} has shape {weights.shape}, but there are {D} samples")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError(f"{name} must be 0 or more, and not all zero")
    return weights


def with_mean_one(weights: Floats) -> Floats:
    shares = weights / weights.max()  # so that their sum cannot overflow
    return shares / shares.mean()


def spread_out(among: int, most: int) -> NDArray[np.intp]:
    """Up to `most` indices, in order. Steps of the golden ratio fall in with no table's rhythm."""
    if among <= most:
        return np.arange(among)
    return np.unique((np.arange(most) * GOLDEN_RATIO % 1 * among).astype(int))


def side_by_side(x: Floats) -> tuple[Floats, Floats]:
    """Most rows of x, several end to end, and the rest. NumPy is slow on short rows."""
    count = max(1, LONG_ROW // x.shape[1])
    whole = len(x) - len(x) % count
    return x[:whole].reshape(-1, count * x.shape[1]), x[whole:]


def by_column(reduction: np.ufunc, x: Floats) -> Floats:
    long_rows, rest = side_by_side(x)
    if 1 < len(long_rows) < len(x):
        x = np.concatenate([reduction.reduce(long_rows).reshape(-1, x.shape[1]), rest])
    return reduction.reduce(x)


def column_ranges(x: Floats) -> Floats:
    """The least and the greatest value of each input, I×2. A NaN shows in both."""
    with np.errstate(invalid="ignore"):
        return np.stack([by_column(np.minimum, x), by_column(np.maximum, x)], axis=1)
