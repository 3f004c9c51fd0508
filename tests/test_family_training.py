"""Training and searching any network of the family, as a user does."""

import gc
import tracemalloc

import numpy as np
import pytest

import fastbp
from fastbp.base import limits
from tests import reference
from tests.family import ACTIVATIONS, samples
from tests.helpers import bits, smooth_data

X, T = smooth_data(60, 2)
LABELS = np.where(T > 1, "high", "low")


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_it_learns_with_nothing_else_set(activation, depth):
    """Neither a product nor a ring has any linear trend, so the hidden layers must do the work."""
    x = np.random.default_rng(depth).uniform(-1, 1, (150, 2))
    shape = {"layers": (12,) * depth, "activation": activation, "seed": depth}
    product = 50 * x[:, 0] * x[:, 1]
    assert fastbp.train(100 * x, product, **shape).train_loss[-1] < 0.05 * product.var()
    ring = np.where(np.hypot(*x.T) > 0.8, "outside", "inside")
    network = fastbp.train(x, ring, output="softmax", **shape).network
    assert (network.classify(x) == ring).mean() > 0.93


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize("batch_size", [1, "full"])
@pytest.mark.parametrize("layers", [(), (100,), (8,) * 6], ids=len)
def test_the_default_eta_is_safe_on_awkward_data(layers, batch_size, optimizer):
    rng = np.random.default_rng(5)
    z, tails = rng.normal(size=(120, 1)), rng.lognormal(0, 1.5, (120, 3))
    for x, t, more in [
        (tails, tails[:, 0] * tails[:, 1], {}),
        (z + 0.05 * rng.normal(size=(120, 30)), z**3, {}),
        (z, z + z**2 + 0.1 * rng.normal(size=(120, 50)), {}),
        (z, z + np.sin(3 * z), {"sample_weight": rng.lognormal(0, 2, 120)}),
        (3 * z, 9 * z**2 + 9 * z, {"scale": False}),
    ]:
        settings = {"layers": layers, "batch_size": batch_size, "optimizer": optimizer} | more
        run = fastbp.train(x, t, activation="silu", epochs=100, **settings)
        assert run.train_loss[-1] < 0.9 * run.train_loss[0], more.keys()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_an_output_relu_of_a_deep_network_starts_alive(activation):
    shape = {"layers": (6,) * 4, "activation": activation, "output": "relu", "engine": "numpy"}
    for seed in range(10):
        start = fastbp.train(X, np.abs(T), stop_after=0, seed=seed, **shape).last
        assert (start.predict(X) > 0).mean() > 0.9


def test_without_hidden_layers_it_is_least_squares():
    x, t = samples(np.random.default_rng(0), 50, 3, 2, "linear")
    expected = np.linalg.lstsq(np.c_[x, np.ones(50)], t, rcond=None)[0].T
    for settings in ({"batch_size": "full"}, {"optimizer": "lm", "epochs": 3}):
        ((w, b),) = fastbp.train(x, t, layers=(), activation="tanh", **settings).network.layers
        np.testing.assert_allclose(np.c_[w, b], expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer", "ignore:extrapolating")
def test_digits_are_read_at_least_as_well_as_by_scikit_learn():
    pytest.importorskip("sklearn")
    from sklearn import datasets, model_selection, neural_network, preprocessing

    x, labels = datasets.load_digits(return_X_y=True)
    ours, theirs = [], []
    for seed in range(3):
        a, b, t, truth = model_selection.train_test_split(x, labels, random_state=seed)
        a, b = map(preprocessing.StandardScaler().fit(a).transform, (a, b))
        network = fastbp.train(
            a, t, hidden=32, output="softmax", optimizer="adam", schedule="cosine", batch_size=32,
            epochs=200, lam=1e-4, seed=seed,
        ).network  # fmt: skip
        ours.append((network.classify(b) == truth).mean())
        theirs.append(neural_network.MLPClassifier(32, random_state=seed).fit(a, t).score(b, truth))
    assert np.mean(ours) >= np.mean(theirs) > 0.95


@pytest.mark.parametrize(
    "labels", [["b", "a", "c"], [7, -1, 300], [2.0, 0.0, 1.0], [True, False, True]], ids=str
)
def test_labels_come_back_as_they_were_given(labels):
    x = np.repeat([0.0, 1, 2], 5)
    given = np.repeat(labels, 5).tolist()
    network = fastbp.train(x, given, output="softmax", activation="tanh").network
    assert network.classes == tuple(sorted(set(labels)))
    assert network.classify(x).tolist() == given
    np.testing.assert_allclose(network.predict(x).sum(axis=1), 1)


def test_a_label_that_only_the_validation_set_has_is_a_class_too():
    run = fastbp.train(X, LABELS, (X[:1], ["rare"]), output="softmax", epochs=1, engine="numpy")
    assert run.network.classes == ("high", "low", "rare")


def test_a_frame_with_a_column_for_each_class():
    columns = pytest.importorskip("pandas").get_dummies(LABELS)
    settings = {"output": "softmax", "epochs": 3, "engine": "numpy"}
    run = fastbp.train(X, columns, (X, columns[["low", "high"]]), **settings)
    assert run.network.classes == ("high", "low")
    assert bits(run) == bits(fastbp.train(X, LABELS, (X, LABELS), **settings))


def test_sigmoid_outputs_are_classified_apart_at_one_half():
    network = fastbp.Network.from_layers([([[1], [2]], [0, -1])], output="sigmoid")
    assert network.classify([-0.01, 0.01, 0.51]).tolist() == [[0, 0], [1, 0], [1, 1]]


def test_a_constant_among_several_targets_is_met_exactly():
    network = fastbp.train(X, np.c_[T, np.full(60, 7.0)], epochs=3, engine="numpy").network
    assert (network.predict(X)[:, 1] == 7).all()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_starting_weights_keep_a_signal_at_its_size_through_the_layers(activation):
    settings = {"layers": (200,) * 6, "activation": activation, "engine": "numpy", "scale": False}
    *hidden, _ = fastbp.train(X, T, stop_after=0, **settings).last.layers
    h = X
    for w, b in hidden:
        o = h @ w.T + b
        h = reference.activate(activation, o)
        assert 0.3 < o.std() < 1.7 + (len(w[0]) == 2)


def test_a_search_over_architectures():
    x = np.random.default_rng(0).uniform(-1, 1, (120, 2))
    t, shapes = x[:, 0] * x[:, 1] > 0, [(), (1,), (8, 8)]
    settings = {"output": "softmax", "activation": "tanh", "starts": 2, "epochs": 200}
    found = fastbp.search(x, t, layers=shapes, **settings)
    assert {run.settings.layers for run in found.runs} == set(shapes)
    assert found.best.settings.layers == (8, 8)
    assert found.best.best.validation_loss == min(run.best.validation_loss for run in found.runs)
    for run in found.runs[::7]:
        assert bits(run) == bits(fastbp.train(*found.training, found.validation, **run.settings))


def test_columns_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    x, t = pd.DataFrame(X * [1, 50], columns=["a", "b"]), pd.DataFrame({"p": T, "q": 9 * X[:, 0]})
    swapped = x[["b", "a"]], t[["q", "p"]]
    settings = {"epochs": 5, "engine": "numpy", "batch_size": 20}
    run = fastbp.train(x, t, (x, t), **settings)
    assert bits(run) == bits(fastbp.train(x, t, swapped, **settings))
    assert bits(run) == bits(fastbp.train(x.values, t.values, (x.values, t.values), **settings))
    network = run.network
    assert (network.predict(swapped[0]) == network.predict(x.values)).all()
    assert (network.gradient(swapped[0]) == network.gradient(x.values)).all()
    assert network.loss(*swapped) == network.loss(x.values, t.values)
    for more in ({"resume": run, "epochs": 8}, {"initial": network, **settings}):
        assert bits(fastbp.train(*swapped, **more)) == bits(fastbp.train(x, t, **more))
    with pytest.raises(ValueError, match="'b'"):
        fastbp.train(x, t, (x.rename(columns={"b": "c"}), t), **settings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"activation": "gelu"}, "activation must be relu, leaky_relu, tanh, sigmoid or silu"),
        ({"dtype": "float16"}, "dtype must be float64 or float32"),
        ({"layers": (3, 0)}, "each width in layers must be a whole number of 1 or more"),
        ({"layers": "64,64"}, "each width in layers must be"),
        ({"layers": (2,) * 101}, "too many hidden layers"),
        ({"layers": (3, 10_001)}, "too many hidden units"),
        ({"layers": [(3,), (3, 3)]}, "only search takes"),
        ({"layers": (3, 3), "hidden": 3}, "leave one of them out"),
        ({"hidden": (64, 32)}, r"use layers=\(64, 32\)"),
        ({"t": np.ones((60, 10_001))}, "too many outputs"),
        ({"t": np.c_[T, T], "validation": (X, T)}, "validation t has 1 columns"),
        ({"t": LABELS}, 'output="softmax"'),
        ({"t": LABELS, "output": "sigmoid"}, 'output="softmax"'),
        ({"output": "sigmoid"}, "must lie from 0 to 1"),
        ({"output": "softmax"}, "to predict a quantity, use the linear output"),
        ({"output": "softmax", "t": np.ones(60)}, "two classes or more"),
        ({"output": "softmax", "t": np.ones((60, 2))}, "must add up to 1"),
        ({"output": "softmax", "t": [None, *LABELS[1:]]}, "gaps"),
        ({"output": "softmax", "t": [np.nan, *LABELS[1:].tolist()]}, "gaps"),
        ({"output": "softmax", "t": np.where(T > 1, 1, np.nan)}, "gaps"),
        ({"output": "softmax", "t": LABELS, "optimizer": "lm"}, "lm minimizes squared errors"),
        ({"optimizer": "lm", "dtype": "float32"}, "no float32"),
        ({"x": 1e20 * X, "dtype": "float32", "scale": False}, "too large to square"),
        ({"spread": 1e200}, "spread must be at most"),
        ({"decay": 0.1}, "decay belongs to adam"),
        ({"beta2": 1, "optimizer": "adam"}, "beta2 must be below 1"),
        ({"sample_weight": -np.ones(60)}, "0 or more"),
        ({"sample_weight": np.zeros(60)}, "not all zero"),
        ({"sample_weight": np.ones(5)}, r"shape \(5,\), but there are 60 samples"),
        ({"sample_weight": np.full(60, np.nan)}, "sample_weight has NaN"),
    ],
)
def test_what_makes_no_sense_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastbp.train(**{"x": X, "t": T, "epochs": 1} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"drop": "no"}, "drop must be True or False"),
        ({"activation": ["relu", "tanh"]}, "activation must be"),
        ({"average": 2, "output": "softmax", "t": LABELS}, "averaged"),
    ],
)
def test_what_a_search_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastbp.search(**{"x": X, "t": T, "epochs": 1} | arguments)


@pytest.mark.parametrize(
    ("I", "settings"),
    [
        (1000, {"hidden": 50, "starts": 24, "optimizer": "adam", "eta": 1e-6}),
        (100, {"layers": (200, 200), "starts": 16, "optimizer": "adam", "eta": 1e-6, "epochs": 12}),
        (2, {"layers": (4000, 1, 4000), "starts": 1, "eta": 1e-9}),
        (8, {"layers": (30, 30), "starts": 1, "optimizer": "lm", "epochs": 1}),
    ],
    ids=["in lanes", "many deep ones", "wide", "lm"],
)
def test_the_estimate_of_memory_is_near_the_peak(monkeypatch, I, settings):
    """With the collector off, since the command line seldom runs it."""
    data, estimates = smooth_data(130, I), []
    settings = {"lam": 0, "epochs": 2, "batch_size": "full", "threads": 2} | settings
    fastbp.search(*data, data, **settings | {"epochs": 1})
    monkeypatch.setattr(limits, "require_memory", lambda _, size: estimates.append(size))
    gc.disable()
    tracemalloc.start()
    try:
        fastbp.search(*data, data, **settings)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(estimates) / 8 < peak < 1.1 * sum(estimates)
