"""Levenberg-Marquardt against scikit-learn's L-BFGS: the time to reach one validation error.

Both get 20 units, the same standardized samples and the same choice of λ on the validation set.
The goal is 5% above the worse of their two final validation errors, so that both can reach it.
Each is timed for the fewest steps that do. The generalization set only reports where they stopped.
Errors are RMSEs, as shares of the target's deviation.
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
TITLE = "Time to the same validation error, median over seeds (ms)"
STEPS = sorted({round(2 ** (n / 2)) for n in range(25)})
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
    scaling = Scaling.measure(raw[0].x, raw[0].t)
    return [Samples(scaling.inputs(x), scaling.targets(t)) for x, t in raw]


def lbfgs(name, lam, seed, steps=5000):
    model = networks.MLPRegressor(
        hidden_layer_sizes=(N,), solver="lbfgs", alpha=lam * D, max_iter=steps, max_fun=50_000,
        tol=1e-8, random_state=seed,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        return model.fit(*sets(name)[0])


def lm(name, lam, seed, steps=100):
    settings = {"hidden": N, "lam": lam, "seed": seed, "epochs": steps, "scale": False}
    return fastbp.train(*sets(name)[0], optimizer="lm", **settings).network


FITS = {"fastbp": lm, "sklearn": lbfgs}


def error(model, samples):
    return np.sqrt(np.mean((model.predict(samples.x) - samples.t) ** 2))


@functools.cache
def final(name, fit):
    """The λ that is best on validation, and the median final validation error with it."""
    validation = sets(name)[1]
    lam = min(LAMS, key=lambda lam: sum(error(fit(name, lam, s), validation) for s in (100, 101)))
    return lam, statistics.median(error(fit(name, lam, seed), validation) for seed in SEEDS)


@pytest.mark.parametrize("contender", FITS)
@pytest.mark.parametrize("name", ["mul", *FUNCTIONS])
def test_time_to_error(race, remark, name, contender):
    (_, validation, test), fit = sets(name), FITS[contender]
    goal, (lam, lowest) = 1.05 * max(final(name, f)[1] for f in FITS.values()), final(name, fit)

    def shortest_run(seed):
        runs = (functools.partial(fit, name, lam, seed, steps) for steps in STEPS)
        most = fit.__defaults__[0]
        reaching = (
            run for run in runs if run.args[-1] <= most and error(run(), validation) <= goal
        )
        return next(reaching, None)

    runs = sorted(map(shortest_run, SEEDS), key=lambda run: seconds(run) if run else np.inf)
    median = runs[len(runs) // 2]
    assert median, "most seeds never reached the goal"
    stopped = error(race(TITLE, name, contender, median, rounds=3), test)
    remark(
        f"{name}, {contender}: goal {goal:.3g}, generalization error there {stopped:.3g}, "
        f"final validation error {lowest:.3g} (λ = {lam})"
    )
