"""The homework's two problems, and the three sets of a user's table."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base import checks, limits, randomness
from fastbp.base.samples import Samples
from fastbp.model.columns import Column, numbered_columns
from fastbp.training.defaults import Preset
from fastbp.training.settings import checked
from fastbp.workflows import presets

HELD_OUT_SHARE = 0.15  # of a table's rows, for validation and again for generalization
LARGEST_M = 10_000_000
EXAMPLE_SHARE = 0.01  # of each set are products by 0, as many by 1, and as many of negatives


class Goal(Enum):
    """What counts as success, and so what is measured and told of a result."""

    EXACT_SOLUTION = "a loss of next to 0"
    WHOLE_NUMBERS = "outputs that round to their targets"
    CLOSE_FIT = "a smaller error than simpler models have"


@dataclass(frozen=True)
class Problem:
    name: str
    training: Samples
    validation: Samples
    test: Samples  # the generalization set: nothing is chosen on it
    goal: Goal
    preset: Preset
    columns: tuple[Column, ...] = numbered_columns(2)
    target: str = "t"
    table: dict[str, Any] = field(default_factory=dict)  # how the table was written, for the model
    notes: list[str] = field(default_factory=list)  # what was read, and what was left out


def xor() -> Problem:
    samples = Samples(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0]))
    return Problem("xor", samples, samples, samples, Goal.EXACT_SOLUTION, presets.XOR)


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
    return Problem("mul", training, validation, test, Goal.WHOLE_NUMBERS, presets.multiplication(D))


def table(
    name: str, samples: Samples, validation: Samples | None = None, test: Samples | None = None,
    seed: int = 0,
) -> Problem:  # fmt: skip
    """The sets that are not given are split off `samples`."""
    seed, held_out = checked("seed", seed), HELD_OUT_SHARE * len(samples.t)
    if test is None:
        samples, test = _split_off(samples, held_out, seed, "generalization")
    if validation is None:
        samples, validation = _split_off(samples, held_out, seed, "validation")
    columns = numbered_columns(samples.x.shape[1])
    preset = presets.table(*samples.x.shape)
    return Problem(name, samples, validation, test, Goal.CLOSE_FIT, preset, columns)


def multiplication_table(M: int = 100) -> Samples:
    """Every pair of integers in (−M, M)."""
    return _products(np.arange((2 * M - 1) ** 2), M)


def _split_off(samples: Samples, count: float, seed: int, purpose: str) -> tuple[Samples, Samples]:
    kept, held_out = randomness.held_out_rows(len(samples.t), count, seed, purpose)
    return samples.take(kept), samples.take(held_out)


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
