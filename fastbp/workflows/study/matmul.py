"""Plain descent as a NumPy user writes it, with `@`: the baseline of the study and the benchmarks.

The twin in engines/ keeps every sum in order, which costs time. This does not, so speed-ups over
it flatter nobody. It agrees with the engines to round-off, not in every bit.
"""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.weights import split


def train(
    theta: Floats, x: Floats, t: Floats, eta: float, batch_size: int, epochs: int,
    relu_output: bool = False,
) -> Floats:  # fmt: skip
    """θ after `epochs` passes over the samples in order, with λ = 0."""
    theta = theta.copy()
    w1, b2, w2, b3 = split(theta, x.shape[1])
    batches = [(x[d : d + batch_size], t[d : d + batch_size]) for d in range(0, len(t), batch_size)]
    for _ in range(epochs):
        for inputs, targets in batches:
            h = inputs @ w1.T
            h += b2
            np.maximum(h, 0.0, out=h)
            o2 = h @ w2 + b3
            step = 2 * eta * (o2 - targets)  # η·δ
            if relu_output:
                step *= o2 >= 0
            w2_step = step @ h
            # The gates as 0 or 1, in place. w2 factors out of the sums over the batch.
            gates = np.greater(h, 0.0, out=h)
            w1 -= (gates.T @ (inputs * step[:, None])) * w2[:, None]
            b2 -= (step @ gates) * w2
            w2 -= w2_step
            b3 -= step.sum()
    return theta
