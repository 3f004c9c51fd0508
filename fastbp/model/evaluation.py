"""A finished network on many rows: picks the engine, and works in blocks on several threads."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fastbp import engines
from fastbp.base.blockwise import BLOCK_TERMS, Blockwise
from fastbp.base.errors import warn
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, column_ranges, require_finite
from fastbp.engines import edits
from fastbp.engines.protocol import Data, Engine
from fastbp.model.columns import input_names

if TYPE_CHECKING:
    from fastbp.model.network import Network

# An input is far outside its training range when it is past an end by this share of the range.
FAR_OUTSIDE = 0.25
# Below this many multiplications NumPy answers in milliseconds, so loading Numba would not pay.
WORTH_COMPILING = 5_000_000
# It pays after all in a program that calls `predict` again and again.
CALLS_WITHOUT_COMPILING = 3
WORTH_VECTORS = 20_000  # below this, the plain loops have finished before simd has set up
CACHED_INPUTS = 100_000

_predictions = itertools.count()


def predict(network: "Network", x: Floats, name: str | None) -> Floats:
    """`outputs`, with x checked and a note if it extrapolates."""
    repeated = next(_predictions) >= CALLS_WITHOUT_COMPILING
    engine, y = _engine(network, len(x), name, repeated), np.empty((len(x), network.outputs))

    def forward(rows: slice) -> Floats:
        with np.errstate(invalid="ignore"):
            ranges = column_ranges(x[rows])
        y[rows] = engine.outputs(network.architecture, network.theta, x[rows])
        return ranges.T

    if extremes := _in_blocks(network, len(x), forward):
        _check_inputs(network, x, column_ranges(np.concatenate(extremes)))
    return y


def outputs(network: "Network", x: Floats) -> Floats:
    """D×K."""
    engine, y = _engine(network, len(x)), np.empty((len(x), network.outputs))

    def forward(rows: slice) -> None:
        y[rows] = engine.outputs(network.architecture, network.theta, x[rows])

    _in_blocks(network, len(x), forward)
    return y


def mean_error(network: "Network", x: Floats, t: Floats, weight: Floats | None = None) -> float:
    engine = _engine(network, len(x))
    with np.errstate(all="ignore"):  # an overflow shows in the result
        totals = engine.errors(network.architecture, network.theta[None], Data(x, t, weight))
    return float(totals.sum()) / len(x)


def input_gradients(network: "Network", x: Floats) -> Floats:
    """∂y/∂x, D×K×I. An input acts on the first layer's units as their biases do, times w."""
    from fastbp.engines.loops_engine import jacobian

    require_finite(x, "x")
    _note_other_equations(network)
    (w, b), K = network.layers[0], network.outputs
    slopes = np.empty((len(x), K, network.inputs))

    def backward(rows: slice) -> None:
        by_weight = jacobian(network.architecture, network.theta, x[rows])
        slopes[rows] = by_weight[:, :, w.size : w.size + b.size] @ w

    _in_blocks(network, len(x), backward, CACHED_INPUTS // (K * len(network.theta)))
    return slopes


def _engine(
    network: "Network", rows: int, name: str | None = None, repeated: bool = False
) -> Engine:
    terms = rows * len(network.theta)
    if (edits.EDITED or network.edits) and not name:
        # The twin knows nothing of edits, so it runs only a network that it trained.
        _note_other_equations(network)
        name = "numpy" if network.settings.get("engine") == "numpy" else "simd"
    elif not name and terms <= WORTH_COMPILING and not repeated:
        name = "numpy"
    return engines.get(name or ("simd" if terms > WORTH_VECTORS else "loops"), network.architecture)


def _in_blocks(
    network: "Network", rows: int, function: Callable[[slice], object], size: int | None = None
) -> list:
    if size is None:
        size = min(BLOCK_TERMS // len(network.theta), CACHED_INPUTS // network.inputs)
    if 0 < rows <= size:
        return [function(slice(None))]
    with Blockwise(usable_cores()) as pool:
        return list(pool.each(function, rows, max(1, size)))


def _note_other_equations(network: "Network") -> None:
    now = edits.edited(network.architecture)
    if network.settings.get("engine", "numpy") != "numpy" and network.edits != now:
        files = ", ".join({**network.edits, **now})
        warn(
            f"this network was trained with another version of {files}; "
            "it now runs with the present one, so its outputs may differ"
        )


def _check_inputs(network: "Network", x: Floats, extremes: Floats) -> None:
    if not np.isfinite(extremes).all():
        require_finite(x, "x")
    if network.ranges is None:
        return
    (least, most), (low, high) = extremes.T, network.ranges.T
    margin = FAR_OUTSIDE * (high - low) + 1e-9 * np.abs(high)
    below, above = least < low - margin, most > high + margin
    if (below | above).any():
        i = int(np.argmax(below | above))
        warn(
            f"extrapolating: {input_names(network.columns)[i]} = "
            f"{least[i] if below[i] else most[i]:.10g} is far outside the training range, "
            f"{low[i]:.10g} to {high[i]:.10g}"
        )
