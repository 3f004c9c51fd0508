"""Momentum, Adam and the cosine schedule, against other libraries' steps."""

import numpy as np
import pytest

import fastbp
from fastbp import engines
from tests import reference
from tests.helpers import homework_network, smooth_data

ETA, LAM, EPOCHS, B = 0.002, 0.01, 6, 8
X, T = smooth_data(20, 2)
START = np.random.default_rng(1).normal(0, 0.5, 3 * 4 + 1)
BATCHES = [(X[d : d + B], T[d : d + B]) for d in range(0, len(T), B)]


def batch_loss(theta, x, t):
    h = x @ theta[:6].reshape(3, 2).T + theta[6:9]
    return (((h * (h > 0)) @ theta[9:12] + theta[12] - t) ** 2).sum() + len(t) * LAM * theta @ theta


def by_pytorch(optimizer, schedule):
    torch = pytest.importorskip("torch")
    theta = torch.tensor(START, requires_grad=True)
    momentum = 0.9 * (optimizer == "momentum")
    stepper = (
        torch.optim.Adam([theta], ETA)
        if optimizer == "adam"
        else torch.optim.SGD([theta], ETA, momentum)
    )
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(stepper, EPOCHS)
    for _ in range(EPOCHS):
        for x, t in BATCHES:
            stepper.zero_grad()
            batch_loss(theta, torch.tensor(x), torch.tensor(t)).backward()
            stepper.step()
        if schedule == "cosine":
            cosine.step()
    return theta.detach().numpy()


def by_optax(optimizer, schedule):
    optax, jax = pytest.importorskip("optax"), pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)

    def eta(step):
        cosine = (1 + np.cos(np.pi * (int(step) // len(BATCHES)) / EPOCHS)) / 2
        return ETA * (cosine if schedule == "cosine" else 1)

    stepper = (
        optax.adam(eta) if optimizer == "adam" else optax.sgd(eta, 0.9 * (optimizer == "momentum"))
    )
    theta, state = START, stepper.init(START)
    for x, t in BATCHES * EPOCHS:
        step, state = stepper.update(jax.grad(batch_loss)(theta, x, t), state)
        theta = theta + step
    return np.asarray(theta)


def by_the_papers(optimizer, schedule):
    theta, mean, square = START, 0, 0
    for step, (x, t) in enumerate(BATCHES * EPOCHS):
        direction = g = reference.summed_gradient(theta, x, t, LAM, "linear")
        if optimizer == "momentum":
            direction = mean = 0.9 * mean + g
        if optimizer == "adam":
            mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g**2
            direction = (
                mean
                / (1 - 0.9 ** (step + 1))
                / (np.sqrt(square / (1 - 0.999 ** (step + 1))) + 1e-8)
            )
        cosine = (1 + np.cos(np.pi * (step // len(BATCHES)) / EPOCHS)) / 2
        theta = theta - ETA * (cosine if schedule == "cosine" else 1) * direction
    return theta


@pytest.mark.parametrize(
    ("judge", "tolerance"), [(by_pytorch, 1e-12), (by_optax, 1e-12), (by_the_papers, 1e-7)]
)
@pytest.mark.parametrize("schedule", ["constant", "cosine"])
@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
def test_steps(optimizer, schedule, judge, tolerance):
    expected = judge(optimizer, schedule)
    assert np.abs(expected - START).max() > 0.01
    for engine in engines.NAMES:
        run = fastbp.train(
            X, T, initial=homework_network(START, 2, "linear"), optimizer=optimizer,
            schedule=schedule, eta=ETA, lam=LAM, epochs=EPOCHS, batch_size=B, shuffle=False,
            scale=False, engine=engine,
        )  # fmt: skip
        np.testing.assert_allclose(run.last.theta, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("beta2", "decay"), [(0.95, 0.0), (0.999, 0.3), (0.5, 2.0)])
def test_adamw_takes_the_steps_of_optax(beta2, decay):
    optax, jax = pytest.importorskip("optax"), pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    rates = ETA * (1 + np.cos(np.pi * np.arange(EPOCHS).repeat(len(BATCHES)) / EPOCHS)) / 2
    stepper = optax.adamw(lambda step: rates[int(step)], b2=beta2, weight_decay=decay)
    theta, state = START, stepper.init(START)
    for x, t in BATCHES * EPOCHS:
        step, state = stepper.update(jax.grad(batch_loss)(theta, x, t), state, theta)
        theta = theta + step
    for engine in engines.NAMES:
        run = fastbp.train(
            X, T, initial=homework_network(START, 2), optimizer="adam", beta2=beta2, decay=decay,
            schedule="cosine", eta=ETA, lam=LAM, epochs=EPOCHS, batch_size=B, shuffle=False,
            scale=False, engine=engine,
        )  # fmt: skip
        np.testing.assert_allclose(run.last.theta, theta, rtol=0, atol=1e-12)
