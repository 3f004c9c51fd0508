"""A finished network: its weights in the data's own units, and what is known about them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp import engines
from fastbp.base.blockwise import BLOCK_TERMS, Blockwise
from fastbp.base.errors import warn
from fastbp.base.files import StrPath
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, as_floats, as_samples, column_ranges, require_finite
from fastbp.engines.vectorized import squared_errors
from fastbp.engines.weights import join, split
from fastbp.model import model_file
from fastbp.model.columns import Column, input_names, numbered_columns
from fastbp.model.scaling import Scaling

OUTPUTS = ("linear", "relu")
# An input is far outside its training range when it is past an end by this share of the range.
FAR_OUTSIDE = 0.25
# Below this many multiplications NumPy answers in milliseconds, so loading Numba would not pay.
WORTH_COMPILING = 5_000_000
CACHED_INPUTS = 250_000


@dataclass(eq=False, repr=False)
class Network:
    """y = b3 + w2·relu(b2 + w1·x), through one more relu if `output` is "relu". w1 is N×I."""

    w1: Floats
    b2: Floats
    w2: Floats
    b3: float
    output: str = "linear"
    _: KW_ONLY
    columns: tuple[Column, ...] = ()  # x1, x2, … unless given
    target: str = "t"
    table: dict[str, Any] = field(default_factory=dict)  # how its training table was written
    ranges: Floats | None = None  # each input's least and greatest training value, I×2
    scaling: Scaling | None = None  # what training used; the weights already include it
    settings: dict[str, Any] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    status: str | None = None  # why its training ended

    def __post_init__(self) -> None:
        self.w1, self.b2, self.w2, b3 = (
            as_floats(getattr(self, name), name).copy() for name in ("w1", "b2", "w2", "b3")
        )
        units = self.w1.shape[:1]
        if self.w1.ndim != 2 or not self.w1.size or not self.b2.shape == self.w2.shape == units:
            raise ValueError(
                f"w1, b2 and w2 have shapes {self.w1.shape}, {self.b2.shape} and {self.w2.shape}; "
                "they must be (N, I), (N,) and (N,)"
            )
        if b3.size != 1:
            raise ValueError(f"b3 must be one number, but has shape {b3.shape}")
        self.b3 = b3.item()
        if self.output not in OUTPUTS:
            raise ValueError(f"output must be 'linear' or 'relu', not {self.output!r}")
        self.columns = tuple(self.columns) or numbered_columns(self.inputs)
        if (named := len(input_names(self.columns))) != self.inputs:
            raise ValueError(f"the columns make {named} inputs, but w1 has {self.inputs}")
        if self.ranges is not None and self.ranges.shape != (self.inputs, 2):
            raise ValueError(f"ranges has shape {self.ranges.shape}, not {(self.inputs, 2)}")
        if self.scaling and len(self.scaling.x_scale) != self.inputs:
            raise ValueError(f"the scaling is not for the {self.inputs} inputs that w1 has")

    @classmethod
    def from_theta(cls, theta: Floats, inputs: int, output: str, **known: Any) -> "Network":
        return cls(*split(theta, inputs), output, **known)

    @property
    def theta(self) -> Floats:
        """All weights and biases in one vector: w1 row by row, b2, w2, b3."""
        return join(self.w1, self.b2, self.w2, self.b3)

    @property
    def hidden(self) -> int:
        return self.w1.shape[0]

    @property
    def inputs(self) -> int:
        return self.w1.shape[1]

    def __repr__(self) -> str:
        return f"<Network {self.inputs}-{self.hidden}-1, {self.output} output>"

    def predict(self, x: ArrayLike, *, engine: str | None = None) -> Floats:
        """Equation (2) for each row of x. Every engine gives the same bits."""
        x = as_floats(x, "x", finite=False)  # each block is checked while it is in the cache
        if x.ndim < 2 and self.inputs in (1, x.size):  # one input's values, or one sample
            x = x.reshape(-1, self.inputs)
        y, extremes = self._forward(x, engine)
        if not np.isfinite(extremes).all():
            require_finite(x, "x")
        self._note_extrapolation(*extremes.T)
        return y

    def loss(self, x: ArrayLike, t: ArrayLike) -> float:
        """The mean of (y − t)²: equation (5) or (6)."""
        x, t = as_samples(x, t)
        return squared_errors(self.outputs(x), t) / len(t)

    def save(self, path: StrPath) -> None:
        """Write model.json. An older file at `path` stays whole if that fails."""
        model_file.write(path, asdict(self))

    def outputs(self, x: Floats) -> Floats:
        """`predict` for an x that is already checked, with no note on extrapolation."""
        return self._forward(x, None)[0]

    def _forward(self, x: Floats, name: str | None) -> tuple[Floats, Floats]:
        """The outputs, and each input's least and greatest value."""
        if x.ndim != 2 or x.shape[1] != self.inputs:
            raise ValueError(f"x has shape {x.shape}, but the network takes (rows, {self.inputs})")
        engine = engines.get(
            name or ("simd" if len(x) * self.w1.size > WORTH_COMPILING else "numpy")
        )
        theta, y = self.theta, np.empty(len(x))

        def forward(rows: slice) -> Floats:
            with np.errstate(all="ignore"):
                ranges = column_ranges(x[rows])
                y[rows] = engine.outputs(theta, x[rows], self.output == "relu")
            return ranges.T

        with Blockwise(usable_cores()) as pool:
            size = min(BLOCK_TERMS // len(theta), CACHED_INPUTS // self.inputs)
            extremes = list(pool.each(forward, len(x), size))
        return y, column_ranges(np.concatenate(extremes)) if extremes else np.empty((0, 2))

    def _note_extrapolation(self, least: Floats, most: Floats) -> None:
        if self.ranges is None or not len(least):
            return
        low, high = self.ranges.T
        margin = FAR_OUTSIDE * (high - low) + 1e-9 * np.abs(high)
        below, above = least < low - margin, most > high + margin
        if (below | above).any():
            i = int(np.argmax(below | above))
            warn(
                f"extrapolating: {input_names(self.columns)[i]} = "
                f"{least[i] if below[i] else most[i]:.10g} is far outside the training range, "
                f"{low[i]:.10g} to {high[i]:.10g}"
            )


def load(path: StrPath) -> Network:
    """Read a model.json. The file is only ever data: nothing in it is run."""
    try:
        return Network(**model_file.read(path))
    except ValueError as error:
        raise ValueError(f"cannot load the model {path}: {error}") from None


def mean_network(networks: Sequence[Network]) -> Network:
    """The mean of linear-output networks, as one network that has all their units."""
    return replace(
        networks[0],
        w1=np.concatenate([network.w1 for network in networks]),
        b2=np.concatenate([network.b2 for network in networks]),
        w2=np.concatenate([network.w2 for network in networks]) / len(networks),
        b3=float(np.mean([network.b3 for network in networks])),
        settings=networks[0].settings | {"average": len(networks)},
        losses={},
    )
