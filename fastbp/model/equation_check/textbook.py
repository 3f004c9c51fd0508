"""The activations, outputs and optimizers as a textbook gives them, for `fastbp check` to judge by.

The NumPy twin cannot judge activations.py, losses.py and optimizers.py, because it runs them too.
In each formula, o, y and t have a row for each output.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Functions

Formulas = dict[str, Callable[..., Floats]]

ACTIVATIONS: Formulas = {
    "relu": lambda u: np.maximum(u, 0),
    "leaky_relu": lambda u: np.maximum(u, 0.01 * u),
    "tanh": np.tanh,
    "sigmoid": lambda u: 1 / (1 + np.exp(-u)),
    "silu": lambda u: u / (1 + np.exp(-u)),
}
SLOPES: Formulas = {"relu": lambda u, h: 1.0 * (u >= 0), "tanh": lambda u, h: 1 - h**2}
OUTPUTS: Formulas = {
    "linear": lambda o: o,
    "relu": ACTIVATIONS["relu"],
    "sigmoid": ACTIVATIONS["sigmoid"],
    "softmax": lambda o: np.exp(o) / np.exp(o).sum(axis=0),
}
ERRORS: Formulas = {
    "linear": lambda y, t: (y - t) ** 2,
    "relu": lambda y, t: (y - t) ** 2,
    "sigmoid": lambda y, t: -t * np.log(y) - (1 - t) * np.log(1 - y),
    "softmax": lambda y, t: -t * np.log(y),
}
DELTAS: Formulas = {
    "linear": lambda o, y, t: 2 * (y - t),
    "relu": lambda o, y, t: 2 * (y - t) * (o >= 0),
    "softmax": lambda o, y, t: y - t,
}


def functions(activation: str, output: str) -> Functions:
    """In the form that layers.py and the twin take."""

    def write_output(o: Floats, y: Floats, K: int) -> None:
        y[:K] = OUTPUTS[output](o[:K])

    def write_errors(o: Floats, t: Floats, errors: Floats, K: int) -> None:
        errors[:K] = ERRORS[output](OUTPUTS[output](o[:K]), t[:K])

    value, slope = ACTIVATIONS[activation], SLOPES[activation]
    return Functions(value, slope, write_output, write_errors, DELTAS[output])


def directions(
    optimizer: str, theta: Floats, gradients: Floats, beta2: float, decay: float
) -> Iterator[Floats]:
    """What equation (7) takes in place of each of the gradients, step after step."""
    velocity = mean = square = np.zeros_like(theta)
    for step, gradient in enumerate(gradients, start=1):
        velocity = 0.9 * velocity + gradient
        mean, square = 0.9 * mean + 0.1 * gradient, beta2 * square + (1 - beta2) * gradient**2
        adam = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - beta2**step)) + 1e-8)
        yield {"gd": gradient, "momentum": velocity, "adam": adam + decay * theta}[optimizer]
