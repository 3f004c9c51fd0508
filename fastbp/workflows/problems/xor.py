"""The homework's first problem: the four binary pairs, as all three sets."""

import numpy as np

from fastbp.base.samples import Samples
from fastbp.training.defaults import Preset, When
from fastbp.training.settings import Axis
from fastbp.workflows.problems.problem import Goal, Problem

# Most starts fail, so many are needed; and none is dropped, so that all can be counted.
PRESET: Preset = (
    When().use(hidden=2, scale=False, starts=128, drop=False, lam=Axis((0.0, 1e-4))),
    When(activation=("relu",)).use(output="relu"),
    # With no relu that could die, a large share of the starts succeeds.
    When(activation=("tanh", "sigmoid"), output=("linear", "sigmoid", "softmax")).use(starts=32),
    # Cross-entropy falls for ever, so a search would go on to an η at which few starts succeed.
    When(output=("sigmoid", "softmax"), optimizer=("gd",)).use(eta=[0.1, 0.3, 1.0]),
    When(optimizer=("lm",)).use(starts=16, epochs=20),
)


def xor() -> Problem:
    samples = Samples(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0]))
    return Problem("xor", samples, samples, samples, Goal.EXACT_SOLUTION, PRESET)
