"""The hidden layers' activations: each one's value h = f(u), and its slope f′(u).

A slope is given both u and h, since some follow more cheaply from h. To add an activation, write
its two functions and enter it in ACTIVATIONS.
"""

from collections.abc import Callable
from typing import NamedTuple

from fastbp.engines import elementary
from fastbp.engines.compiler import njit
from fastbp.engines.primitives import Number, if_negative

LEAK = 0.01


@njit
def relu(u: Number) -> Number:
    return if_negative(u, 0.0, u)


@njit
def relu_slope(u: Number, h: Number) -> Number:
    return if_negative(u, 0.0, 1.0)


@njit
def leaky_relu(u: Number) -> Number:
    return if_negative(u, LEAK * u, u)


@njit
def leaky_relu_slope(u: Number, h: Number) -> Number:
    return if_negative(u, LEAK, 1.0)


@njit
def tanh(u: Number) -> Number:
    return elementary.tanh(u)


@njit
def tanh_slope(u: Number, h: Number) -> Number:
    return 1.0 - h * h


@njit
def sigmoid(u: Number) -> Number:
    return elementary.sigmoid(u)


@njit
def sigmoid_slope(u: Number, h: Number) -> Number:
    return h * (1.0 - h)


@njit
def silu(u: Number) -> Number:
    return u * elementary.sigmoid(u)


@njit
def silu_slope(u: Number, h: Number) -> Number:
    s = elementary.sigmoid(u)
    return s + h * (1.0 - s)


class Activation(NamedTuple):
    value: Callable[[Number], Number]
    slope: Callable[[Number, Number], Number]
    # Starting weights are this much larger, to make up for what the activation takes from a
    # signal. It then keeps its size through any number of layers.
    gain: float = 1.0


ACTIVATIONS = {
    "relu": Activation(relu, relu_slope, gain=1.4),
    "leaky_relu": Activation(leaky_relu, leaky_relu_slope, gain=1.4),
    "tanh": Activation(tanh, tanh_slope),
    "sigmoid": Activation(sigmoid, sigmoid_slope, gain=4.0),
    "silu": Activation(silu, silu_slope, gain=1.6),
}
