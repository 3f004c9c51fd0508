"""The equations in NumPy: the twin of loops.py, written apart from it and equal in every bit.

`@`, `einsum` and `np.sum` all add in an order of their own, and floating-point addition is not
associative. So every sum here goes through `ordered_sum`, or runs over the few inputs in turn.

Arrays over a batch are B×N: a row for each sample d, a column for each hidden unit j.
"""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.weights import Weights


def ordered_sum(terms: Floats, axis: int = 0) -> Floats:
    """((a + b) + c) + … along an axis. NumPy may reorder additions, but never subtractions."""
    return 0.0 - np.subtract.reduce(terms, axis=axis, initial=0.0)


def add_in_order(total: Floats, terms: Floats) -> Floats:
    """((total + terms[0]) + terms[1]) + …, overwriting `terms`."""
    terms[0] += total
    return ordered_sum(terms) if len(terms) > 1 else terms[0]


def forward(net: Weights, x: Floats, relu_output: bool) -> tuple[Floats, Floats, Floats, Floats]:
    """Equations (1) and (2): o1, h, o2 and y for each row of x."""
    o1 = x[:, :1] * net.w1[:, 0]
    for i in range(1, x.shape[1]):
        o1 += x[:, i, None] * net.w1[:, i]
    o1 += net.b2
    h = np.maximum(o1, 0.0)
    o2 = add_in_order(net.b3, np.multiply(h.T, net.w2[:, None], order="C"))
    return o1, h, o2, np.maximum(o2, 0.0) if relu_output else o2


def output_delta(o2: Floats, y: Floats, t: Floats, relu_output: bool) -> Floats:
    delta = 2 * (y - t)
    return np.where(o2 < 0, 0.0, delta) if relu_output else delta


def backward(net: Weights, grad: Weights, x: Floats, o1: Floats, h: Floats, delta: Floats) -> None:
    """Equations (8) to (12): add every row's δ terms to `grad`."""
    delta_j = np.where(o1 < 0, 0.0, delta[:, None] * net.w2)
    grad.w2[:] = add_in_order(grad.w2, delta[:, None] * h)  # (8)
    grad.b3[:] = add_in_order(grad.b3, delta[:, None].copy())  # (9)
    grad.w1.T[:] = add_in_order(grad.w1.T, x[:, :, None] * delta_j[:, None, :])  # (10), (11)
    grad.b2[:] = add_in_order(grad.b2, delta_j)  # (12)


def penalty_gradient(theta: Floats, lam: float, B: int) -> Floats:
    """The 2λθ of (8) to (12), once for each of a batch's B samples."""
    return B * 2 * lam * theta


def descend(theta: Floats, gradient: Floats, eta: float) -> Floats:
    """Equation (7)."""
    return theta - eta * gradient


def squared_errors(y: Floats, t: Floats) -> float:
    """The sum in (3), (5) and (6)."""
    return float(ordered_sum(np.square(y - t)))


def penalties(thetas: Floats, lams: Floats) -> Floats:
    """The second term of (4), for each row of `thetas`."""
    return lams * ordered_sum(np.square(thetas), axis=1)
