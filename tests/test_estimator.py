"""The estimators among scikit-learn's tools, and on users' DataFrames."""

import pickle

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from scipy import sparse  # noqa: E402
from sklearn.datasets import load_iris, make_friedman1  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.multioutput import MultiOutputRegressor  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import MinMaxScaler  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

import fastbp  # noqa: E402
from fastbp.estimator import BackpropClassifier, BackpropRegressor  # noqa: E402
from fastbp.workflows.fitting import ensemble, kinds  # noqa: E402

X, T = make_friedman1(400, 6, noise=0.3, random_state=0)
ONE = {"hidden": 12, "eta": 0.02, "lam": 0, "epochs": 60, "starts": 1}
pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [BackpropRegressor, BackpropClassifier])
def test_scikit_learns_own_checks_pass(estimator, monkeypatch):
    # The checks fit about a hundred models, so each is cut down to two folds of two kinds.
    monkeypatch.setattr(kinds, "KINDS", (kinds.SELECTIVE, kinds.LINEAR))
    monkeypatch.setattr(kinds, "CLASS_KINDS", (kinds.BROAD, kinds.LINEAR))
    monkeypatch.setattr(ensemble, "FOLDS", 2)
    reason = "folds and sample orders are random, so a weight is not exactly a repeated row"
    expected = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    check_estimator(estimator(epochs=24), expected_failed_checks=expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "lm", "hidden": 12, "lam": [1e-5, 1e-3], "epochs": 10},
        {"optimizer": "gd", "batch_size": 1, "epochs": 200, "starts": 1},
        {"patience": 50, "schedule": "constant", "starts": 1},
        {"output": "relu", "epochs": 300, "starts": 1},
        {"layers": (16, 16), "activation": "silu", "epochs": 300, "lam": 1e-4, "average": 2},
    ],
)
def test_a_network_of_ones_own_has_its_settings_and_generalizes(settings):
    model = BackpropRegressor(**settings).fit(X[:300], T[:300])
    assert model.score(X[300:], T[300:]) > 0.95
    for name in settings.keys() & {"optimizer", "hidden", "layers", "activation", "output"}:
        assert model.settings_[name] == settings[name]
    assert model.model_.network_count == settings.get("average", 1)


def test_one_network_is_plain_training_on_all_rows():
    settings = {"hidden": 7, "eta": 0.01, "lam": 0, "epochs": 30, "schedule": "constant", "seed": 4}
    model = BackpropRegressor(starts=1, **settings).fit(X, T)
    run = fastbp.train(X, T, optimizer="adam", batch_size=32, spread=0.02, **settings)
    assert np.array_equal(model.predict(X), run.network.predict(X))
    assert np.array_equal(model.network_.w1, run.network.w1)
    assert model.loss_curve_ == run.train_loss[1:].tolist()
    with pytest.raises(ValueError, match="no rows were held out"):
        model.predict(X, return_std=True)


def test_pipeline_grid_search_multi_output_and_pickle():
    pipeline = make_pipeline(MinMaxScaler(), BackpropRegressor(**ONE | {"epochs": 300}))
    grid = GridSearchCV(pipeline, {"backpropregressor__hidden": [1, 30]}, cv=2).fit(X, T)
    assert grid.best_params_ == {"backpropregressor__hidden": 30}
    both = MultiOutputRegressor(grid.best_estimator_).fit(X, np.c_[T, -T])
    assert both.score(X, np.c_[T, -T]) > 0.95
    assert np.array_equal(pickle.loads(pickle.dumps(both)).predict(X), both.predict(X))


def untidy_frame(rows, seed):
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=rows), rng.choice(["red", "green", None], rows)
    doors = rng.choice([2, 3, 5], rows)
    frame = pandas.DataFrame(
        {
            "size": pandas.array(np.where(rng.random(rows) < 0.1, np.nan, size), "Float64"),
            "colour": colour,
            "doors": pandas.Categorical(doors),
            "new": size > 1,
            "seen": pandas.Timestamp("2024-01-01", tz="CET") + pandas.to_timedelta(doors, "D"),
        }
    )
    return frame, pandas.Series(size + 3 * (colour == "red") + 2 * (doors == 3), name="yield")


@pytest.mark.parametrize("settings", [{"epochs": 40}, ONE])
def test_text_gaps_and_dates_go_in_as_they_are_and_reach_the_file(tmp_path, settings):
    (frame, t), (new, new_t) = untidy_frame(300, 0), untidy_frame(200, 1)
    model = BackpropRegressor(**settings).fit(frame, t)
    assert model.score(new, new_t) > 0.93
    model.network_.save(tmp_path / "model.json")
    saved = fastbp.load(tmp_path / "model.json")
    assert saved.target == "yield"
    assert np.array_equal(saved.predict(new[new.columns[::-1]]), model.predict(new))
    with pytest.warns(fastbp.FastbpWarning, match="colour has an unseen category"):
        assert np.isfinite(model.predict(new.assign(colour="mauve"))).all()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(new[new.columns[::-1]])


@pytest.mark.parametrize("cells", [[*map(str, T[1:]), "<0.5"], [f"{t:.1f} kg" for t in T]])
def test_words_among_numbers_are_named_and_the_column_stays_text(cells):
    frame = pandas.DataFrame({"dose": cells, "x": X[:, 0]})
    with pytest.warns(fastbp.FastbpWarning, match="'dose'.* is not a number.* as it is typed"):
        model = BackpropRegressor(**ONE).fit(frame, T)
    assert all(column.categories for column in model.model_.columns[:-1])


def test_sparse_input_gives_the_same_model():
    x = np.where(X > 0.5, X, 0)
    dense, thin = (BackpropRegressor(epochs=4).fit(each, T) for each in (x, sparse.csr_array(x)))
    assert np.array_equal(dense.predict(x), thin.predict(sparse.csc_matrix(x)))


@pytest.mark.parametrize("settings", [{"epochs": 40}, ONE])
def test_sample_weights_count(settings):
    x, t = np.vstack([X[:100, :1]] * 3), np.repeat([0.0, 1, 50], 100)
    model = BackpropRegressor(**settings).fit(x, t, sample_weight=np.repeat([1, 3, 0], 100))
    assert model.predict(x).mean() == pytest.approx(0.75, abs=0.05)


def test_groups_and_equal_rows_keep_the_deviation_honest():
    x, groups = X[:60].repeat(5, axis=0), np.arange(60).repeat(5).astype(str)
    t, nearly = np.random.default_rng(0).normal(size=60).repeat(5), x + 1e-6 * X[:300]

    def deviation(x, groups=None, **settings):
        model = BackpropRegressor(epochs=40, **settings).fit(x, t, groups=groups)
        return np.median(model.predict(x, return_std=True)[1])

    assert deviation(x, split="random") < 0.5 < 0.8 < min(deviation(x), deviation(nearly, groups))


def test_the_classifier_gives_labels_and_probabilities():
    iris = load_iris()
    labels = iris.target_names[iris.target]
    for settings in ({"epochs": 100}, ONE):
        model = BackpropClassifier(**settings).fit(iris.data[::2], labels[::2])
        assert model.score(iris.data[1::2], labels[1::2]) > 0.9
        assert model.predict_proba(iris.data).sum(axis=1) == pytest.approx(1)
        assert model.network_.classify(iris.data).tolist() == model.predict(iris.data).tolist()
    two = BackpropClassifier(output="sigmoid", **ONE).fit(iris.data[50:], labels[50:])
    assert two.score(iris.data[50:], labels[50:]) > 0.9


def test_partial_fit_learns_chunk_by_chunk():
    regressor, classifier = BackpropRegressor(), BackpropClassifier()
    for first in [0, 100, 200] * 25:
        rows = slice(first, first + 100)
        regressor.partial_fit(X[rows], T[rows])
        classifier.partial_fit(X[rows], np.where(T[rows] > 14, "up", "low"), ["low", "odd", "up"])
    assert regressor.score(X[300:], T[300:]) > 0.9 and len(regressor.loss_curve_) == 75
    assert classifier.score(X[300:], np.where(T[300:] > 14, "up", "low")) > 0.8


def test_partial_fit_goes_on_from_fit():
    model = BackpropRegressor(epochs=30).fit(X[:200], T[:200])
    before = model.predict(X[200:])
    for _ in range(2):
        model.partial_fit(X[200:], T[200:] + 3)
    after = model.predict(X[200:])
    assert np.corrcoef(before, after)[0, 1] > 0.99 and (after - before).mean() > 0.3


def test_after_a_failed_fit_the_earlier_model_does_not_answer():
    model = BackpropClassifier(**ONE).fit(X, T > 14)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(X, ["p", "q"])
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


@pytest.mark.parametrize("kind", [BackpropRegressor, BackpropClassifier])
def test_a_masked_target_is_refused(kind):
    x, t = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 3
    with pytest.raises(ValueError, match="masked"):
        kind().fit(x, np.ma.masked_equal(t, 2))


def test_partial_fit_learns_from_one_row_at_a_time():
    x, t, model = X * 100 + 500, T * 1000, BackpropRegressor()
    for row in range(300):
        model.partial_fit(x[[row]], t[[row]])
    assert model.score(x[300:], t[300:]) > 0.5
    assert model.loss_epochs_ == list(range(1, 301))


def test_partial_fit_names_the_categories_that_it_cannot_learn():
    frame = pandas.DataFrame({"x": X[:, 0], "kind": ["a", "c"] * 200})
    model = BackpropRegressor().partial_fit(frame, T)
    with pytest.warns(fastbp.FastbpWarning, match="new categories of 'kind'"):
        model.partial_fit(frame.assign(kind="b"), T)


@pytest.mark.parametrize(("written", "unit"), [("{:.0f}%", 0.01), ("${:,.2f}", 1), ("{:.0f},0", 1)])
def test_amounts_written_as_text_are_numbers(written, unit):
    values = np.round(3000 * X[:, 0])
    frame = pandas.DataFrame({"cost": [written.format(value) for value in values]})
    assert BackpropRegressor(**ONE).fit(frame, T).model_.matrix(frame)[:, 0] == pytest.approx(
        values * unit
    )


def test_row_numbers_and_names_are_left_out_as_on_the_command_line():
    frame = pandas.DataFrame({"Unnamed: 0": T.argsort().argsort(), "a": X[:, 0]})
    frame["name"] = [f"person {n}" for n in range(len(T))]
    assert [column.name for column in BackpropRegressor(**ONE).fit(frame, T).model_.columns] == [
        "a"
    ]


@pytest.mark.parametrize(
    ("labels", "dtype"), [([False, True], "boolean"), ([7, 2**60 + 1], "Int64")]
)
def test_nullable_labels_come_back_as_they_were(labels, dtype):
    model = BackpropClassifier(**ONE).fit(X, pandas.Series(labels * 200, dtype=dtype))
    assert list(map(repr, model.classes_.tolist())) == list(map(repr, labels))


def test_a_sparse_matrix_that_fits_in_memory_only_once_is_refused(monkeypatch):
    monkeypatch.setattr(fastbp.base.limits, "free_memory", lambda: 200e6)
    with pytest.raises(ValueError, match="written out in full, needs about 0.64 GB"):
        BackpropRegressor().fit(sparse.eye(10_000, 1000), np.arange(10_000))
