"""What the default model of a table promises, each on data that is made for the test."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import fastbp
from fastbp.tables.columns import Column
from fastbp.training import turns
from fastbp.workflows import fitting
from fastbp.workflows.fitting import intervals, kinds, splitting
from fastbp.workflows.fitting.inputs import Encoder, Style
from fastbp.workflows.fitting.whitening import Whitening

pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def rows(x, t, fields=(), **more):
    fields = fields or tuple(Column(f"x{c}") for c in range(x.shape[1]))
    return fitting.Rows(fields, x, t[:, None].astype(float), ("t",), np.arange(len(t)), **more)


def model(x, t, **settings):
    return fitting.fit(rows(x, t), settings).model


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_a_smooth_function_is_fitted_closely_and_so_is_its_gradient(rng):
    def function(x):
        return (x[:, 0] - 0.3) ** 2 + x[:, 0] * x[:, 1] + 0.3 * np.sin(2 * x[:, 2])

    x, new = rng.uniform(-1, 1, (2, 300, 3))
    gradient = np.c_[2 * new[:, 0] - 0.6 + new[:, 1], new[:, 0], 0.6 * np.cos(2 * new[:, 2])]
    fitted = model(x, function(x))
    assert rms(fitted.predict(new) - function(new)) < 0.001 * function(new).std()
    assert rms(fitted.gradient(new) - gradient) < 0.005 * rms(gradient)
    y, deviation = fitted.predict(more := rng.uniform(-1, 1, (3000, 3)), return_std=True)
    assert 0.92 < np.mean(np.abs(y - function(more)) < 1.96 * deviation) < 0.98


def test_a_threshold_is_found_among_columns_that_say_nothing(rng):
    x, new = rng.uniform(size=(2, 600, 15))
    fitted = model(x, 3.0 * (x[:, 4] > 0.37) + rng.normal(0, 0.5, 600), epochs=100)
    clear = np.abs(new[:, 4] - 0.37) > 0.02
    assert rms((fitted.predict(new) - 3.0 * (new[:, 4] > 0.37))[clear]) < 0.15


@pytest.mark.parametrize(("incomplete", "rise"), [(2, 0), (30, 2)])
def test_gaps_say_something_only_if_enough_rows_have_them(rng, incomplete, rise):
    x, new = rng.normal(size=(2, 300, 5))
    t = x[:, 0] + 0.5 * rng.normal(size=300)
    x[:incomplete, 1:], new[:, 1:] = np.nan, np.nan
    t[:incomplete] = x[:incomplete, 0] + 2
    assert np.mean(model(x, t).predict(new) - new[:, 0]) == pytest.approx(rise, abs=0.3)


def test_classes_that_differ_in_a_small_gap_between_large_columns_are_told_apart(rng):
    size, shape = rng.normal(size=(1300, 1)), rng.normal(size=(1300, 8))
    x, t = 50 + size + 0.02 * shape, shape[:, :4].sum(axis=1) > shape[:, 4:].sum(axis=1)
    found = fitting.fit(rows(x[:300], t[:300], classes=("a", "b")), {"epochs": 32})
    assert np.mean((found.model.classify(x[300:]) == "b") == t[300:]) > 0.93


@pytest.mark.parametrize("seed", range(3))
def test_whitening_removes_correlation_and_folds_into_the_first_layer(seed):
    rng = np.random.default_rng(seed)
    x = rng.exponential(size=(200, 4)) @ rng.normal(size=(4, 4))
    x[rng.random(x.shape) < 0.05] = np.nan
    data = rows(x, x[:, 0])
    encoding = Encoder(data).encoding(Style(3, whitening=1e-9))
    whitening, whitened = Whitening.measure(encoding, data, 1e-9), encoding.apply(x)
    whitening.apply(whitened)
    assert np.cov(whitened[:, whitening.places].T, bias=True) == pytest.approx(np.eye(4), abs=1e-5)
    line = fastbp.Network.from_layers([(rng.normal(size=(2, len(encoding))), rng.normal(size=2))])
    ((w, b),) = line.architecture.split(whitening.folded(line.architecture, line.theta))
    assert encoding.apply(x) @ w.T + b == pytest.approx(line.predict(whitened))


def test_dropout_gives_the_same_bits_however_the_turns_fall(rng, monkeypatch):
    monkeypatch.setattr(kinds, "CLASS_KINDS", (kinds.BROAD,))
    x = rng.normal(size=(100, 3))
    data = rows(x, x[:, 0] > x[:, 1], classes=("a", "b"))

    def outputs(**settings):
        return fitting.fit(data, {"epochs": 8, **settings}).model.predict(x)

    whole = outputs(threads=1)
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    assert np.array_equal(whole, outputs(threads=3))
    monkeypatch.setattr(kinds, "CLASS_KINDS", (replace(kinds.BROAD, dropout=0),))
    assert not np.array_equal(whole, outputs())


def test_a_trend_goes_on_past_the_range_and_noise_does_not(rng):
    x = rng.uniform(0, 10, (300, 2))
    fitted = model(x, 2 * x[:, 0] + 1 + rng.normal(size=300), epochs=40)
    assert fitted.predict([[-3, 5], [14, 5], [5, 19]]) == pytest.approx([-5, 29, 11], abs=1.2)


def test_a_late_rise_of_a_long_tailed_target_counts_once(rng):
    x, times = rng.normal(size=(600, 2)), np.arange(600.0)
    x[:, 1] = times >= 450  # the rows that make the choices are the first to have it
    t = np.exp(x[:, 0] + 0.5 * x[:, 1] + rng.normal(0, 0.1, 600))
    fitted = fitting.fit(rows(x, t, times=times), {"epochs": 60}).model
    assert fitted.predict(x[450:]).mean() == pytest.approx(t[450:].mean(), rel=0.08)


def test_the_deviation_follows_the_noise_and_covers_new_rows(rng):
    x = rng.uniform(size=(4000, 3))
    t = np.sin(4 * x[:, 0]) + (0.05 + 0.5 * x[:, 1]) * rng.normal(size=4000)
    y, deviation = model(x[:800], t[:800], epochs=40).predict(x[800:], return_std=True)
    covered, quiet = np.abs(y - t[800:]) < 1.96 * deviation, x[800:, 1] < 0.3
    assert 0.92 < covered.mean() < 0.98 and 0.88 < covered[~quiet].mean()
    assert deviation[quiet].mean() < 0.55 * deviation[~quiet].mean()


def test_held_out_errors_are_honest_about_a_category_that_is_noise(rng):
    """A category's mean target must not give a row's own target away."""
    field = Column("code", tuple(map(str, range(150))))
    noise = rows(rng.integers(150, size=(450, 1)).astype(float), rng.normal(size=450), (field,))
    assert fitting.fit(noise, {"epochs": 20}).model.losses["validation"] > 0.93 * noise.t.var()


def test_many_categories_are_learned_with_few_inputs(rng):
    field, effects = Column("code", tuple(map(str, range(400)))), rng.normal(size=400)
    codes = rng.integers(400, size=3000)
    known = rows(codes[:, None].astype(float), effects[codes] + rng.normal(0, 0.3, 3000), (field,))
    assert len(Encoder(known).encoding(Style())) < 110
    fitted = fitting.fit(known, {"epochs": 8}).model
    assert rms(fitted.predict(np.arange(400).astype(str)[:, None]) - effects) < 0.3


def test_a_large_table_is_encoded_piece_by_piece(rng, monkeypatch):
    monkeypatch.setattr(kinds, "KINDS", (kinds.SELECTIVE, kinds.SMOOTH))
    x, shares = np.sort(rng.normal(size=(30_000, 2)), axis=0), []
    t = np.abs(x[:, 0]) + rng.normal(0, 0.3, len(x))
    found = fitting.fit(rows(x, t), {"epochs": 3}, progress=shares.append)
    assert (len(found.held_out), found.curve.epochs[-1]) == (3000, 3)
    assert rms(found.model.predict(x[::50]) - np.abs(x[::50, 0])) < 0.05
    assert shares == sorted(shares) and shares[-1] == 1


def test_threads_and_dask_give_the_same_bits(rng, tmp_path):
    distributed = pytest.importorskip("distributed")
    x = rng.normal(size=(150, 3))
    data = rows(x, x[:, 0] + 0.05 * rng.normal(size=150))

    def outputs(executor=None, **settings):
        found = fitting.fit(data, {"epochs": 8, **settings}, executor=executor)
        return np.array(found.model.predict(x, return_std=True))

    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"n_workers": 2, "processes": False, "local_directory": tmp_path}
    with distributed.Client(**options, **loopback) as client:
        assert np.array_equal(outputs(threads=1), outputs(client.get_executor(pure=False)))
    assert np.array_equal(outputs(threads=1), outputs(ThreadPoolExecutor(3)))
    assert not np.array_equal(outputs(), outputs(seed=1))


def test_ctrl_c_keeps_the_kinds_that_have_trained(rng, tmp_path):
    def interrupt(share):
        if share > 0.3:
            raise KeyboardInterrupt

    x = rng.normal(size=(300, 2))
    with pytest.raises(fastbp.Interrupted) as caught:
        fitting.fit(rows(x, x[:, 0] * x[:, 1]), {}, progress=interrupt)
    caught.value.result.model.save(tmp_path / "model.json")
    saved = fastbp.load(tmp_path / "model.json")
    assert saved.status == "interrupted" and rms(saved.predict(x) - x[:, 0] * x[:, 1]) < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_folds_hold_each_row_out_once_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(rng.integers(3, 60), size=200)
    data = rows(np.zeros((200, 1)), groups % 3, groups=groups, classes=("a", "b", "c"))
    folds = splitting.folds(data, 8, seed)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(range(200))
    for training, held_out in [*folds, splitting.test_split(data, seed)]:
        assert len(training) + len(held_out) == 200 and len(held_out)
        assert not set(groups[training]) & set(groups[held_out])


@pytest.mark.parametrize("size", [1, 10])
def test_intervals_hold_the_true_value_about_as_often_as_they_say(rng, size):
    clusters, losses_held, shares_held = np.arange(120) // size, [], []
    for _ in range(300):
        errors = rng.normal(size=120 // size).repeat(size)
        low, high = intervals.of_mean_loss(errors**2, clusters)
        losses_held.append(low < 1 < high)
        low, high = intervals.of_share(errors < 0.8416, clusters)
        shares_held.append(low < 0.8 < high)
    assert 0.9 < np.mean(losses_held) < 0.995 and 0.9 < np.mean(shares_held) < 0.995
