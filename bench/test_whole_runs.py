"""What a user waits for: whole processes, default settings and the estimator."""

import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
import pytest

import fastbp
from fastbp.model.scaling import Scaling
from fastbp.workflows import problems

SKLEARN_XOR = """
import matplotlib.pyplot as plt
from sklearn.neural_network import MLPRegressor
x, t = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
model = MLPRegressor(hidden_layer_sizes=(2,), max_iter=1000, random_state=0).fit(x, t)
print(model.predict(x))
plt.semilogy(model.loss_curve_)
plt.savefig("loss.png")
"""


@pytest.mark.parametrize("contender", ["fastbp", "sklearn"])
@pytest.mark.parametrize("cache", ["compiled", "first run"])
def test_xor_process(race, tmp_path, cache, contender):
    if contender == "sklearn":
        pytest.importorskip("sklearn")
    command = ["-m", "fastbp", "run", "xor"] if contender == "fastbp" else ["-c", SKLEARN_XOR]

    def run():
        cold = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=tmp_path)} if cache == "first run" else {}
        options = {"cwd": tmp_path, "env": os.environ | cold, "capture_output": True, "check": True}
        return subprocess.run([sys.executable, *command], **options)

    done = race(
        "XOR, whole process (s)", cache, contender, run, 1, 2 if cache == "first run" else 7
    )
    assert list(tmp_path.rglob("loss.png"))
    assert contender == "sklearn" or b"Solved" in done.stdout


@pytest.mark.parametrize("contender", ["bare", "defaults"])
def test_cost_of_the_defaults(race, contender):
    """One heat of `run mul`, with and without shuffling, scaling and recording."""
    problem, epochs = problems.multiplication(), 1500
    sets, settings = (problem.training, problem.validation), {}
    if contender == "bare":
        sets = map(Scaling.measure(problem.training, "linear").standardize, sets)
        settings = {"shuffle": False, "scale": False, "record_every": epochs}
    training, validation = sets
    settings |= {"epochs": epochs, "eta": [0.002, 0.004, 0.008], "lam": [0, 1e-6]}
    title = "Shuffling, scaling and recording (ms)"
    found = race(title, "mul", contender, lambda: fastbp.search(*training, validation, **settings))
    assert found.best.best.validation_loss < 0.01 * found.best.validation_loss[0]


@pytest.mark.parametrize("contender", ["fastbp", "sklearn"])
@pytest.mark.parametrize(("D", "I", "B"), [(300, 6, 32), (5000, 12, 32), (5000, 12, 200)])
def test_estimator(race, D, I, B, contender):
    """One network of 50 units, Adam, 100 epochs."""
    networks = pytest.importorskip("sklearn.neural_network")
    from fastbp.estimator import BackpropRegressor

    x = np.random.default_rng(0).normal(size=(D, I))
    t = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    model = BackpropRegressor(
        50, eta=0.003, lam=0, epochs=100, batch_size=B, starts=1, schedule="constant"
    )
    if contender == "sklearn":
        model = networks.MLPRegressor(
            hidden_layer_sizes=(50,), learning_rate_init=0.003, alpha=0, max_iter=100,
            batch_size=B, n_iter_no_change=100, random_state=0,
        )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        assert model.fit(x, t).score(x, t) > 0.9
        race(
            "Estimator (ms)",
            f"{I}-50-1, {D} rows, batch {B}",
            contender,
            lambda: model.fit(x, t),
            rounds=3,
        )
