"""What the problems with noisy samples share: their three sets, and how long they train."""

import math
from collections.abc import Callable

import numpy as np

from fastbp.base import checks, limits, randomness
from fastbp.base.samples import Floats, Samples
from fastbp.training.settings import checked

# Sines and logarithms may differ in their last bit between processors. Rounding hides that.
DECIMALS = 6

Draw = Callable[[np.random.PCG64, int, float], Samples]  # from random bits, a count and the noise


def three_sets(draw: Draw, noise: float, sizes: dict[str, int], seed: int) -> list[Samples]:
    """Each set has random bits of its own, so one set's size does not change the others."""
    noise, seed = checks.number_from_zero("noise", noise), checked("seed", seed)
    counts = [checks.whole_number(name, size, least=2) for name, size in sizes.items()]
    limits.require_at_most("samples (D + V + G)", sum(counts), limits.ROWS)
    limits.require_memory("drawing the samples", 120 * sum(counts))
    checks.require(noise <= 1000, "noise", noise, "at most 1000")
    sets = []
    for number, count in enumerate(counts):
        x, t = draw(randomness.stream(randomness.Purpose.PROBLEM, seed, number), count, noise)
        sets.append(Samples(x.round(DECIMALS), t.round(DECIMALS)))
    return sets


def evenly(bits: np.random.PCG64, count: int) -> Floats:
    """One random number in each of `count` equal parts of [0, 1), so that no gap is large."""
    return (randomness.permutation(bits, count) + randomness.uniform(bits, count)) / count


def normal(bits: np.random.PCG64, count: int) -> Floats:
    """Gaussian numbers of mean 0 and deviation 1, by the method of Box and Muller."""
    radius = np.sqrt(-2 * np.log1p(-randomness.uniform(bits, count)))
    return radius * np.cos(2 * np.pi * randomness.uniform(bits, count))


def epochs_for(samples: int, D: int, usual_D: int) -> int:
    """Enough to see that many samples. Sets smaller than the usual one get no more than it does."""
    return max(5, math.ceil(samples / max(D, usual_D)))
