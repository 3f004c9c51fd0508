"""The shape of a network, and where each layer lies in θ, the one flat vector of all its weights.

θ holds layer after layer: the weights row by row, and then the biases.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.compiler import njit
from fastbp.engines.losses import LOSSES, Loss
from fastbp.engines.primitives import Array


class Layer(NamedTuple):
    w: Array  # units × inputs
    b: Array


class Weights(NamedTuple):
    """The homework's names for the parts of θ, or of anything laid out like it."""

    w1: Array  # N×I
    b2: Array  # N
    w2: Array  # N
    b3: Array  # one entry


class Functions(NamedTuple):
    """A network's entries from activations.py and losses.py."""

    activation: Callable[..., Any]
    slope: Callable[..., Any]
    output: Callable[..., Any]
    error: Callable[..., Any]
    delta: Callable[..., Any]


class Units(NamedTuple):
    """One sample's values, with a row for each layer. Every row is as long as the widest layer."""

    o: Array
    h: Array
    delta: Array


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]  # the inputs, each hidden layer's units, and the outputs
    activation: str = "relu"
    output: str = "linear"

    @property
    def inputs(self) -> int:
        return self.sizes[0]

    @property
    def layers(self) -> tuple[int, ...]:
        """The hidden layers' widths."""
        return self.sizes[1:-1]

    @property
    def outputs(self) -> int:
        return self.sizes[-1]

    @property
    def loss(self) -> Loss:
        return LOSSES[self.output]

    @property
    def functions(self) -> Functions:
        value, slope, _ = ACTIVATIONS[self.activation]
        return Functions(value, slope, self.loss.output, self.loss.error, self.loss.delta)

    @cached_property
    def is_homework(self) -> bool:
        """Whether loops.py states it: one hidden relu layer, one output and squared error."""
        one_of_each = len(self.layers) == self.outputs == 1
        return one_of_each and self.activation == "relu" and self.output in ("linear", "relu")

    @cached_property
    def parameter_count(self) -> int:
        return sum((inputs + 1) * units for inputs, units in itertools.pairwise(self.sizes))

    def split(self, theta: Array) -> list[Layer]:
        """The layers, as views into θ."""
        return [layer(theta, self.sizes, l) for l in range(1, len(self.sizes))]

    def new_units(self, dtype: Any = np.float64) -> Units:
        return Units(*np.zeros((3, len(self.sizes), max(self.sizes)), dtype))

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))


@njit
def layer(theta: Array, sizes: Array, l: int) -> Layer:
    """Layer l of θ, counted from 1."""
    start = 0
    for earlier in range(1, l):
        start += (sizes[earlier - 1] + 1) * sizes[earlier]
    biases = start + sizes[l] * sizes[l - 1]
    w = as_matrix(theta[start:biases], sizes[l], sizes[l - 1])
    return Layer(w, theta[biases : biases + sizes[l]])


@njit
def named_parts(theta: Array, I: int) -> Weights:
    """The θ of the homework's network with I inputs."""
    N = (len(theta) - 1) // (I + 2)
    b2, w2, b3 = N * I, N * I + N, N * I + 2 * N
    return Weights(as_matrix(theta[:b2], N, I), theta[b2:w2], theta[w2:b3], theta[b3:])


def as_matrix(values: Array, rows: int, columns: int) -> Array:
    """Compiled code has its own version of this, in compiler/lane_arrays.py."""
    return values.reshape(rows, columns)


def join(parts: Iterable[Array]) -> Floats:
    """θ from its weights and biases, in their order."""
    # Adding 0 turns −0 into 0. Then no weight can ever become −0, and so the zeros that the simd
    # engine adds for its unused lanes change no bit.
    return np.concatenate(list(parts), axis=None) + 0.0
