"""A finished network: its weights in the data's own units, and what is known about them."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks, limits
from fastbp.base.errors import warn
from fastbp.base.files import StrPath
from fastbp.base.samples import Floats, Samples, as_floats, as_samples, as_weights, with_mean_one
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.architecture import Architecture, Layer, named_parts
from fastbp.engines.losses import LOSSES
from fastbp.model import evaluation, model_file
from fastbp.model.scaling import Scaling
from fastbp.model.targets import (
    Classes,
    checked_classes,
    in_output_order,
    numbered_targets,
    target_matrix,
)
from fastbp.tables import frames
from fastbp.tables.columns import Column, input_names, numbered_columns


@dataclass(eq=False, repr=False, kw_only=True)
class Description:
    """What is known about a network besides its weights. All of it may be left out."""

    columns: tuple[Column, ...] = ()  # x1, x2, … unless given
    target: str = "t"
    targets: tuple[str, ...] = ()  # a name for each of several outputs; t1, t2, … unless given
    classes: Classes | None = None  # a softmax network's labels; 0, 1, … unless given
    table: dict[str, Any] = field(default_factory=dict)  # how its training table was written
    ranges: Floats | None = None  # each input's least and greatest training value, I×2
    scaling: Scaling | None = None  # what training used; the weights already include it
    settings: dict[str, Any] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    status: str | None = None  # why its training ended
    edits: dict[str, str] = field(default_factory=dict)  # the edited equations that trained it


def _homework_part(name: str) -> Any:
    """An attribute for w1, b2, w2 or b3. The arrays are views into θ."""

    def part(network: "Network") -> Floats:
        if not len(network.architecture.layers) == network.outputs == 1:
            raise AttributeError(f"{network!r} has no {name}; its weights are in `layers`")
        return getattr(named_parts(network.theta, network.inputs), name)

    def read(network: "Network") -> Floats | float:
        return part(network).item() if name == "b3" else part(network)

    def write(network: "Network", values: ArrayLike) -> None:
        part(network)[:] = as_floats(values, name)

    return property(read, write)


class Network(Description):
    """`Network(w1, b2, w2, b3)` is the homework's, with w1 N×I. `from_layers` makes any other."""

    architecture: Architecture
    theta: Floats  # all weights and biases in one vector
    starting_theta: Floats | None = None  # where its training began, in training's units
    w1, b2, w2, b3 = map(_homework_part, ("w1", "b2", "w2", "b3"))

    def __init__(
        self, w1: ArrayLike, b2: ArrayLike, w2: ArrayLike, b3: ArrayLike, output: str = "linear",
        **description: Any,
    ) -> None:  # fmt: skip
        layers = model_file.homework_layers(w1, b2, w2, b3)
        vars(self).update(vars(self.from_layers(layers, "relu", output, **description)))

    @classmethod
    def from_layers(
        cls, layers: Iterable[tuple[ArrayLike, ArrayLike]], activation: str = "relu",
        output: str = "linear", **description: Any,
    ) -> "Network":  # fmt: skip
        """From a pair (w, b) for each layer, the output's last. Each w is units × inputs."""
        sizes, theta = _sizes_and_theta(layers)
        architecture = Architecture(
            sizes,
            checks.one_of("activation", activation, ACTIVATIONS),
            checks.one_of("output", output, LOSSES),
        )
        return cls.from_theta(architecture, theta, **description)

    @classmethod
    def from_theta(cls, architecture: Architecture, theta: Floats, **description: Any) -> "Network":
        network = object.__new__(cls)
        Description.__init__(network, **description)
        network.architecture, network.theta = architecture, theta
        network._complete_description()
        return network

    @classmethod
    def from_content(cls, content: model_file.Content) -> "Network":
        """From the keys of a model file."""
        network = cls.from_layers(**model_file.network_arguments(content))
        if content.get("starting_weights") is not None:
            start = model_file.entry(content, "starting_weights", dict)
            try:
                sizes, network.starting_theta = _sizes_and_theta(model_file.layers_in(start))
            except ValueError as error:
                raise ValueError(f"in 'starting_weights', {error}") from None
            if sizes != network.architecture.sizes:
                raise ValueError(f"'starting_weights' are not for a {network.architecture} network")
        return network

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "theta":  # kernels check no bounds, so they would read past a short one
            value = as_floats(value, "the weights").copy()
            if value.shape != (self.architecture.parameter_count,):
                raise ValueError(f"θ has shape {value.shape}, which does not fit {self!r}")
        super().__setattr__(name, value)

    def but(self, **changes: Any) -> "Network":
        """A copy with some of its description changed."""
        network = self.from_theta(self.architecture, self.theta, **self.description() | changes)
        network.starting_theta = self.starting_theta
        return network

    def description(self) -> dict[str, Any]:
        return {entry.name: copy.copy(getattr(self, entry.name)) for entry in fields(Description)}

    @property
    def layers(self) -> list[Layer]:
        """A pair (w, b) for each layer, as views into θ."""
        return self.architecture.split(self.theta)

    @property
    def inputs(self) -> int:
        return self.architecture.inputs

    @property
    def hidden(self) -> int:
        """The number of hidden units, in all layers together."""
        return sum(self.architecture.layers)

    @property
    def outputs(self) -> int:
        return self.architecture.outputs

    @property
    def activation(self) -> str:
        return self.architecture.activation

    @property
    def output(self) -> str:
        return self.architecture.output

    @property
    def fills_gaps(self) -> bool:
        """Whether it was trained on a table, and so has means to stand in for gaps."""
        return bool(self.table and self.scaling)

    @property
    def output_names(self) -> list[str]:
        return [str(name) for name in self.classes or self.targets or [self.target]]

    @property
    def title(self) -> str:
        activation = f" {self.activation}" if self.hidden else ""
        return f"A{activation} network of shape {self.architecture} with a {self.output} output"

    def __repr__(self) -> str:
        activation = f" {self.activation}" * (self.activation != "relu" and self.hidden > 0)
        return f"<Network {self.architecture}{activation}, {self.output} output>"

    def predict(self, x: ArrayLike, *, engine: str | None = None) -> Floats:
        """y for each row of x: D values for one output, else D×K. Any engine gives these bits."""
        y = evaluation.predict(self, self._inputs(x), engine)
        return y[:, 0] if y.shape[1] == 1 else y

    def forward(self, x: Floats) -> Floats:
        """`predict` for an x that is already checked, with no note on extrapolation."""
        y = evaluation.outputs(self, self._inputs(x))
        return y[:, 0] if y.shape[1] == 1 else y

    def classify(self, x: ArrayLike) -> np.ndarray:
        """The likeliest label for each row. For sigmoid outputs, each is 0 or 1."""
        if self.architecture.loss.squared:
            raise ValueError(f"a {self.output} output gives quantities, not classes; use predict")
        return self.labels_of(self.predict(x))

    def labels_of(self, y: Floats) -> np.ndarray:
        """The likeliest labels, given the probabilities that `predict` returned."""
        return np.array(self.classes)[y.argmax(axis=1)] if self.classes else (y > 0.5).astype(int)

    def gradient(self, x: ArrayLike) -> Floats:
        """∂y/∂x in the data's own units: D×I for one output, else D×K×I."""
        slopes = evaluation.input_gradients(self, self._inputs(x))
        return slopes[:, 0] if self.outputs == 1 else slopes

    def loss(self, x: ArrayLike, t: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean error, without a penalty: equation (5) or (6)."""
        x, t = self.samples(x, t)
        weight = as_weights(sample_weight, len(t), "sample_weight")
        return evaluation.mean_error(self, x, t, None if weight is None else with_mean_one(weight))

    def samples(self, x: ArrayLike, t: ArrayLike) -> Samples:
        """Checked inputs, and targets as D×K numbers. A DataFrame's columns go by their names."""
        t = in_output_order(t, self.output_names)
        x, t = as_samples(self._inputs(x), t, labels=bool(self.classes))
        t = target_matrix(t, self.output, self.classes)
        if t.shape[1] != self.outputs:
            raise ValueError(f"t has {t.shape[1]} columns, but the network {self.outputs} outputs")
        return Samples(x, t)

    def save(self, path: StrPath) -> None:
        """Write model.json. An older file at `path` stays whole if that fails."""
        content = model_file.network_content(self.architecture, self.theta, self.description())
        if (start := self.starting_theta) is not None:
            content["starting_weights"] = model_file.weights_content(self.architecture, start)
        model_file.write(path, content)

    def _inputs(self, x: ArrayLike) -> Floats:
        """Rows × inputs. Whether they are finite is checked later, while they are in the cache."""
        I = self.architecture.sizes[0]
        if frames.is_frame(x):
            x = frames.network_inputs(x, self.columns, self.table)
            if self.fills_gaps and self.scaling and (gaps := np.isnan(x)).any():
                rows = f"{gaps.any(axis=1).sum():,} of {len(x):,} rows"
                warn(f"training means stand in for gaps or unseen categories in {rows}")
                x = np.where(gaps, self.scaling.x_shift, x)
        x = as_floats(x, "x", finite=False)
        if x.ndim < 2 and I in (1, x.size):  # one input's values, or one sample
            x = x.reshape(-1, I)
        if x.ndim != 2 or x.shape[1] != I:
            raise ValueError(f"x has shape {x.shape}, but the network takes (rows, {I})")
        return x

    def _complete_description(self) -> None:
        I, K = self.inputs, self.outputs
        given = (each if isinstance(each, Column) else Column(str(each)) for each in self.columns)
        self.columns = tuple(given) or numbered_columns(I)
        self.target, self.targets = str(self.target), tuple(map(str, self.targets))
        if (named := len(input_names(self.columns))) != I:
            raise ValueError(f"the columns make {named} inputs, but the weights take {I}")
        if self.ranges is not None:
            self.ranges = as_floats(self.ranges, "ranges")
            if self.ranges.shape != (I, 2):
                raise ValueError(f"ranges has shape {self.ranges.shape}, not {(I, 2)}")
        if self.scaling and (len(self.scaling.x_scale), len(self.scaling.t_scale)) != (I, K):
            raise ValueError(f"the scaling is not for {I} inputs and {K} outputs")
        if self.output == "softmax":
            self.classes = checked_classes(range(K) if self.classes is None else self.classes)
            if K < 2 or not len(set(self.classes)) == len(self.classes) == K:
                raise ValueError(
                    "softmax needs two outputs or more, and a class of its own for each"
                )
        elif self.classes is not None:
            raise ValueError(f"only a softmax output has classes, and this one is {self.output}")
        elif K > 1:
            self.targets = self.targets or numbered_targets(K)
        if len(self.targets) != (K if K > 1 and not self.classes else 0):
            raise ValueError(
                f"`targets` names {len(self.targets)} outputs, which does not fit {self!r}"
            )


def _sizes_and_theta(
    layers: Iterable[tuple[ArrayLike, ArrayLike]],
) -> tuple[tuple[int, ...], Floats]:
    pairs = list(layers) if np.iterable(layers) else []
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ValueError("layers must be a list of pairs (w, b), with the output layer last")
    limits.require_at_most("hidden layers", len(pairs) - 1, limits.LAYERS)
    arrays: list[Layer] = []
    for l, pair in enumerate(pairs, start=1):
        w, b = as_floats(pair[0], f"w of layer {l}"), as_floats(pair[1], f"b of layer {l}")
        inputs = len(arrays[-1].b) if arrays else "inputs"
        fits = (
            w.ndim == 2 and w.size and b.shape == w.shape[:1] and inputs in ("inputs", w.shape[1])
        )
        if not fits:
            raise ValueError(
                f"layer {l} has w of shape {w.shape} and b of shape {b.shape}; "
                f"they must be (units, {inputs}) and (units,)"
            )
        arrays.append(Layer(w, b))
    sizes = arrays[0].w.shape[1], *(len(b) for _, b in arrays)
    return sizes, np.concatenate([part.ravel() for layer in arrays for part in layer])
