"""Momentum and Adam. Each replaces the gradient with the direction that equation (7) then takes.

They are written once for all engines: an entry of `gradient` may be a float, a wide number or,
for the NumPy twin, a whole vector.
"""

from typing import NamedTuple

import numpy as np

from fastbp.engines.protocol import Array

MOMENTS = {"gd": 0, "momentum": 1, "adam": 2}  # how many running values each keeps for a weight
MOMENTUM = 0.9
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Memory(NamedTuple):
    moments: Array  # one row for each running value
    warmth: Array  # 1 − β1ˢ and 1 − β2ˢ after s steps


def steer(gradient: Array, memory: Memory) -> None:
    if len(memory.moments) == 1:
        momentum(gradient, memory.moments)
    elif len(memory.moments) == 2:
        adam(gradient, memory.moments, memory.warmth)


def momentum(gradient: Array, moments: Array) -> None:
    for p in range(len(gradient)):
        velocity = MOMENTUM * moments[0, p] + gradient[p]
        moments[0, p] = gradient[p] = velocity


def adam(gradient: Array, moments: Array, warmth: Array) -> None:
    # Recurrences, because Numba and NumPy round a power differently.
    warmth[0] = BETA1 * warmth[0] + (1 - BETA1)
    warmth[1] = BETA2 * warmth[1] + (1 - BETA2)
    unbias_mean, unbias_square = 1 / warmth[0], 1 / warmth[1]
    for p in range(len(gradient)):
        g = gradient[p]
        mean = BETA1 * moments[0, p] + (1 - BETA1) * g
        square = BETA2 * moments[1, p] + (1 - BETA2) * (g * g)
        moments[0, p] = mean
        moments[1, p] = square
        gradient[p] = unbias_mean * mean / (np.sqrt(unbias_square * square) + EPSILON)
