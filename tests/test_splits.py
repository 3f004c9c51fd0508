"""No row that a loss is measured on, or a choice made by, is also trained on."""

import numpy as np
import pytest

import fastbp
from fastbp.base.samples import Samples
from fastbp.workflows import problems


def numbered(D):
    return Samples(np.arange(D)[:, None] + 0.0, -np.arange(D) + 0.0)


def assert_partition(D, *sets):
    assert sorted(np.concatenate([x[:, 0] for x, _ in sets])) == list(range(D))
    assert all((t == -x[:, 0]).all() and len(t) for x, t in sets)


@pytest.mark.parametrize("D", [20, 101, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_a_tables_three_sets(D, seed):
    problem = problems.table("table", numbered(D), seed=seed)
    assert_partition(D, problem.training, problem.validation, problem.test)
    assert len(problem.test.t) == len(problem.validation.t) == round(0.15 * D)


@pytest.mark.parametrize("D", [10, 57])
def test_the_validation_set_that_a_search_splits_off_keeps_its_weights(D):
    weights = 1.0 + np.arange(D)
    found = fastbp.search(*numbered(D), sample_weight=weights, epochs=1, eta=1e-3, lam=0, starts=1)
    assert_partition(D, found.training, found.validation)
    x, t = found.validation
    expected = np.average((found.best.network.predict(x) - t) ** 2, weights=1 + x[:, 0])
    assert found.best.best.validation_loss == pytest.approx(expected)
