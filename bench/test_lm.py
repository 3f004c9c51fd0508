"""Levenberg-Marquardt against scikit-learn's L-BFGS: the time to reach its final error.

Both get 20 units, the same standardized samples and the same choice of λ on the validation set.
Errors are RMSEs on the generalization set, as shares of the target's deviation.
"""

import functools
import statistics
import warnings

import numpy as np
import pytest

import fastbp
from bench.peers import seconds
from fastbp.base.samples import Samples
from fastbp.model.scaling import Scaling
from fastbp.workflows import problems

networks = pytest.importorskip("sklearn.neural_network")

SEEDS, LAMS, D, N = range(5), (0.0, 1e-6, 1e-4, 1e-3, 1e-2), 1000, 20
TITLE = "Time to L-BFGS's final error, median over seeds (ms)"
FUNCTIONS = {  # inputs, the function on [−1, 1], and the noise on its targets
    "damped wave": (1, lambda x: np.sin(7 * x[0]) * np.exp(-x[0]), 0),
    "bump": (3, lambda x: np.exp(-2 * (x**2).sum(axis=0)), 0),
    "noisy mixture": (
        8,
        lambda x: np.sin(2 * x[0] * x[1]) + x[2] ** 2 + 0.3 * x[3:].sum(axis=0),
        0.1,
    ),
}


@functools.cache
def sets(name):
    if name == "mul":
        problem = problems.multiplication()
        raw = problem.training, problem.validation, problem.test
    else:
        (I, function, noise), rng = FUNCTIONS[name], np.random.default_rng(0)
        inputs = (rng.uniform(-1, 1, (rows, I)) for rows in (D, 200, 4000))
        raw = [Samples(x, function(x.T) + noise * rng.normal(size=len(x))) for x in inputs]
    return list(map(Scaling.measure(raw[0], "linear").standardize, raw))


def lbfgs(name, lam, seed):
    model = networks.MLPRegressor(
        hidden_layer_sizes=(N,), solver="lbfgs", alpha=lam * D, max_iter=5000, max_fun=50_000,
        tol=1e-8, random_state=seed,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        return model.fit(*sets(name)[0])


def lm(name, lam, seed, epochs=100):
    training, validation, _ = sets(name)
    settings = {"hidden": N, "lam": lam, "seed": seed, "epochs": epochs, "scale": False}
    return fastbp.train(*training, validation, optimizer="lm", **settings).network


def error(model, samples):
    return np.sqrt(np.mean((model.predict(samples.x) - samples.t) ** 2))


@functools.cache
def final(name, fit):
    """The λ that is best on validation, and the median final error with it."""
    _, validation, test = sets(name)
    lam = min(LAMS, key=lambda lam: sum(error(fit(name, lam, s), validation) for s in (100, 101)))
    return lam, statistics.median(error(fit(name, lam, seed), test) for seed in SEEDS)


@pytest.mark.parametrize("contender", ["fastbp", "sklearn"])
@pytest.mark.parametrize("name", ["mul", *FUNCTIONS])
def test_time_to_error(race, remark, name, contender):
    their_lam, goal = final(name, lbfgs)
    if contender == "sklearn":
        fits = [functools.partial(lbfgs, name, their_lam, seed) for seed in SEEDS]
    else:
        lam, ours = final(name, lm)
        remark(
            f"Final error on {name}: lm {ours:.4g} (λ = {lam}), L-BFGS {goal:.4g} (λ = {their_lam})"
        )
        fits = [_shortest_run(name, lam, seed, goal) for seed in SEEDS]
    median = sorted(fits, key=lambda fit: seconds(fit) if fit else np.inf)[len(fits) // 2]
    assert median, "most seeds never reached the goal"
    race(TITLE, name, contender, median, rounds=3)


def _shortest_run(name, lam, seed, goal):
    for epochs in (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64, 100):
        if error(lm(name, lam, seed, epochs), sets(name)[2]) <= goal:
            return functools.partial(lm, name, lam, seed, epochs)
    return None
