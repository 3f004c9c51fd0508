"""A finished network on many rows: picks the engine, and works in blocks on several threads."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fastbp import engines
from fastbp.base.alignment import aligned_zeros
from fastbp.base.blockwise import BLOCK_TERMS, FEWEST_BLOCK_ROWS, Blockwise
from fastbp.base.errors import warn
from fastbp.base.resources import usable_cores
from fastbp.base.samples import LARGEST, Floats, column_ranges, require_finite
from fastbp.engines import edits
from fastbp.engines.protocol import Data, Engine
from fastbp.tables.columns import input_names

if TYPE_CHECKING:
    from fastbp.model.network import Network

# An input is far outside its training range when it is past an end by this share of the range.
FAR_OUTSIDE = 0.25
# Below this many multiplications NumPy answers in milliseconds, so loading Numba would not pay.
WORTH_COMPILING = 5_000_000
# It pays after all in a program that calls `predict` again and again.
CALLS_WITHOUT_COMPILING = 3
# With fewer multiplications or rows than these, the plain loops finish before simd has set up.
WORTH_VECTORS, FEWEST_FOR_VECTORS = 20_000, 4
BLOCK_VALUES = 500_000  # the most inputs, or slopes, in a block
# engines/bounds.py checks this many inputs at once, and is fastest on rows of about this length.
CHECKED_AT_ONCE, SHORTEST_BOUNDS = 16, 256

_predictions = itertools.count()


def predict(network: "Network", x: Floats, name: str | None) -> Floats:
    """`outputs`, with x checked and a note if it extrapolates."""
    repeated = next(_predictions) >= CALLS_WITHOUT_COMPILING
    architecture, theta, bounds = network.architecture, network.theta, _ordinary_bounds(network)
    engine = _engine(network, len(x), name, repeated)
    if len(x) <= (size := _block_rows(network)):
        y, ordinary = engine.checked_outputs(architecture, theta, x, bounds)
    else:
        y = np.empty((len(x), architecture.outputs))

        def forward(rows: slice) -> bool:
            y[rows], within = engine.checked_outputs(architecture, theta, x[rows], bounds)
            return within

        ordinary = all(_in_blocks(len(x), forward, size))
    if len(x) and not ordinary:
        _check_inputs(network, x)
    return y


def outputs(network: "Network", x: Floats) -> Floats:
    """D×K."""
    engine, y = _engine(network, len(x)), np.empty((len(x), network.outputs))

    def forward(rows: slice) -> None:
        y[rows] = engine.outputs(network.architecture, network.theta, x[rows])

    _in_blocks(len(x), forward, _block_rows(network))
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

    _in_blocks(len(x), backward, BLOCK_VALUES // (K * len(network.theta)))
    return slopes


def ordinary_ranges(ranges: Floats) -> Floats:
    """Training ranges, I×2, widened to where a value begins to count as far outside them."""
    low, high = ranges.T
    with np.errstate(over="ignore"):
        margin = FAR_OUTSIDE * (high - low) + 1e-9 * np.abs(high)
        return np.column_stack([low - margin, high + margin]).clip(-LARGEST, LARGEST)


def _engine(
    network: "Network", rows: int, name: str | None = None, repeated: bool = False
) -> Engine:
    """The engine of that name, or else the one that will answer soonest."""
    terms = rows * len(network.theta)
    if (edits.EDITED or network.edits) and not name:
        # The twin knows nothing of edits, so it runs only a network that it trained.
        _note_other_equations(network)
        name = "numpy" if network.settings.get("engine") == "numpy" else "simd"
    elif not name and terms <= WORTH_COMPILING and not repeated:
        name = "numpy"
    worth_vectors = terms > WORTH_VECTORS and rows >= FEWEST_FOR_VECTORS
    return engines.get(name or ("simd" if worth_vectors else "loops"), network.architecture)


def _block_rows(network: "Network") -> int:
    rows = min(BLOCK_TERMS // len(network.theta), BLOCK_VALUES // network.architecture.sizes[0])
    return max(rows, FEWEST_BLOCK_ROWS)


def _in_blocks(rows: int, function: Callable[[slice], object], size: int) -> list:
    with Blockwise(usable_cores()) as pool:
        return pool.each(function, rows, size)


def _note_other_equations(network: "Network") -> None:
    now = edits.edited(network.architecture)
    if network.settings.get("engine", "numpy") != "numpy" and network.edits != now:
        files = ", ".join({**network.edits, **now})
        warn(
            f"this network was trained with another version of {files}; "
            "it now runs with the present one, so its outputs may differ"
        )


def _ordinary_bounds(network: "Network") -> Floats:
    """The least and the greatest value of each input that needs no note."""
    ranges = b"" if network.ranges is None else network.ranges.tobytes()
    return _bounds(ranges, network.architecture.sizes[0])


@functools.lru_cache(maxsize=64)
def _bounds(ranges: bytes, I: int) -> Floats:
    """Two rows, in which the I inputs repeat until they fill whole vectors."""
    if ranges:
        bounds = ordinary_ranges(np.frombuffer(ranges).reshape(I, 2)).T
    else:  # then only a value that is not finite needs a closer look
        bounds = np.outer([-1, 1], [LARGEST] * I)
    one_cycle = math.lcm(I, CHECKED_AT_ONCE)
    length = one_cycle * max(1, SHORTEST_BOUNDS // one_cycle)
    repeated = aligned_zeros(2, length)
    repeated[:] = np.tile(bounds, length // I)
    return repeated


def _check_inputs(network: "Network", x: Floats) -> None:
    least, most = extremes = column_ranges(x).T
    if not np.isfinite(extremes).all():
        require_finite(x, "x")
    bounds = _ordinary_bounds(network)[:, : network.inputs]
    below, above = least < bounds[0], most > bounds[1]
    if network.ranges is not None and (below | above).any():
        i = int(np.argmax(below | above))
        low, high = network.ranges[i]
        warn(
            f"extrapolating: {input_names(network.columns)[i]} = "
            f"{least[i] if below[i] else most[i]:.10g} is far outside the training range, "
            f"{low:.10g} to {high:.10g}"
        )
