"""The hidden layers' activations. To add one, add an entry to ACTIVATIONS, such as

"softsign": Activation(lambda u: u / (1.0 + abs(u)), lambda u, h: (1.0 - abs(h)) ** 2),
"""

from collections.abc import Callable
from typing import NamedTuple

from fastbp.engines.compiler import njit_lambdas
from fastbp.engines.elementary import sigmoid, tanh
from fastbp.engines.primitives import Number, if_negative

LEAK = 0.01


class Activation(NamedTuple):
    value: Callable[[Number], Number]  # h = f(u)                                       (14)
    slope: Callable[[Number, Number], Number]  # f′(u), given both u and h              (18)
    # Starting weights are this much larger, to make up for what the activation takes from a
    # signal. It then keeps its size through any number of layers.
    gain: float = 1.0


ACTIVATIONS = {
    "relu": Activation(
        value=lambda u: if_negative(u, 0.0, u),
        slope=lambda u, h: if_negative(u, 0.0, 1.0),
        gain=1.4,
    ),
    "leaky_relu": Activation(
        value=lambda u: if_negative(u, LEAK * u, u),
        slope=lambda u, h: if_negative(u, LEAK, 1.0),
        gain=1.4,
    ),
    "tanh": Activation(
        value=lambda u: tanh(u),
        slope=lambda u, h: 1.0 - h * h,
    ),
    "sigmoid": Activation(
        value=lambda u: sigmoid(u),
        slope=lambda u, h: h * (1.0 - h),
        gain=4.0,
    ),
    "silu": Activation(
        value=lambda u: u * sigmoid(u),
        slope=lambda u, h: sigmoid(u) + h * (1.0 - sigmoid(u)),
        gain=1.6,
    ),
}
njit_lambdas(ACTIVATIONS)
