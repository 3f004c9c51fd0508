"""Columns that have names are matched by them, wherever a DataFrame is taken."""

import numpy as np
import pandas as pd
import pytest

import fastbp

QUICK = {"epochs": 4, "batch_size": 20, "engine": "numpy"}
X = np.random.default_rng(0).normal(size=(60, 2))
T = np.column_stack([X[:, 0] * X[:, 1], 5 * X[:, 0]])


@pytest.mark.parametrize(("inputs", "targets"), [("a b", "p q"), ("x1 x2", "t1 t2")])
def test_resuming_on_columns_in_another_order(inputs, targets):
    x, t = pd.DataFrame(X, columns=inputs.split()), pd.DataFrame(T, columns=targets.split())
    run = fastbp.train(x, t, **QUICK)
    same = fastbp.train(x, t, resume=run, epochs=6)
    swapped = fastbp.train(x.iloc[:, ::-1], t.iloc[:, ::-1], resume=run, epochs=6)
    assert np.array_equal(swapped.last.theta, same.last.theta)


@pytest.mark.parametrize("labels", [(3, 7), (False, True), ("no", "yes")])
def test_a_column_for_each_class_names_the_classes(labels):
    y = np.array(labels)[(X[:, 0] > 0).astype(int)]
    t = pd.get_dummies(y)
    network = fastbp.train(X, t, output="softmax", **QUICK).network
    assert network.classes == labels
    assert network.loss(X, t.iloc[:, ::-1]) == network.loss(X, y)


def test_explain_takes_its_targets_by_name():
    t = pd.DataFrame(T, columns=["p", "q"])
    network = fastbp.train(X, t, **QUICK).network
    for row in (t.iloc[:1, ::-1], t.iloc[0, ::-1]):
        assert np.array_equal(fastbp.explain(network, X[0], row).raw_t, T[0])


def test_figures_take_their_targets_by_name():
    from fastbp.reporting.figures.fitted import checked

    t = pd.DataFrame(T, columns=["p", "q"])
    network = fastbp.train(X, t, **QUICK).network
    assert np.array_equal(checked(network, X, t.iloc[:, ::-1]).t, T)
