"""What the defaults for tables are worth.

python -m bench.table_defaults                the defaults against other choices
python -m bench.table_defaults TABLE SPLITS   a table on given splits; each line of the file SPLITS
                                              lists one split's test rows, counted from 0
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor

import fastbp
from fastbp import tables
from fastbp.estimator import BackpropRegressor

MODELS = {
    "the defaults": BackpropRegressor(),
    "`average=1`": BackpropRegressor(average=1),
    "`hidden=20`": BackpropRegressor(20),
    "`hidden=100`": BackpropRegressor(100),
    "`momentum`": BackpropRegressor(optimizer="momentum"),
    "`gd`": BackpropRegressor(optimizer="gd"),
    "`lm`, `hidden=20`": BackpropRegressor(20, optimizer="lm"),
    "boosted trees": HistGradientBoostingRegressor(random_state=0),
}


def sample_tables():
    """Three measured tables that come with scikit-learn, and three made by formulas."""
    cancer, digits = datasets.load_breast_cancer().data, datasets.load_digits().data
    return {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "cell shapes": (cancer[:, 10:], cancer[:, 6]),
        "pixels": (digits[:, [11, 12, 13, 18, 19, 21, 26, 27, 28, 29]], digits[:, 20]),
        "Friedman 1": datasets.make_friedman1(1000, noise=1, random_state=1),
        "Friedman 2": datasets.make_friedman2(300, noise=5, random_state=1),
        "Friedman 3": datasets.make_friedman3(600, noise=0.03, random_state=1),
    }


def errors(model, x, t, splits):
    """The test RMSE on each split, and the mean seconds for a fit."""
    began, found = time.perf_counter(), []
    for test in splits:
        model.fit(np.delete(x, test, axis=0), np.delete(t, test))
        found.append(np.sqrt(np.mean((model.predict(x[test]) - t[test]) ** 2)))
    return np.array(found), (time.perf_counter() - began) / len(splits)


def compare_choices():
    data, baseline = sample_tables(), None
    print("| |", " | ".join(data), "| geometric mean | seconds a fit |")
    for name, model in MODELS.items():
        results = [
            errors(model, x, t, [np.arange(k, len(t), 4) for k in (1, 3)]) for x, t in data.values()
        ]
        means = np.array([found.mean() for found, _ in results])
        baseline = means if baseline is None else baseline
        ratios = [*means / baseline, np.exp(np.mean(np.log(means / baseline)))]
        seconds = np.mean([seconds for _, seconds in results])
        print(
            f"| {name} |", " | ".join(f"{r:.2f}" for r in ratios), f"| {seconds:.1f} |", flush=True
        )


def on_splits(table, splits):
    x, t = tables.training_data(tables.read_table(table)).samples
    splits = [np.array(line.split(), int) for line in Path(splits).read_text().splitlines()]
    for name in ("the defaults", "boosted trees"):
        found, seconds = errors(MODELS[name], x, t, splits)
        spread = found.std(ddof=1) / len(found) ** 0.5
        print(f"{name}: RMSE {found.mean():.3f} ± {spread:.3f}, {seconds:.1f} s a fit")


if __name__ == "__main__":
    warnings.simplefilter("ignore", fastbp.FastbpWarning)
    on_splits(*sys.argv[1:]) if sys.argv[1:] else compare_choices()
