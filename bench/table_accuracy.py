"""The default model of a table against CatBoost, tuned boosting and scikit-learn's MLP.

    python -m bench.table_accuracy FOLDER [--splits N] [--models fastbp,catboost,...]

FOLDER has the subfolders `numbers` and `classes`, of CSV files whose last column is the target.
Each table gets fixed 80/20 splits. The error is the RMSE, or for classes the root of the Brier
score. Every model runs on one thread, and its time is the processor's time for one fit.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import loguniform, randint
from sklearn import compose, ensemble, impute, neural_network, preprocessing
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from fastbp.estimator import BackpropClassifier, BackpropRegressor

TUNING_TRIALS = 10


def text_columns(x):
    return list(x.select_dtypes(exclude=["number", "bool"]))


def fastbp(x, classes):
    return (BackpropClassifier if classes else BackpropRegressor)(threads=1)


def catboost(x, classes):
    import catboost

    texts = text_columns(x)
    filled = preprocessing.FunctionTransformer(lambda x: x.fillna(dict.fromkeys(texts, "?")))
    model = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    if len(texts) > 20:  # its default encoding of so many would take minutes
        options["one_hot_max_size"] = 20
    return make_pipeline(filled, model(cat_features=texts, **options))


def tuned_boosting(x, classes):
    """HistGradientBoosting, with a random search over three folds."""
    codes = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    texts = text_columns(x)
    encoded = compose.make_column_transformer((codes, texts), remainder="passthrough")
    model = (
        ensemble.HistGradientBoostingClassifier
        if classes
        else ensemble.HistGradientBoostingRegressor
    )(categorical_features=list(range(len(texts))) or None, random_state=0)
    space = {
        "learning_rate": loguniform(0.03, 0.2), "max_iter": randint(50, 250),
        "max_leaf_nodes": randint(4, 32), "min_samples_leaf": randint(2, 30),
        "l2_regularization": loguniform(0.01, 10), "max_features": [0.3, 0.6, 1.0],
    }  # fmt: skip
    search = RandomizedSearchCV(
        model, space, n_iter=TUNING_TRIALS, cv=KFold(3), random_state=0,
        scoring=lambda model, x, t: -squared_error(model, x, t, classes),
    )  # fmt: skip
    return make_pipeline(encoded, search)


def mlp(x, classes):
    numbers = make_pipeline(
        impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler()
    )
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoded = compose.make_column_transformer((one_hot, text_columns(x)), remainder=numbers)
    if classes:
        return make_pipeline(encoded, neural_network.MLPClassifier(random_state=0))
    network = neural_network.MLPRegressor(random_state=0)
    scaled = compose.TransformedTargetRegressor(network, transformer=preprocessing.StandardScaler())
    return make_pipeline(encoded, scaled)


MODELS = {make.__name__: make for make in (fastbp, catboost, tuned_boosting, mlp)}


def squared_error(model, x, t, classes):
    if not classes:
        return np.mean(np.square(model.predict(x) - t))
    truth = t[:, None] == np.asarray(model.classes_)
    return np.mean(np.square(model.predict_proba(x) - truth).sum(axis=1) + ~truth.any(axis=1))


def measure(make, path, splits):
    """The error and the seconds of a fit, over the splits."""
    table, classes = pd.read_csv(path), path.parent.name == "classes"
    x, t = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    errors, seconds = [], []
    for seed in range(splits):
        test, training = np.split(np.random.RandomState(seed).permutation(len(t)), [len(t) // 5])
        began = time.process_time()
        model = make(x, classes).fit(x.iloc[training], t[training])
        seconds.append(time.process_time() - began)
        errors.append(squared_error(model, x.iloc[test], t[test], classes))
    return np.sqrt(np.mean(errors)), np.mean(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--models", default=",".join(MODELS))
    arguments = parser.parse_args()
    names = arguments.models.split(",")
    print("| table |", " | ".join(names), "|")
    for kind in ("numbers", "classes"):
        results = []
        for path in sorted((arguments.folder / kind).glob("*.csv")):
            results.append([measure(MODELS[name], path, arguments.splits) for name in names])
            cells = (f"{error:.5g} ({seconds:.1f} s)" for error, seconds in results[-1])
            print(f"| {path.stem} |", " | ".join(cells), "|", flush=True)
        if results:
            errors, seconds = np.transpose(results, (2, 0, 1))
            ratios = np.exp(np.log(errors[:, :1] / errors).mean(axis=0))
            cells = (
                f"{r:.3f} ({s:.1f} s)" for r, s in zip(ratios, seconds.mean(axis=0), strict=True)
            )
            print(f"| {kind}: {names[0]}'s error over theirs |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        main()
