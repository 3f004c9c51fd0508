"""Everything that decides one run, and what a search adds. docs/python.md lists the settings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbp import engines
from fastbp.base import checks, limits
from fastbp.base.resources import usable_cores
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.losses import LOSSES
from fastbp.model.network import Network
from fastbp.training import methods

Layers = tuple[int, ...]  # the hidden layers' widths

CHOICES = {
    "activation": tuple(ACTIVATIONS),
    "output": tuple(LOSSES),
    "optimizer": methods.NAMES,
    "schedule": ("constant", "cosine"),
    "engine": engines.NAMES,
    "dtype": ("float64", "float32"),
}


@dataclass(frozen=True, eq=False)
class Settings(Mapping[str, Any]):
    """Also a mapping, so that `train(x, t, **run.settings)` repeats a run."""

    layers: Layers = (20,)
    activation: str = "relu"
    output: str = "linear"
    eta: float | None = None  # None until it is chosen from the data; `lm` has no η
    lam: float = 0.0
    epochs: int = 1000
    batch_size: int | str = 1
    shuffle: bool = True
    scale: bool = True
    optimizer: str = "gd"
    beta2: float = 0.999
    decay: float = 0.0
    schedule: str = "constant"
    engine: str = "simd"
    dtype: str = "float64"
    initial: Network | None = None
    spread: float | None = None  # None gives each layer the spread that suits it
    seed: int = 0
    start: int = 0
    threads: int | None = None
    record_every: int | None = None
    patience: int | None = None
    stop_after: int | None = None

    @property
    def hidden(self) -> int | None:
        """N, for a network with one hidden layer."""
        return self.layers[0] if len(self.layers) == 1 else None

    def __getitem__(self, name: str) -> Any:
        return self.hidden if name == "hidden" else vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        """One hidden layer goes by the name `hidden`, so that a copy can change just that."""
        return ("hidden" if name == "layers" and self.hidden else name for name in vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def but(self, **changes: Any) -> "Settings":
        """A copy with some values changed, unchecked."""
        changed = object.__new__(Settings)  # a search makes thousands, and __init__ is slow
        vars(changed).update(vars(self), **changes)
        return changed

    def plain(self) -> dict[str, Any]:
        """The values that JSON can hold: all but the initial network."""
        values = {name: value for name, value in vars(self).items() if name != "initial"}
        return {"hidden": self.hidden} | values | {"layers": list(self.layers)}

    @property
    def cell(self) -> tuple[Layers, float | None, float]:
        """The place in a search's grid, which all starts there share."""
        return self.layers, self.eta, self.lam

    @property
    def method(self) -> "methods.Method":
        return methods.get(self.optimizer)

    @property
    def last_epoch(self) -> int:
        return self.epochs if self.stop_after is None else min(self.epochs, self.stop_after)

    @property
    def thread_count(self) -> int:
        return self.threads or usable_cores()

    def batch(self, D: int) -> int:
        return D if self.batch_size == "full" else min(int(self.batch_size), D)


class Axis(NamedTuple):
    """The values of η or λ that a search tries."""

    values: tuple[Any, ...] = ()  # if there are none, they are worked out from the data
    estimated: bool = True  # whether the search may look beyond them


@dataclass(frozen=True)
class SearchOptions:
    layers: tuple[Layers, ...]
    eta: Axis
    lam: Axis
    starts: int
    average: int
    average_is_given: bool  # a default is only an upper limit: a small grid averages what it has
    drop: bool | None  # None drops networks only when something is estimated

    def average_of(self, networks: int) -> int:
        """How many to average, when that many of one shape are trained."""
        if self.average > networks and self.average_is_given:
            raise ValueError(
                f"average is {self.average}, but only {networks} networks train; add starts"
            )
        return min(self.average, networks)


def checked(name: str, value: Any) -> Any:
    """One setting's value as a plain Python object, or a ValueError that says what it must be."""
    if name == "dtype" and isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    if name in CHOICES:
        return checks.one_of(name, value, CHOICES[name])
    if name in ("shuffle", "scale", "drop"):
        return checks.true_or_false(name, value)
    if name == "layers":
        return _checked_layers(value)
    if name == "initial":
        checks.require(isinstance(value, Network), name, value, "a fastbp.Network")
        return value
    if name == "batch_size":
        full = isinstance(value, str) and value == "full"
        return value if full else checks.whole_number(name, value, otherwise="'full'")
    if name == "eta":
        return checks.positive_number(name, value)
    if name == "spread":  # larger weights would overflow at once, in float32 even by themselves
        checks.require(checks.positive_number(name, value) <= 1e30, name, value, "at most 1e30")
        return float(value)
    if name == "beta2":
        checks.require(checks.positive_number(name, value) < 1, name, value, "below 1")
        return float(value)
    if name in ("lam", "decay"):
        return checks.number_from_zero(name, value)
    if name in ("seed", "start"):
        return checks.whole_number(name, value, least=0, most=math.inf)
    return checks.whole_number(name, value, least=0 if name == "stop_after" else 1)


def is_several(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def _checked_layers(value: Any) -> Layers:
    widths = list(value) if is_several(value) else [value]
    limits.require_at_most("hidden layers", len(widths), limits.LAYERS)
    layers = tuple(checks.whole_number("each width in layers", width) for width in widths)
    limits.require_at_most("hidden units in a layer", max(layers, default=0), limits.HIDDEN)
    return layers
