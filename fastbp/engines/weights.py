"""θ, the one flat vector of all weights and biases, and its four named parts."""

from typing import Any, NamedTuple

import numpy as np

from fastbp.base.samples import Floats


class Weights(NamedTuple):
    """Views into θ, or into anything laid out like it, such as its gradient."""

    w1: Any  # N×I
    b2: Any  # N
    w2: Any  # N
    b3: Any  # one entry


def parameter_count(N: int, I: int) -> int:
    return N * (I + 2) + 1


def hidden_count(P: int, I: int) -> int:
    return (P - 1) // (I + 2)


def split(theta: Floats, I: int) -> Weights:
    """Name the parts of θ. Kernels compile this too."""
    N = hidden_count(len(theta), I)
    b2, w2, b3 = N * I, N * I + N, N * I + 2 * N
    return Weights(theta[:b2].reshape(N, I), theta[b2:w2], theta[w2:b3], theta[b3:])


def join(w1: Floats, b2: Floats, w2: Floats, b3: Floats | float) -> Floats:
    # Adding 0 turns -0 into 0. Then no weight can ever become -0, and so the zeros that the simd
    # engine adds for its unused lanes change no bit.
    return np.concatenate([w1.ravel(), b2, w2, np.ravel(b3)]) + 0.0
