"""A saved model gives one answer for a row, whichever way the row comes in."""

import numpy as np
import pandas as pd
import pytest

import fastbp

OWN = "--hidden 5 --epochs 10 --eta 0.01 --lam 0 --starts 1 --engine numpy --no-plots --out o"


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    a, b, fuel = *random.normal(size=(2, 80)), random.choice(["gas", "oil"], 80)
    return pd.DataFrame({"a": a, "fuel": fuel, "b": b + 5, "y": 2 * a + b + (fuel == "gas")})


def test_a_test_table_that_cannot_be_scored_does_not_cost_the_model(fastbp_command, frame):
    frame.to_csv("t.csv", index=False)
    frame.head(5).assign(y=[1, 2, 1e200, 4, 5]).to_csv("test.csv", index=False)
    fastbp_command(f"run t.csv --test test.csv {OWN}", status=2)
    assert np.isfinite(fastbp.load("o/model.json").predict(frame)).all()
