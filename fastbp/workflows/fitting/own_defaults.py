"""The defaults for a network of one's own on a table."""

import math

from fastbp.base import limits
from fastbp.training.defaults import Preset, When
from fastbp.training.settings import Axis

DESCENT = ("gd", "momentum", "adam")
DEEP = tuple(range(2, limits.LAYERS + 1))
BATCH_SIZE = 32
STEPS, LARGE_TABLE = 30_000, 2_000  # past that many rows, steps grow as the root of the rows
LONG_RUN = 800_000  # steps × inputs
FEWEST_EPOCHS, MOST_EPOCHS_PER_ROW = 5, 20


def preset(D: int = 1000, I: int = 10) -> Preset:
    steps = STEPS * math.sqrt(max(1, D / LARGE_TABLE))
    epochs = min(round(steps / math.ceil(D / BATCH_SIZE)), MOST_EPOCHS_PER_ROW * D)
    shorter = {"epochs": max(epochs // 3, FEWEST_EPOCHS), "starts": 1}
    return (
        When().use(optimizer="adam", hidden=50),
        When(optimizer=DESCENT).use(
            batch_size=BATCH_SIZE,
            schedule="cosine",
            epochs=max(epochs, FEWEST_EPOCHS),
            starts=4,
            # Under a falling η, early losses say little about late ones. Only long runs drop any.
            drop=steps * I > LONG_RUN,
        ),
        When(optimizer=("lm",)).use(starts=2, epochs=40),
        # The mean of deeper networks would hold mostly zeros, between one's units and another's.
        When(optimizer=DESCENT, output=("linear",), depth=(1,)).use(average=16),
        When(optimizer=("lm",), output=("linear",), depth=(1,)).use(average=2),
        When(optimizer=DESCENT, activation=("relu",), depth=(1,)).use(spread=0.02),
        # Deep networks and those for classes have many times the weights, so they search less.
        When(optimizer=DESCENT, depth=DEEP).use(**shorter),
        When(optimizer=DESCENT, output=("softmax", "sigmoid")).use(**shorter),
        When(scale=(True,)).use(lam=Axis((1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2))),
        When(scale=(True,), optimizer=("adam",)).use(eta=Axis((0.003, 0.01, 0.03))),
    )
