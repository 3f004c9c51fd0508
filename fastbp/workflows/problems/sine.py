"""A few noisy samples of one period of a sine, and a network large enough to overfit them."""

import numpy as np

from fastbp.base.samples import Samples
from fastbp.tables.columns import Column
from fastbp.training.defaults import Preset, When
from fastbp.workflows.problems import noisy
from fastbp.workflows.problems.problem import Goal, Problem

USUAL_D = 20
SAMPLES_SEEN = 200_000


def sine(
    noise: float = 0.25, D: int = USUAL_D, V: int = 200, G: int = 2000, seed: int = 0
) -> Problem:
    """t = sin x for x in (−π, π), plus Gaussian noise of that deviation."""
    training, validation, test = noisy.three_sets(_draw, noise, {"D": D, "V": V, "G": G}, seed)
    return Problem("sine", training, validation, test, Goal.CLOSE_FIT, preset(D), (Column("x"),))


def preset(D: int = USUAL_D) -> Preset:
    return (
        When().use(layers=(16, 16), activation="tanh", optimizer="adam", batch_size=20),
        When().use(epochs=noisy.epochs_for(SAMPLES_SEEN, D, USUAL_D)),
        When().use(starts=1, drop=False, lam=0.0),  # with no penalty, the overfitting is in sight
        When(optimizer=("adam",)).use(eta=0.01),
        When(optimizer=("lm",)).use(epochs=20),
    )


def _draw(bits: np.random.PCG64, count: int, noise: float) -> Samples:
    x = np.pi * (2 * noisy.evenly(bits, count) - 1)
    return Samples(x[:, None], np.sin(x) + noise * noisy.normal(bits, count))
