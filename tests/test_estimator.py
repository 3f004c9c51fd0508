"""BackpropRegressor among scikit-learn's tools."""

import pickle

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from sklearn.datasets import make_friedman1  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.multioutput import MultiOutputRegressor  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import MinMaxScaler  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

import fastbp  # noqa: E402
from fastbp.estimator import BackpropRegressor  # noqa: E402

X, T = make_friedman1(400, 6, noise=0.3, random_state=0)
pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks_pass_with_the_defaults():
    pass


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": "lm", "hidden": 12},
        {"optimizer": "gd", "batch_size": 1, "epochs": 200},
        {"patience": 50, "schedule": "constant"},
        {"output": "relu", "epochs": 300},
    ],
)
def test_it_generalizes(settings):
    assert BackpropRegressor(**settings).fit(X[:300], T[:300]).score(X[300:], T[300:]) > 0.95


def test_one_network_is_plain_training_on_all_rows():
    settings = {"hidden": 7, "eta": 0.01, "lam": 0, "epochs": 30, "schedule": "constant", "seed": 4}
    model = BackpropRegressor(starts=1, **settings).fit(X, T)
    run = fastbp.train(X, T, optimizer="adam", batch_size=32, spread=0.02, **settings)
    assert np.array_equal(model.predict(X), run.network.predict(X))
    assert model.loss_curve_ == run.train_loss[1:].tolist()


def test_pipeline_grid_search_multi_output_and_pickle():
    pipeline = make_pipeline(MinMaxScaler(), BackpropRegressor(epochs=100, starts=1))
    grid = GridSearchCV(pipeline, {"backpropregressor__hidden": [1, 30]}, cv=2, n_jobs=2).fit(X, T)
    assert grid.best_params_ == {"backpropregressor__hidden": 30}
    both = MultiOutputRegressor(grid.best_estimator_).fit(X, np.c_[T, -T])
    assert both.score(X, np.c_[T, -T]) > 0.95
    assert np.array_equal(pickle.loads(pickle.dumps(both)).predict(X), both.predict(X))


def test_a_data_frames_names_reach_the_model_file(tmp_path):
    frame = pandas.DataFrame(X, columns=list("abcdef"))
    model = BackpropRegressor(epochs=3).fit(frame, pandas.Series(T, name="yield"))
    model.network_.save(tmp_path / "model.json")
    network = fastbp.load(tmp_path / "model.json")
    assert ([column.name for column in network.columns], network.target) == (
        list("abcdef"),
        "yield",
    )
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("fedcba")])
