"""Plain descent as a NumPy user writes it, with `@`: the baseline of the study and the benchmarks.

The twin in engines/ keeps every sum in order, which costs time. This does not, so speed-ups over
it flatter nobody. It agrees with the engines to round-off, not in every bit.
"""

from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture, named_parts


def train(
    architecture: Architecture, theta: Floats, x: Floats, t: Floats, eta: float, batch_size: int,
    epochs: int,
) -> Floats:  # fmt: skip
    """θ after `epochs` passes over the samples in order, with λ = 0. t is D×K."""
    theta = theta.copy()
    batches = [(x[d : d + batch_size], t[d : d + batch_size]) for d in range(0, len(t), batch_size)]
    loop = _homework if architecture.is_homework else _any_network
    loop(architecture, theta, batches, eta, epochs)
    return theta


def _homework(
    architecture: Architecture, theta: Floats, batches: list, eta: float, epochs: int
) -> None:
    """This shape allows shortcuts, and the baseline should have them."""
    w1, b2, w2, b3 = named_parts(theta, architecture.inputs)
    batches = [(inputs, targets[:, 0]) for inputs, targets in batches]
    for _ in range(epochs):
        for inputs, targets in batches:
            h = inputs @ w1.T
            h += b2
            np.maximum(h, 0.0, out=h)
            o2 = h @ w2 + b3
            step = 2 * eta * (o2 - targets)  # η·δ
            if architecture.output == "relu":
                step *= o2 >= 0
            w2_step = step @ h
            # The gates as 0 or 1, in place. w2 factors out of the sums over the batch.
            gates = np.greater(h, 0.0, out=h)
            w1 -= (gates.T @ (inputs * step[:, None])) * w2[:, None]
            b2 -= (step @ gates) * w2
            w2 -= w2_step
            b3 -= step.sum()


def _any_network(
    architecture: Architecture, theta: Floats, batches: list, eta: float, epochs: int
) -> None:
    layers = architecture.split(theta)
    activation, slope = ACTIVATIONS.get(architecture.activation, architecture.functions[:2])
    output = OUTPUTS[architecture.output]
    for _ in range(epochs):
        for inputs, targets in batches:
            o, h = [inputs], [inputs]
            for l, (w, b) in enumerate(layers, start=1):
                o.append(h[-1] @ w.T + b)
                h.append(activation(o[l]) if l < len(layers) else output(o[l]))
            step = eta * architecture.loss.delta(o[-1], h[-1], targets)  # η·δ
            for l, (w, b) in reversed(list(enumerate(layers))):
                step_below = step @ w * slope(o[l], h[l]) if l else step
                w -= step.T @ h[l]
                b -= step.sum(axis=0)
                step = step_below


def _relu(u: Floats) -> Floats:
    return np.maximum(u, 0.0)


def _sigmoid(u: Floats) -> Floats:
    return 1 / (1 + np.exp(-u))


def _softmax(o: Floats) -> Floats:
    powers = np.exp(o - o.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


# NumPy's own functions, which are faster on arrays than the engines' exactly repeatable ones.
ACTIVATIONS: dict[str, Any] = {
    "relu": (_relu, lambda u, h: u >= 0),
    "tanh": (np.tanh, lambda u, h: 1 - h * h),
    "sigmoid": (_sigmoid, lambda u, h: h * (1 - h)),
    "silu": (lambda u: u * _sigmoid(u), lambda u, h: h + (1 - h) * _sigmoid(u)),
}
OUTPUTS: dict[str, Any] = {
    "linear": lambda o: o,
    "relu": _relu,
    "sigmoid": _sigmoid,
    "softmax": _softmax,
}
