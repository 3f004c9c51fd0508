"""Every random choice. Only PCG64's raw bits are used: NumPy keeps those stable across versions."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fastbp.base.errors import warn
from fastbp.base.samples import Floats

Mask = NDArray[np.bool_]
FEWEST_ROWS_TO_SPLIT = 10


class Purpose(IntEnum):
    """Each use of a seed draws from a stream of its own."""

    WEIGHTS = 1
    ORDER = 2
    SPLIT = 3
    PROBLEM = 4
    RECYCLING = 5


def stream(purpose: Purpose, seed: int, *keys: int) -> np.random.PCG64:
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(purpose, *keys)))


def uniform(bits: np.random.PCG64, count: int) -> Floats:
    """Numbers in [0, 1)."""
    return (bits.random_raw(count) >> np.uint64(11)) * 2.0**-53


def centred(bits: np.random.PCG64, count: int) -> Floats:
    """Uniform numbers of mean 0 and deviation 1."""
    return (uniform(bits, count) - 0.5) * 12**0.5


def integers(bits: np.random.PCG64, count: int, among: int) -> NDArray[np.intp]:
    return (bits.random_raw(count) % np.uint64(among)).astype(np.intp)


def permutation(bits: np.random.PCG64, count: int) -> NDArray[np.intp]:
    return np.argsort(bits.random_raw(count), kind="stable")


def distinct(bits: np.random.PCG64, count: int, among: int) -> NDArray[np.intp]:
    """`count` different whole numbers below `among`, in memory that does not depend on `among`."""
    if 2 * count > among:
        return permutation(bits, among)[:count]
    drawn = np.empty(0, np.intp)
    while len(drawn) < count:
        drawn = np.concatenate([drawn, integers(bits, count, among)])
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    return drawn[:count]


def held_out_rows(D: int, count: float, seed: int) -> tuple[Mask, Mask]:
    """Which of D rows stay for training, and which random `count` of them are held out."""
    if D < FEWEST_ROWS_TO_SPLIT:
        warn(
            f"too few rows to split ({D}), so the validation loss is measured on the training rows"
        )
        return np.ones(D, bool), np.ones(D, bool)
    held_out = np.zeros(D, bool)
    held_out[distinct(stream(Purpose.SPLIT, seed, D), max(1, round(count)), D)] = True
    return ~held_out, held_out
