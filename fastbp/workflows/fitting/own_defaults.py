"""The defaults for a network of one's own on a table, and a table's three sets for `study`."""

import math

from fastbp.base import limits, randomness
from fastbp.base.samples import Samples
from fastbp.model.columns import numbered_columns
from fastbp.training.defaults import Preset, When
from fastbp.training.settings import Axis, checked
from fastbp.workflows.problems.problem import Goal, Problem

HELD_OUT_SHARE = 0.15  # of a table's rows, for validation and again for generalization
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
    defaults = preset(*samples.x.shape)
    return Problem(name, samples, validation, test, Goal.CLOSE_FIT, defaults, columns)


def _split_off(samples: Samples, count: float, seed: int, purpose: str) -> tuple[Samples, Samples]:
    kept, held_out = randomness.held_out_rows(len(samples.t), count, seed, purpose)
    return samples.take(kept), samples.take(held_out)
