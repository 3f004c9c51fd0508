"""The kinds of output, each with its loss. o, y and t are one sample's K numbers.

    output(o, y, K)         fills in y                                                  (15)
    error(o, t, errors, K)  fills in each output's share of the sample's error          (16)
    delta(o[k], y[k], t[k]) the slope of that error against o[k]                        (17)
    slope(o, y, k, m)       ∂y[k]/∂o[m], for `Network.gradient` and for lm

Cross-entropy is worked out from o and not from y, so it stays finite however large o is.
"""

from collections.abc import Callable
from typing import NamedTuple

from fastbp.engines.compiler import njit
from fastbp.engines.elementary import exp, log, sigmoid
from fastbp.engines.primitives import Array, Number, at_least, if_negative


@njit
def linear_output(o: Array, y: Array, K: int) -> None:
    for k in range(K):
        y[k] = o[k]


@njit
def linear_error(o: Array, t: Array, errors: Array, K: int) -> None:
    for k in range(K):
        errors[k] = (o[k] - t[k]) * (o[k] - t[k])


@njit
def linear_delta(o: Number, y: Number, t: Number) -> Number:
    return 2.0 * (y - t)


@njit
def linear_slope(o: Array, y: Array, k: int, m: int) -> float:
    return 1.0 if k == m else 0.0


@njit
def relu_output(o: Array, y: Array, K: int) -> None:
    for k in range(K):
        y[k] = if_negative(o[k], 0.0, o[k])


@njit
def relu_error(o: Array, t: Array, errors: Array, K: int) -> None:
    for k in range(K):
        y = if_negative(o[k], 0.0, o[k])
        errors[k] = (y - t[k]) * (y - t[k])


@njit
def relu_delta(o: Number, y: Number, t: Number) -> Number:
    return if_negative(o, 0.0, 2.0 * (y - t))


@njit
def relu_slope(o: Array, y: Array, k: int, m: int) -> float:
    return 1.0 if k == m and o[k] >= 0 else 0.0


@njit
def sigmoid_output(o: Array, y: Array, K: int) -> None:
    for k in range(K):
        y[k] = sigmoid(o[k])


@njit
def sigmoid_error(o: Array, t: Array, errors: Array, K: int) -> None:
    """−t·ln y − (1 − t)·ln(1 − y)"""
    for k in range(K):
        errors[k] = if_negative(o[k], -t[k], 1.0 - t[k]) * o[k] + log(1.0 + exp(-abs(o[k])))


@njit
def cross_entropy_delta(o: Number, y: Number, t: Number) -> Number:
    """The same for the sigmoid and the softmax."""
    return y - t


@njit
def sigmoid_slope(o: Array, y: Array, k: int, m: int) -> float:
    return y[k] * sigmoid(-o[k]) if k == m else 0.0


@njit
def shifted_powers(o: Array, powers: Array, K: int) -> tuple[Number, Number]:
    """Fills in exp(o[k] − largest), which cannot overflow. Returns largest, and their sum."""
    largest = o[0]
    for k in range(1, K):
        largest = at_least(largest, o[k])
    total = 0.0
    for k in range(K):
        powers[k] = exp(o[k] - largest)
        total = total + powers[k]
    return largest, total


@njit
def softmax_output(o: Array, y: Array, K: int) -> None:
    _, total = shifted_powers(o, y, K)
    for k in range(K):
        y[k] = y[k] / total


@njit
def softmax_error(o: Array, t: Array, errors: Array, K: int) -> None:
    """−t·ln y, where t is 1 for the true class and 0 for the others."""
    largest, total = shifted_powers(o, errors, K)
    log_total = log(total)
    for k in range(K):
        errors[k] = t[k] * (largest - o[k] + log_total)


@njit
def softmax_slope(o: Array, y: Array, k: int, m: int) -> float:
    return y[k] * ((1.0 if k == m else 0.0) - y[m])


class Loss(NamedTuple):
    output: Callable[[Array, Array, int], None]
    error: Callable[[Array, Array, Array, int], None]
    delta: Callable[[Number, Number, Number], Number]
    slope: Callable[[Array, Array, int, int], float]
    squared: bool  # whether the error is (y − t)², or else cross-entropy


LOSSES = {
    "linear": Loss(linear_output, linear_error, linear_delta, linear_slope, squared=True),
    "relu": Loss(relu_output, relu_error, relu_delta, relu_slope, squared=True),
    "sigmoid": Loss(sigmoid_output, sigmoid_error, cross_entropy_delta, sigmoid_slope, False),
    "softmax": Loss(softmax_output, softmax_error, cross_entropy_delta, softmax_slope, False),
}
