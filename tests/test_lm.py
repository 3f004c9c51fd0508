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
from tests.family import ACTIVATIONS, samples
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


def test_the_model_and_its_bend_for_a_deep_network_with_two_outputs_and_weights():
    rng, sizes, D = np.random.default_rng(0), (2, 3, 2, 2), 700
    (x, t), weight = samples(rng, D, 2, 2, "linear"), rng.uniform(0, 2, D)
    theta, step = rng.normal(size=23), 0.1 * rng.normal(size=23)

    def y(theta):
        return reference.network_outputs(reference.as_layers(theta, sizes), "tanh", "linear", x)

    with Blockwise(2) as pool:
        objective = Objective(Architecture(sizes, "tanh"), Data(x, t, weight), Settings(), pool)
        (curvature, slope), bend = objective.quadratic(theta), objective.bend(theta, theta + step)
    jacobian = reference.slopes(y, theta)
    missed = y(theta + step) - y(theta) - np.tensordot(step, jacobian, 1)
    for got, factor in ((curvature, jacobian), (slope, y(theta) - t), (bend, missed)):
        expected = np.einsum("pdk,d,...dk->p...", jacobian, weight / D, factor)
        np.testing.assert_allclose(got, expected, atol=1e-8)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("layers", [(12,), (6, 6), (5, 5, 5)], ids=len)
def test_any_activation_and_depth_with_two_outputs(activation, layers):
    x = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    t = np.c_[x[:, 0] * x[:, 1], np.sin(2 * x[:, 0])]
    t /= t.std(axis=0)  # then the recorded loss is the very one that lm lowers
    run = fastbp.train(x, t, layers=layers, activation=activation, optimizer="lm", epochs=10)
    assert (np.diff(run.train_loss) <= 1e-15).all()
    assert run.train_loss[-1] < (0.1 if "relu" in activation else 1e-5) * t.var(axis=0).sum()


def test_tanh_units_get_every_product_right(fastbp_command):
    fastbp_command("run mul --activation tanh --optimizer lm --seed 41 --no-plots --out out")
    x, t = problems.multiplication_table()
    network = fastbp.load("out/model.json")
    assert network.hidden == 20 and len(t) == 39_601
    assert np.abs(network.predict(x) - t).max() < 0.1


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
