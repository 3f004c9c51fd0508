"""What `explain` returns for one network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Layer, Weights
from fastbp.model.explanation.general_steps import GeneralSteps
from fastbp.model.explanation.homework_steps import HomeworkSteps
from fastbp.model.explanation.passes import Values
from fastbp.model.network import Network


class LayerValues(NamedTuple):
    weights: Layer
    o: Floats
    h: Floats  # for the last layer, y
    delta: Floats
    gradient: Layer
    stepped: Layer  # the weights after one step of (7) on this sample alone


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """If training used scaling, all but `raw_x`, `raw_t` and `output` is in standardized units.

    A target or an output is one number for a network with one output, and else an array.
    """

    network: Network
    start: bool  # whether these are the starting weights
    edited: bool  # whether edited equations gave the values
    raw_x: Floats
    raw_t: Any
    x: Floats
    t: Any
    eta: float
    lam: float
    layers: tuple[LayerValues, ...]
    y: Any
    output: Any  # y in the target's own units
    error: float
    penalty: float

    _KEYS = (
        "standardized", "start", "edited", "raw_x", "raw_t", "x", "t", "eta", "lam", "y", "output",
        "error", "penalty", "layers",
    )  # fmt: skip

    @classmethod
    def of(
        cls, network: Network, start: bool, edited: bool, sample: tuple[Floats, ...],
        eta: float, lam: float, theta: Floats, values: Values, output: Floats,
    ) -> "Explanation":  # fmt: skip
        split, (raw_x, raw_t, x, t) = network.architecture.split, sample
        of_units, of_weights = values[:3], map(split, (values.gradient, values.stepped))
        layers = tuple(map(LayerValues, split(theta), *of_units, *of_weights))
        raw_t, t, y, output = map(single_if_one, (raw_t, t, layers[-1].h, output))
        return cls(
            network, start, edited, raw_x, raw_t, x, t, eta, lam, layers, y, output,
            values.error, values.penalty,
        )  # fmt: skip

    @property
    def standardized(self) -> bool:
        return self.network.scaling is not None

    def text(self, everything: bool = False) -> str:
        """Each step with its numbers put in. A large layer shows a few units, or `everything`."""
        steps = HomeworkSteps if self.network.architecture.is_homework else GeneralSteps
        return "\n".join(steps(self, everything).lines())

    def plain(self) -> dict[str, Any]:
        """The values as JSON can hold them."""
        return {key: as_plain(getattr(self, key)) for key in self._KEYS}

    def __repr__(self) -> str:
        return self.text()


class HomeworkExplanation(Explanation):
    """For the homework's network, the same values under the homework's names as well."""

    o1 = property(lambda self: self.layers[0].o)
    h = property(lambda self: self.layers[0].h)
    o2 = property(lambda self: self.layers[1].o.item())
    squared_error = property(lambda self: self.error)
    delta = property(lambda self: self.layers[1].delta.item())
    delta_j = property(lambda self: self.layers[0].delta)
    weights = property(lambda self: _named(*(layer.weights for layer in self.layers)))
    gradient = property(lambda self: _named(*(layer.gradient for layer in self.layers)))
    stepped = property(lambda self: _named(*(layer.stepped for layer in self.layers)))

    def plain(self) -> dict[str, Any]:
        keys = (
            "weights",
            "o1",
            "h",
            "o2",
            "squared_error",
            "delta",
            "delta_j",
            "gradient",
            "stepped",
        )
        return super().plain() | {key: as_plain(getattr(self, key)) for key in keys}


def as_plain(value: Any) -> Any:
    if isinstance(value, Weights):
        value = value._replace(b3=value.b3[0])
    if hasattr(value, "_asdict"):
        return {key: as_plain(part) for key, part in value._asdict().items()}
    if isinstance(value, tuple):
        return list(map(as_plain, value))
    return (value + 0.0).tolist() if isinstance(value, np.ndarray) else value


def _named(hidden: Layer, last: Layer) -> Weights:
    return Weights(hidden.w, hidden.b, last.w[0], last.b)


def single_if_one(values: Floats) -> Any:
    return values.item() if len(values) == 1 else values
