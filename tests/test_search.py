"""`search`: estimation, dropping, averaging, and the homework's two problems."""

import numpy as np
import pytest

import fastbp
from fastbp.workflows import problems
from fastbp.workflows.solving import solve
from tests import reference
from tests.helpers import bits, smooth_data

X, T = smooth_data(120, 2)
VALIDATION = smooth_data(60, 2, seed=1)


def test_given_lists_are_all_trained_to_the_end_and_the_best_is_picked():
    found = fastbp.search(
        X, T, VALIDATION, hidden=[3, 9], eta=[0.001, 0.01], lam=[0, 0.1], starts=3, epochs=40
    )
    assert len({(*run.settings.cell, run.settings.start) for run in found.runs}) == 24
    assert {(run.status, run.epochs[-1]) for run in found.runs} == {("finished", 40)}
    errors = [reference.loss(run.network.theta, *VALIDATION, 0, "linear") for run in found.runs]
    assert found.best is found.runs[np.argmin(errors)]


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
def test_every_run_repeats_alone_even_a_dropped_one(schedule):
    found = fastbp.search(X, T, epochs=1500, schedule=schedule, starts=3, hidden=6)
    assert {"dropped", "finished"} <= {run.status for run in found.runs}
    assert len(found.training.t) + len(found.validation.t) == 120
    assert not set(found.training.t) & set(found.validation.t)
    for run in found.runs:
        if run.status != "diverged":
            assert bits(fastbp.train(*found.training, found.validation, **run.settings)) == bits(
                run
            )


def test_the_engine_does_not_change_what_is_dropped():
    simd, loops = (
        fastbp.search(X, T, epochs=200, starts=2, engine=name) for name in ("simd", "loops")
    )
    assert [bits(run) for run in simd.runs] == [bits(run) for run in loops.runs]


def test_a_diverging_network_disturbs_no_other():
    settings = {"lam": 0, "starts": 2, "epochs": 30, "scale": False}
    found = fastbp.search(X, T, VALIDATION, eta=[0.003, 50], **settings)
    alone = fastbp.search(X, T, VALIDATION, eta=0.003, **settings)
    assert [run.status for run in found.runs] == ["finished"] * 2 + ["diverged"] * 2
    assert [bits(run) for run in found.runs[:2]] == [bits(run) for run in alone.runs]
    assert np.isfinite(found.runs[2].last.theta).all()
    with pytest.raises(fastbp.TrainingError, match="eta = 50;"):
        fastbp.search(X, T, VALIDATION, eta=[90, 50], **settings)


@pytest.mark.parametrize("batch_size", [1, 32, "full"])
@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize(("unit", "scale"), [(1e-9, True), (1, False), (30, False)])
def test_estimation_needs_no_user(optimizer, batch_size, unit, scale):
    validation = unit * VALIDATION[0], unit * VALIDATION[1]
    settings = {"optimizer": optimizer, "batch_size": batch_size, "scale": scale, "starts": 2}
    found = fastbp.search(unit * X, unit * T, validation, **settings)
    sweep = fastbp.search(
        unit * X, unit * T, validation, eta=np.logspace(-9, 0, 19), lam=0, **settings
    )
    loss, variance = found.best.network.loss(*validation), validation[1].var()
    assert loss < min(2 * sweep.best.network.loss(*validation) + 0.02 * variance, 0.5 * variance)
    etas = [run.settings.eta for run in found.runs]
    assert min(etas) < found.best.settings.eta < max(etas)


def test_it_looks_past_the_largest_lam_when_the_data_is_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(440, 30))
    t = x[:, 0] + rng.normal(size=440)
    found = fastbp.search(x[:40], t[:40], (x[40:], t[40:]), epochs=300, drop=False, starts=2)
    assert 1e-4 < found.best.settings.lam < max(run.settings.lam for run in found.runs)


def test_the_average_is_one_network_with_the_mean_output(tmp_path):
    found = fastbp.search(X, T, VALIDATION, hidden=5, average=3, epochs=100)
    best = sorted(found.runs, key=lambda run: run.validation_loss.min())[:3]
    found.best.network.save(tmp_path / "model.json")
    network = fastbp.load(tmp_path / "model.json")
    assert network.w1.shape == (15, 2)
    np.testing.assert_allclose(
        network.predict(X), np.mean([run.network.predict(X) for run in best], axis=0)
    )
    assert network.losses["validation"] == pytest.approx(
        reference.loss(network.theta, *VALIDATION, 0, "linear")
    )


def test_too_few_rows_to_split():
    with pytest.warns(fastbp.FastbpWarning, match="too few rows"):
        found = fastbp.search(X[:5], T[:5], epochs=5)
    assert np.array_equal(found.validation.t, T[:5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"eta": []}, "empty list"),
        ({"eta": [0.1, -1]}, "eta must be"),
        ({"starts": 0}, "starts must be"),
        ({"starts": 10**12}, "too many networks"),
        ({"average": 2, "output": "relu"}, "linear output"),
        ({"average": 9, "eta": 0.1, "lam": 0}, "only 8 networks"),
        ({"executor": "cluster"}, "Executor"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastbp.search(X, T, **arguments)


@pytest.mark.parametrize("seed", range(1000, 1010))
def test_xor_is_solved(seed):
    xor = problems.xor()
    network = solve(xor, seed=seed).best.network
    assert (network.hidden, network.output) == (2, "relu")
    assert reference.loss(network.theta, *xor.test, 0, "relu") <= 1e-6


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize(
    ("M", "sizes"),
    [(100, (1000, 200, 4000)), (3, (19, 3, 3)), (10**6, (3, 50, 7)), (10, (300, 31, 30))],
)
def test_the_multiplication_sets(M, sizes, seed):
    problem = problems.multiplication(M, *sizes, seed=seed)
    sets = problem.training, problem.validation, problem.test
    assert len({tuple(pair) for x, _ in sets for pair in x.tolist()}) == sum(sizes)
    for (x, t), size in zip(sets, sizes, strict=True):
        assert len(t) == size
        assert np.abs(x).max() < M
        assert t.tolist() == [int(a) * int(b) for a, b in x]
        assert (x == 0).any() and (x == 1).any() and (x < 0).any()
