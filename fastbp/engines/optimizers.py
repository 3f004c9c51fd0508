"""Momentum and Adam. Each replaces the gradient with the direction that equation (7) then takes.

They are written once for all engines: an entry of the gradient may be a float, several floats in
a vector register or, for the NumPy twin, a whole array.
"""

from typing import NamedTuple

from fastbp.engines.compiler import njit
from fastbp.engines.job import Job
from fastbp.engines.primitives import Array, Number, sqrt

MOMENTS = {"gd": 0, "momentum": 1, "adam": 2}  # how many running means each keeps for a weight
MOMENTUM = 0.9
BETA1, EPSILON = 0.9, 1e-8


class Factors(NamedTuple):
    """What Adam needs for one step, besides each weight's own values."""

    unbias_mean: float
    unbias_square: float
    beta2: float
    decay: float


@njit
def apply_optimizer(job: Job, theta: Array, gradient: Array) -> None:
    if len(job.moments):
        factors = count_step(job)
        for p in range(len(gradient)):
            gradient[p] = direction(theta[p], gradient[p], job.moments, p, factors)


@njit
def count_step(job: Job) -> Factors:
    """Brings 1 − β1ˢ and 1 − β2ˢ up to the next step s.

    They are recurrences, because Numba and NumPy round a power differently.
    """
    correction, beta2 = job.bias_correction, job.slice.beta2
    correction[0] = BETA1 * correction[0] + (1 - BETA1)
    correction[1] = beta2 * correction[1] + (1 - beta2)
    return Factors(1 / float(correction[0]), 1 / float(correction[1]), beta2, job.slice.decay)


@njit
def direction(weight: Number, gradient: Number, moments: Array, p: int, factors: Factors) -> Number:
    """For weight p. The number of moments tells which optimizer it is."""
    if len(moments) == 1:
        moments[0, p] = velocity = MOMENTUM * moments[0, p] + gradient
        return velocity
    unbias_mean, unbias_square, beta2, decay = factors
    moments[0, p] = mean = BETA1 * moments[0, p] + (1 - BETA1) * gradient
    moments[1, p] = square = beta2 * moments[1, p] + (1 - beta2) * (gradient * gradient)
    return unbias_mean * mean / (sqrt(unbias_square * square) + EPSILON) + decay * weight
