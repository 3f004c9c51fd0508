"""Momentum and Adam. Each replaces the gradient with the direction that equation (7) then takes.

They are written once for all engines: an entry of the gradient may be a float, several floats in
a vector register or, for the NumPy twin, a whole array.
"""

from fastbp.engines.compiler import njit
from fastbp.engines.job import Job
from fastbp.engines.primitives import Array, Number, sqrt

MOMENTS = {"gd": 0, "momentum": 1, "adam": 2}  # how many running means each keeps for a weight
MOMENTUM = 0.9
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


@njit
def apply_optimizer(job: Job, gradient: Array) -> None:
    if len(job.moments):
        unbias = count_step(job.bias_correction)
        for p in range(len(gradient)):
            gradient[p] = direction(gradient[p], job.moments, p, unbias)


@njit
def count_step(bias_correction: Array) -> tuple[float, float]:
    """Brings 1 − β1ˢ and 1 − β2ˢ up to the next step s, and returns their inverses.

    They are recurrences, because Numba and NumPy round a power differently.
    """
    bias_correction[0] = BETA1 * bias_correction[0] + (1 - BETA1)
    bias_correction[1] = BETA2 * bias_correction[1] + (1 - BETA2)
    return 1 / float(bias_correction[0]), 1 / float(bias_correction[1])


@njit
def direction(gradient: Number, moments: Array, p: int, unbias: tuple[float, float]) -> Number:
    """For weight p. The number of moments tells which optimizer it is."""
    if len(moments) == 1:
        moments[0, p] = velocity = MOMENTUM * moments[0, p] + gradient
        return velocity
    moments[0, p] = mean = BETA1 * moments[0, p] + (1 - BETA1) * gradient
    moments[1, p] = square = BETA2 * moments[1, p] + (1 - BETA2) * (gradient * gradient)
    return unbias[0] * mean / (sqrt(unbias[1] * square) + EPSILON)
