"""Training on rows that come one at a time, so that the first says nothing of the others' size."""

import numpy as np
import pytest

import fastbp

pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


@pytest.mark.parametrize(
    ("targets", "scale"),
    [([5, 7, 5, 2], True), ([1000, 1000.0001, 1000], True), ([0, 3, 0, 1], False)],
)
def test_a_later_row_is_not_taken_for_divergence(targets, scale):
    x = np.random.default_rng(0).normal(size=(len(targets), 1, 2))
    settings = {"layers": (8, 8), "optimizer": "adam", "eta": 0.005, "engine": "numpy"}
    run = fastbp.train(x[0], targets[:1], epochs=1, scale=scale, **settings)
    for d in range(1, len(targets)):
        run = fastbp.train(x[d], targets[d : d + 1], resume=run, epochs=d + 1)
    assert run.status == "finished"
