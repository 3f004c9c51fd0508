"""Identical bits, across engines, lanes, threads, slices and processors."""

import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbp
from fastbp import engines
from fastbp.training import losses, slices
from fastbp.training.methods import descent
from tests import reference
from tests.helpers import bits, homework_network, python, smooth_data


def assert_all_alike(D, I, **settings):
    """Three engines with one network, and the third of four networks in lanes."""
    training, validation = smooth_data(D, I), smooth_data(5, I, seed=1)
    runs = [
        fastbp.train(*training, validation, engine=name, start=2, **settings)
        for name in engines.NAMES
    ]
    runs.append(fastbp.search(*training, validation, starts=4, threads=1, **settings).runs[2])
    assert runs[0].train_loss[-1] != runs[0].train_loss[0] or runs[0].status == "dead"
    for run in runs[1:]:
        assert bits(run) == bits(runs[0])


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize("output", ["linear", "relu"])
@pytest.mark.parametrize(
    ("D", "I", "N", "B"),
    [
        (1, 1, 1, 1), (1, 2, 3, "full"), (4, 2, 2, 1), (4, 2, 2, "full"), (300, 1, 1, "full"),
        (300, 2, 20, 1), (300, 2, 20, 40), (300, 2, 1, 299), (37, 7, 8, 1), (37, 7, 9, 5),
        (130, 33, 70, 129), (23, 7, 33, 2),
    ],
)  # fmt: skip
def test_whole_runs(D, I, N, B, output):
    assert_all_alike(
        D, I, hidden=N, batch_size=B, output=output, eta=1e-4, lam=1e-3, epochs=12, scale=D > 1
    )


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@given(
    D=st.integers(2, 70), I=st.sampled_from([2, 5, 6, 11]), hidden=st.integers(1, 40),
    batch_size=st.integers(1, 80), optimizer=st.sampled_from(["gd", "momentum", "adam"]),
    schedule=st.sampled_from(["constant", "cosine"]), output=st.sampled_from(["linear", "relu"]),
    lam=st.sampled_from([0, 1e-3]), shuffle=st.booleans(), scale=st.booleans(),
    seed=st.integers(0, 99),
)  # fmt: skip
def test_any_shape_and_optimizer(D, I, **settings):
    assert_all_alike(D, I, eta=2e-4, epochs=5, **settings)


def test_flushing_and_blocks_of_losses(monkeypatch):
    monkeypatch.setattr(descent, "FLUSH_SAMPLES", 1000)
    monkeypatch.setitem(descent.VANISHED, "float64", 0.01)
    monkeypatch.setattr(losses, "BLOCK_TERMS", 1)
    assert_all_alike(300, 2, eta=0.003, lam=0.01, epochs=20, batch_size=10, optimizer="adam")


@pytest.mark.parametrize("optimizer", ["gd", "adam"])
def test_lane_position_and_thread_count(optimizer):
    data = smooth_data(50, 2)
    settings = {"eta": [0.001, 0.004, 0.01], "lam": [0, 0.01], "epochs": 70, "optimizer": optimizer}
    one, two = (fastbp.search(*data, data, starts=3, threads=n, **settings) for n in (1, 2))
    assert len({run.last.b3 for run in one.runs}) == 18
    for run, twin in zip(one.runs, two.runs, strict=True):
        assert bits(run) == bits(twin) == bits(fastbp.train(*data, data, **run.settings))


@pytest.mark.parametrize("optimizer", ["gd", "adam", "lm"])
@pytest.mark.parametrize("short", [{"SLICE_SECONDS": 0}, {"SNAPSHOT_FLOATS": 200}])
def test_slice_length(monkeypatch, optimizer, short):
    data = smooth_data(41, 2)
    settings = {
        "epochs": 150,
        "optimizer": optimizer,
        "schedule": "cosine",
        "hidden": 5,
        "patience": 90,
    }
    whole = fastbp.train(*data, data, **settings)
    monkeypatch.setattr(descent, "FIRST_SLICE_TERMS", 0)
    for name, value in short.items():
        monkeypatch.setattr(slices, name, value)
    assert bits(fastbp.train(*data, data, **settings)) == bits(whole)


@pytest.mark.parametrize("rows", [0, 1, 31, 33, 200_001])
@pytest.mark.parametrize("output", ["linear", "relu"])
def test_predictions(rows, output):
    rng = np.random.default_rng(0)
    network, x = (
        homework_network(rng.normal(size=46), 3, output),
        rng.normal(size=(rows, 3)),
    )
    assert len({network.predict(x, engine=name).tobytes() for name in (*engines.NAMES, None)}) == 1
    np.testing.assert_allclose(
        network.predict(x), reference.outputs(network.theta, x, output), atol=1e-12
    )


DIGEST = """
import hashlib, fastbp, numpy as np
x = np.arange(58.0).reshape(29, 2) % 7
t = x[:, 0] ** 2
runs = [fastbp.train(x, t, epochs=9), fastbp.train(x, t, epochs=9, batch_size=9, optimizer="adam")]
runs += fastbp.search(x, t, epochs=9, eta=0.01, lam=0.001, starts=3, threads=1).runs
results = b"".join(run.last.theta.tobytes() + run.train_loss.tobytes() for run in runs)
print(hashlib.sha256(results).hexdigest())
"""


@pytest.mark.parametrize("processor", ["haswell", "generic", "no compiler"])
def test_other_processors(processor):
    env = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    if processor == "no compiler":
        env = {"NUMBA_DISABLE_JIT": "1"}
    elif processor == "haswell" and platform.machine() != "x86_64":
        pytest.skip("this is not an x86 processor")
    assert python("-c", DIGEST, env=env).stdout == python("-c", DIGEST).stdout
