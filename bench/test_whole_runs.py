"""What a user waits for: whole processes, default settings and the estimator."""

import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
import pytest

import fastbp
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
FIRST_RUNS = """
import time, numpy as np, fastbp
x = np.random.default_rng(0).normal(size=(200, 7))
for what, shape in {
    "The first deep run": {"layers": (64, 64)},
    "Then another architecture": {"layers": (19, 45, 8), "optimizer": "adam"},
    "Then a third": {"layers": (100, 3), "batch_size": 5},
    "Then another activation": {"layers": (30, 30), "activation": "tanh"},
}.items():
    began = time.perf_counter()
    fastbp.train(x, x[:, 0], epochs=1, **{"batch_size": 32} | shape)
    print(f"{what} takes {time.perf_counter() - began:.2f} s.")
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


def test_compiling(benchmark, remark, tmp_path):
    """From an empty cache, in one process. Each network is trained for a single small epoch."""
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command, options = [sys.executable, "-c", FIRST_RUNS], {"env": cold, "text": True}
    remark(benchmark.pedantic(subprocess.check_output, (command,), options).strip())


@pytest.mark.parametrize("contender", ["whole call", "each further epoch"])
@pytest.mark.parametrize("layers", [(20,), (256,), (64, 64)], ids=str)
def test_one_epoch(race, layers, contender):
    """The whole call also checks and scales the data, and records two losses."""
    x = np.random.default_rng(0).normal(size=(200_000, 32))
    t, job = np.sin(x[:, 0]), "-".join(map(str, (32, *layers, 1)))
    epochs = 1 if contender == "whole call" else 20

    def train():
        return fastbp.train(x, t, layers=layers, batch_size=256, epochs=epochs, record_every=epochs)

    train()
    race("One epoch of 200,000 rows (ms)", job, contender, train, 1e3 / epochs, rounds=2)


def test_setting_up_a_search(race):
    problem = problems.multiplication()
    settings = {"epochs": 1, "eta": 0.004, "lam": 0.0, "starts": 256}

    def search():
        return fastbp.search(*problem.training, problem.validation, **settings)

    assert len(search().runs) == 256
    race("A search of one epoch (ms)", "256 networks on mul", "fastbp", search)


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
