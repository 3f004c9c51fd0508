"""The homework's second problem: products of two integers."""

import numpy as np
from numpy.typing import NDArray

from fastbp.base import checks, limits, randomness
from fastbp.base.samples import Samples
from fastbp.training.defaults import Preset, When
from fastbp.training.settings import checked
from fastbp.workflows.problems.problem import Goal, Problem

LARGEST_M = 10_000_000
EXAMPLE_SHARE = 0.01  # of each set are products by 0, as many by 1, and as many of negatives


def preset(D: int = 1000) -> Preset:
    """Each way of training gets about the same time, which is a few seconds."""

    def epochs(most: int) -> int:
        """That many for up to 1,000 samples, and fewer for more."""
        return min(max(most * 1000 // D, 200), most)

    homework = {"activation": ("relu",), "depth": (1,)}  # eight of these train as fast as one
    return (
        When(optimizer=("gd", "momentum", "adam")).use(epochs=epochs(2000), starts=2),
        When(optimizer=("gd",), **homework).use(epochs=epochs(24_000), starts=8),
        When(optimizer=("momentum",), **homework).use(epochs=epochs(6000), starts=8),
        # Adam's square root is slow after every sample, and its steps settle only if η falls.
        When(optimizer=("adam",)).use(batch_size=40, schedule="cosine", epochs=epochs(5000)),
        When(optimizer=("adam",), **homework).use(epochs=epochs(16_000), starts=8),
        When(optimizer=("lm",)).use(epochs=100),
        When(optimizer=("lm",), **homework).use(epochs=400),
    )


def multiplication(
    M: int = 100, D: int = 1000, V: int = 200, G: int = 4000, seed: int = 0
) -> Problem:
    """Products of integers in (−M, M), in sets of D, V and G pairs that share no pair."""
    M, D, V, G = (
        checks.whole_number(name, n) for name, n in {"M": M, "D": D, "V": V, "G": G}.items()
    )
    limits.require_at_most("factors (M)", M, LARGEST_M)
    limits.require_at_most("pairs (D + V + G)", D + V + G, limits.ROWS)
    limits.require_memory("drawing the pairs", 120 * (D + V + G))
    if M < 3 or min(D, V, G) < 3:
        raise ValueError(
            "M, D, V and G must each be at least 3, so that every set can hold a product by 0, "
            "one by 1 and one of negative factors"
        )
    if D + V + G > (count := (2 * M - 1) ** 2):
        raise ValueError(
            f"D + V + G is {D + V + G:,}, but M = {M} gives only {count:,} pairs; "
            "raise M, or ask for smaller sets"
        )
    bits = randomness.stream(randomness.Purpose.PROBLEM, checked("seed", seed))
    training, validation, test = (_products(pairs, M) for pairs in _draw_sets(bits, M, [D, V, G]))
    return Problem("mul", training, validation, test, Goal.WHOLE_NUMBERS, preset(D))


def multiplication_table(M: int = 100) -> Samples:
    """Every pair of integers in (−M, M)."""
    return _products(np.arange((2 * M - 1) ** 2), M)


def _products(pairs: NDArray[np.int64], M: int) -> Samples:
    """Pair number p is row p // (2M − 1) and column p % (2M − 1) of the multiplication table."""
    x = np.stack(np.divmod(pairs, 2 * M - 1), axis=1) - (M - 1.0)
    return Samples(x, x[:, 0] * x[:, 1] + 0.0)


def _draw_sets(bits: np.random.PCG64, M: int, sizes: list[int]) -> list[NDArray[np.int64]]:
    side, zero = 2 * M - 1, M - 1  # `zero` is the row and the column of the factor 0
    examples = [max(1, min(int(EXAMPLE_SHARE * size), (M - 1) // 3)) for size in sizes]
    count = sum(examples)
    # The examples' other factors all differ, and no pair is a product both by 0 and by 1.
    others = randomness.distinct(bits, count, side - 1)
    flipped = randomness.uniform(bits, count) < 0.5
    others_but_zero = others + (others >= zero)
    others_but_one = others + (others >= zero + 1)
    by_zero = np.where(flipped, others_but_one * side + zero, zero * side + others_but_one)
    by_one = np.where(
        flipped, others_but_zero * side + zero + 1, (zero + 1) * side + others_but_zero
    )
    row, column = np.divmod(randomness.distinct(bits, count, zero * zero), zero)
    required = np.stack([by_zero, by_one, row * side + column], axis=1)

    drawn = randomness.distinct(bits, sum(sizes), side * side)
    rest = drawn[~np.isin(drawn, required)]
    sets = []
    for size, own in zip(sizes, np.split(required, np.cumsum(examples)[:-1]), strict=True):
        taken, rest = np.split(rest, [size - own.size])
        sets.append(np.concatenate([own.ravel(), taken])[randomness.permutation(bits, size)])
    return sets
