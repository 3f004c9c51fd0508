"""Levenberg-Marquardt."""

import tracemalloc

import numpy as np
import pytest

import fastbp
from fastbp.base.blockwise import Blockwise
from fastbp.engines.architecture import Architecture
from fastbp.engines.protocol import Data
from fastbp.training.methods import lm
from fastbp.training.methods.lm.objective import Objective
from fastbp.training.settings import Settings
from fastbp.workflows import problems
from tests import reference
from tests.helpers import bits, smooth_data


@pytest.mark.parametrize("output", ["linear", "relu"])
def test_the_quadratic_model_matches_finite_differences(output):
    (x, t), theta = smooth_data(2500, 2), np.random.default_rng(2).normal(size=13)
    theta[-1] -= reference.outputs(theta, x, "linear").mean()
    with Blockwise(2) as pool:
        objective = Objective(
            Architecture((2, 3, 1), "relu", output), Data(x, t[:, None]), Settings(lam=0.1), pool
        )
        curvature, slope = objective.quadratic(theta)
        assert objective.loss(theta) == pytest.approx(reference.loss(theta, x, t, 0.1, output))
    rises = [
        reference.outputs(theta + s, x, output) - reference.outputs(theta - s, x, output)
        for s in 1e-7 * np.eye(13)
    ]
    jacobian = np.array(rises) / 2e-7
    np.testing.assert_allclose(
        curvature, jacobian @ jacobian.T / 2500 + 0.1 * np.eye(13), atol=1e-6
    )
    np.testing.assert_allclose(
        slope, reference.summed_gradient(theta, x, t, 0.1, output) / 5000, atol=1e-6
    )


def test_recycling_brings_multiplication_near_the_hand_built_network(monkeypatch):
    problem, table = problems.multiplication(seed=7), problems.multiplication_table()

    def median_error():
        runs = [
            fastbp.train(*problem.training, optimizer="lm", epochs=120, seed=n) for n in range(3)
        ]
        assert all((np.diff(run.train_loss) <= 0).all() for run in runs)
        return (
            np.median([reference.loss(run.network.theta, *table, 0, "linear") for run in runs])
            ** 0.5
        )

    assert median_error() < 40
    monkeypatch.setattr(lm, "recycle", lambda _, theta, *__: theta)
    assert median_error() > 55


def test_it_repeats_with_any_number_of_threads_and_out_of_a_search():
    data, settings = smooth_data(3000, 5), {"optimizer": "lm", "epochs": 5, "lam": 1e-5}
    one, two = (fastbp.train(*data, data, threads=n, start=1, **settings) for n in (1, 2))
    assert bits(one) == bits(two) == bits(fastbp.search(*data, data, **settings).runs[1])


def test_the_jacobian_is_never_held_whole():
    x, t = smooth_data(100_000, 2)
    fastbp.train(x[:9], t[:9], optimizer="lm", epochs=1)
    tracemalloc.start()
    fastbp.train(x, t, optimizer="lm", epochs=1, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * 100_000 * 81 * 8
