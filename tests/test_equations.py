"""Each engine against finite differences and steps worked by hand."""

import numpy as np
import pytest

import fastbp
from fastbp import engines
from tests import reference
from tests.helpers import homework_network

every_engine = pytest.mark.parametrize("engine", engines.NAMES)


def one_step(network, x, t, engine, **settings):
    settings |= {"epochs": 1, "scale": False, "shuffle": False}
    return fastbp.train(x, t, initial=network, engine=engine, **settings)


def random_case(output):
    rng = np.random.default_rng(3)
    theta, x, t = rng.normal(size=5 * 4 + 1), rng.normal(size=(11, 2)), rng.uniform(0, 2, 11)
    o2 = reference.outputs(theta, x, "linear")
    theta[-1] -= o2.mean()  # so the output gate is open for some samples and shut for others
    return theta, x, t, reference.summed_gradient(theta, x, t, 0.05, output)


def assert_same_gradient(got, expected):
    for mine, right in zip(reference.parts(got, 2), reference.parts(expected, 2), strict=True):
        assert np.abs(right).max() > 0.1
        np.testing.assert_allclose(mine, right, rtol=1e-6, atol=1e-6)


@every_engine
@pytest.mark.parametrize("output", ["linear", "relu"])
def test_gradients_match_finite_differences(engine, output):
    theta, x, t, expected = random_case(output)
    network = homework_network(theta, 2, output)
    run = one_step(network, x, t, engine, eta=1e-3, lam=0.05, batch_size="full")
    assert_same_gradient((theta - run.last.theta) / 1e-3, expected)
    assert run.train_loss[0] == pytest.approx(reference.loss(theta, x, t, 0.05, output), rel=1e-13)


@every_engine
@pytest.mark.parametrize("B", [1, 4])
def test_an_epoch_steps_after_each_batch_and_sums_a_short_last_one(engine, B):
    theta, x, t, _ = random_case("relu")
    run = one_step(
        homework_network(theta, 2, "relu"), x, t, engine, eta=0.01, lam=0.05, batch_size=B
    )
    for d in range(0, len(t), B):
        theta = theta - 0.01 * reference.summed_gradient(
            theta, x[d : d + B], t[d : d + B], 0.05, "relu"
        )
    np.testing.assert_allclose(run.last.theta, theta, atol=1e-7)


@every_engine
def test_a_step_worked_by_hand(engine):
    # o1 = (3.5, −1), h = (3.5, 0), o2 = 0.5 + 2·3.5 = 7.5, δ = 2(7.5 − 7) = 1, and 2λ = 0.5.
    network = fastbp.Network([[1, 1], [1, -1]], [0.5, 0], [2, -1], 0.5, "relu")
    last = one_step(network, [[1, 2]], [7], engine, eta=0.125, lam=0.25).last
    assert last.w1.tolist() == [[1 - 2.5 / 8, 1 - 4.5 / 8], [1 - 0.5 / 8, -1 + 0.5 / 8]]
    assert last.b2.tolist() == [0.5 - 2.25 / 8, 0]
    assert last.w2.tolist() == [2 - 4.5 / 8, -1 + 0.5 / 8]
    assert last.b3 == 0.5 - 1.25 / 8


@every_engine
@pytest.mark.parametrize("copies", [1, 5])
def test_the_slope_on_both_kinks_is_one(engine, copies):
    # o1 = 0 and o2 = 0, so δ = −2 passes the output gate and δ·w2 = −6 the hidden one.
    network = fastbp.Network([[2, -1]], [0], [3], 0, "relu")
    last = one_step(
        network, [[1, 2]] * copies, [1] * copies, engine, eta=1 / 64, batch_size="full"
    ).last
    assert (
        last.theta.tolist() == (network.theta + copies * np.array([6, 12, 6, 0, 2]) / 64).tolist()
    )
