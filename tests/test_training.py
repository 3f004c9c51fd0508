"""`train`: what it records and keeps, and what it does with awkward or bad input."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbp
from fastbp import FastbpWarning
from fastbp.engines.shuffling import sample_orders
from fastbp.training import history, losses, slices
from fastbp.training.replay import replay
from fastbp.workflows import problems
from tests import reference
from tests.helpers import bits, smooth_data

X, T = smooth_data(60, 2)
VALIDATION = smooth_data(30, 2, seed=1)
MUL = problems.multiplication()


def test_raw_products_are_learned_and_losses_are_in_their_units():
    run = fastbp.train(*MUL.training, MUL.validation)
    error = reference.loss(run.network.theta, *MUL.validation, 0, "linear")
    assert error < 120**2
    assert run.validation_loss.min() == pytest.approx(error, rel=1e-9)
    assert run.epochs[run.validation_loss.argmin()] == run.best_epoch


def test_only_the_training_loss_has_the_penalty_and_it_is_on_the_standardized_weights():
    run = fastbp.train(50 * X, 30 * T, (50 * X, 30 * T), lam=0.01, epochs=20)
    last, variance = run.last, (30 * T).var()
    w1, b2 = last.w1 * (50 * X).std(axis=0), last.b2 + last.w1 @ (50 * X).mean(axis=0)
    size = (w1**2).sum() + b2 @ b2 + (last.w2 @ last.w2 + (last.b3 - 30 * T.mean()) ** 2) / variance
    assert run.train_loss[-1] - run.validation_loss[-1] == pytest.approx(0.01 * size * variance)


@pytest.mark.parametrize(("epochs", "status"), [(40, "finished"), (1000, "patience")])
def test_the_best_weights_are_kept_however_the_run_ends(epochs, status):
    settings = {"eta": 0.0002, "shuffle": False}
    at_37 = fastbp.train(X, T, epochs=37, **settings).last
    run = fastbp.train(X, T, (X, at_37.predict(X)), epochs=epochs, patience=5, **settings)
    assert (run.status, run.best_epoch) == (status, 37)
    assert run.epochs.tolist() == list(range(min(epochs, 42) + 1))
    assert np.array_equal(run.network.theta, at_37.theta)
    assert np.array_equal(
        run.last.theta, fastbp.train(X, T, epochs=run.epochs[-1], **settings).last.theta
    )


def test_without_validation_the_network_is_the_last():
    run = fastbp.train(X, T, epochs=300)
    assert (run.best_epoch, len(run.validation_loss)) == (300, 0)
    assert np.array_equal(run.network.theta, run.last.theta)


def test_recorded_epochs_do_not_depend_on_the_last_one():
    short, long = (fastbp.train(X, T, epochs=epochs).epochs.tolist() for epochs in (777, 30_000))
    assert short == [epoch for epoch in long if epoch < 777] + [777]
    assert np.diff(long).max() == history.LONGEST_GAP
    assert fastbp.train(X, T, epochs=25, record_every=10).epochs.tolist() == [0, 10, 20, 25]


def test_a_long_history_is_thinned_and_memory_does_not_grow():
    def run_and_peak(epochs):
        tracemalloc.start()
        run = fastbp.train(X[:4], T[:4], VALIDATION, hidden=2, epochs=epochs, record_every=7)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return run, peak

    (_, peak), (run, later_peak) = run_and_peak(600_000), run_and_peak(3_000_001)
    assert later_peak < 1.5 * peak + 5e6
    assert history.MOST_POINTS / 2 < len(run.epochs) <= history.MOST_POINTS + 2
    assert run.epochs[-1] == 3_000_001
    assert run.epochs[run.validation_loss.argmin()] == run.best_epoch


def test_sample_orders_are_uniform_permutations_fixed_by_the_epoch():
    orders = sample_orders(np.random.PCG64(0), 0, 6000, 3)
    counts = Counter(map(tuple, orders.tolist()))
    assert all(sorted(order) == [0, 1, 2] and 880 < n < 1120 for order, n in counts.items())
    assert np.array_equal(sample_orders(np.random.PCG64(0), 5000, 1000, 3), orders[5000:])


def test_the_start_changes_the_weights_but_not_the_order():
    initial = fastbp.train(X, T, epochs=1).last
    theta = initial.theta
    same, other_start, other_seed = (
        bits(fastbp.train(X, T, initial=initial, epochs=3, **more))
        for more in ({}, {"start": 1}, {"seed": 1})
    )
    assert same == other_start != other_seed
    assert np.array_equal(initial.theta, theta)
    assert len({fastbp.train(X, T, epochs=1, start=n).train_loss[0] for n in range(3)}) == 3


def test_an_initial_network_is_in_raw_units():
    first = fastbp.train(*MUL.training, epochs=50)
    assert fastbp.train(*MUL.training, initial=first.last, epochs=1).train_loss[0] == pytest.approx(
        first.train_loss[-1]
    )


def test_a_replay_passes_through_the_runs_own_networks():
    run = fastbp.train(X, T, VALIDATION, epochs=90, optimizer="adam", schedule="cosine")
    frames = list(replay(run, X, T))
    assert (frames[0][0], frames[-1][0]) == (0, run.best_epoch)
    assert np.array_equal(frames[-1][1].theta, run.network.theta)


@pytest.mark.parametrize("engine", ["simd", "loops", "numpy"])
@pytest.mark.parametrize("batch_size", [1, 40])
def test_divergence_stops_at_once(engine, batch_size):
    with pytest.raises(fastbp.TrainingError, match=r"epoch 1 with eta = 1; try a smaller eta"):
        fastbp.train(
            *MUL.training, scale=False, eta=1, epochs=10**9, engine=engine, batch_size=batch_size
        )


def test_a_dead_output_is_reported():
    dead = fastbp.Network(np.full((2, 2), 0.01), [0.01, 0.01], [0.01, 0.01], -1, "relu")
    with pytest.warns(FastbpWarning, match="dead .* on every sample, so nothing can be learned"):
        assert fastbp.train(X, T, initial=dead, epochs=5).status == "dead"


def test_targets_out_of_a_relus_reach_are_counted():
    with pytest.warns(FastbpWarning, match="1 of 4 training targets .* below 6; the linear output"):
        fastbp.train(X[:4], [1, 2, -12, 3], output="relu", epochs=1, start=1)


WHOLE = np.array([[0, 250], [250, 500], [500, 0], [250, 250], [0, 0]])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    "form",
    [
        lambda a: a.astype(np.int16), np.ndarray.tolist, lambda a: a.astype(np.float32),
        lambda a: np.asfortranarray(a, float), lambda a: read_only(a.astype(float)),
        lambda a: np.repeat(a.astype(">f8"), 2, axis=0)[::2], lambda a: a.reshape(len(a), -1) + 0.0,
    ],
)  # fmt: skip
def test_the_form_of_an_array_changes_nothing(form, scale):
    x, t = form(WHOLE), form(WHOLE.sum(axis=1))
    expected = fastbp.train(WHOLE + 0.0, WHOLE.sum(axis=1) + 0.0, epochs=9, scale=scale)
    run = fastbp.train(x, t, epochs=9, scale=scale)
    assert bits(run) == bits(expected)
    assert np.array_equal(run.network.predict(x), expected.network.predict(WHOLE + 0.0))
    assert np.array_equal(x, WHOLE)
    assert np.array_equal(np.ravel(t), WHOLE.sum(axis=1))


def relative_error(x, t, **settings):
    return np.std(fastbp.train(x, t, epochs=200, **settings).network.predict(x) - t) / np.std(t)


@given(
    x_unit=st.sampled_from([1e-12, 1e-3, 1, 1e12]), t_unit=st.sampled_from([1e-12, 1, 1e12]),
    x_offset=st.sampled_from([0, -7, 1e9]), t_offset=st.sampled_from([0, 1e9]),
)  # fmt: skip
def test_units_and_offsets_cost_no_accuracy(x_unit, t_unit, x_offset, t_offset):
    error = relative_error((X + x_offset) * x_unit, (T + t_offset) * t_unit)
    assert error == pytest.approx(relative_error(X, T), rel=0.01)


@pytest.mark.parametrize("optimizer", ["gd", "adam", "lm"])
def test_a_constant_column_is_ignored_in_spite_of_round_off(optimizer):
    x, t = smooth_data(1000, 2)
    constant = np.where(np.arange(1000) % 3, 14.62, np.nextafter(14.62, 15))
    network = fastbp.train(np.c_[x, constant], t, epochs=20, optimizer=optimizer).network
    assert np.abs(network.w1[:, 2]).max() < 0.01
    without = [fastbp.train(x, t, epochs=20, optimizer=optimizer, start=n) for n in range(5)]
    assert network.loss(np.c_[x, constant], t) < 2 * max(run.train_loss[-1] for run in without)


@pytest.mark.parametrize("optimizer", ["gd", "adam", "lm"])
@pytest.mark.parametrize(
    ("x", "t"),
    [
        (X, np.full(60, 14.62)),
        (X, np.zeros(60)),
        ([[1], [2]], [5, -5]),
        ([[3, 4]], [7]),
        (np.tile(X[:3], (9, 1)), np.tile(T[:3], 9)),
    ],
)
def test_degenerate_data_is_fitted(x, t, optimizer):
    network = fastbp.train(
        x, t, optimizer=optimizer, schedule="cosine", epochs=100 if optimizer == "lm" else 3000
    ).network
    np.testing.assert_allclose(network.predict(x), t, atol=1e-3)


@pytest.mark.parametrize("batch_size", [1, 32, "full"])
@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize(("I", "N", "unit"), [(1, 3, 1), (30, 200, 1), (6, 20, 1e3)])
def test_the_default_eta_is_safe_on_heavy_tails_and_correlated_inputs(
    I, N, unit, optimizer, batch_size
):
    rng = np.random.default_rng(I)
    x = unit * (rng.standard_t(2, (400, 1)) + 0.1 * rng.normal(size=(400, I)))
    run = fastbp.train(
        x,
        np.abs(x[:, 0]),
        hidden=N,
        optimizer=optimizer,
        batch_size=batch_size,
        epochs=200,
        scale=unit == 1,
    )
    assert run.train_loss[-1] < 0.9 * run.train_loss[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"t": T[:5]}, r"\(60, 2\) and t has shape \(5,\)"),
        ({"t": X[:, :, None]}, r"\(60, 2\) and t has shape \(60, 2, 1\)"),
        ({"x": np.empty((0, 2)), "t": []}, "x is empty"),
        ({"x": np.where(np.arange(60)[:, None] == 7, np.nan, X)}, r"x has NaN at \[7, 0\]"),
        ({"t": T * np.inf}, "t has an infinite value"),
        ({"x": X * 1e200}, "too large"),
        ({"t": T * 1e-200}, "too little to square"),
        ({"x": X + 1j}, "complex"),
        ({"x": [[1, 2], [3]]}, "rectangular"),
        ({"x": X.astype(str)}, "real numbers"),
        ({"t": np.ma.masked_greater(T, 2)}, "masked"),
        ({"validation": (X[:, :1], T)}, r"validation x has shape \(60, 1\)"),
        ({"validation": X}, "pair"),
        ({"hidden": 0}, "hidden must be a whole number of 1 or more, not 0"),
        ({"hidden": 2.5}, "hidden must be"),
        ({"hidden": 10**6}, "too many hidden units"),
        ({"eta": 0}, "eta must be a positive number"),
        ({"eta": float("nan")}, "eta must be"),
        ({"eta": [0.1, 0.2]}, "eta must be"),
        ({"lam": -1}, "lam must be"),
        ({"batch_size": "all"}, "batch_size must be .* or 'full'"),
        ({"epochs": True}, "epochs must be"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"optimizer": "sgd"}, "optimizer must be gd, momentum, adam or lm"),
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"average": 3}, "belongs to search"),
        ({"patience": 3}, "needs a validation set"),
        ({"initial": fastbp.Network([[1]], [0], [1], 0)}, "initial takes 1 inputs"),
        (
            {"initial": fastbp.Network([[1, 1]], [0], [1], 0), "hidden": 3},
            r"cannot have the layers \(3,\)",
        ),
        ({"optimizer": "lm", "hidden": 600}, "at most 2,000 weights.*adam"),
        ({"optimizer": "lm", "eta": 0.1}, "takes no eta"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastbp.train(**{"x": X, "t": T} | arguments)


def test_a_target_is_not_shifted_under_an_output_relu():
    """Else the saved weights would put the relu's floor elsewhere than training had it."""
    t = 40 * np.maximum(X[:, 0], 0)
    run = fastbp.train(X, t, (X, t), output="relu", epochs=200, start=1)
    y = reference.outputs(run.network.theta, X, "relu")
    assert run.best.validation_loss == pytest.approx(np.mean((y - t) ** 2), rel=1e-6)
    assert run.best.validation_loss < 0.01 * t.var()


def test_nothing_after_a_blown_up_loss_is_recorded(monkeypatch):
    """A loss can come back, as when the step that blew it up also killed every unit."""

    def with_a_spike(data, group, epochs, thetas, pool):
        points = losses.measure_points(data, group, epochs, thetas, pool)
        points[epochs == 3, :, history.TRAIN_LOSS] = 1e30
        return points

    monkeypatch.setattr(slices, "measure_points", with_a_spike)
    with pytest.raises(fastbp.TrainingError, match="at epoch 3 ") as caught:
        fastbp.train(X, T, epochs=9)
    assert caught.value.result.epochs.tolist() == [0, 1, 2]
