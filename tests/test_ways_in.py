"""A saved model gives one answer for a row, whichever way the row comes in."""

from pathlib import Path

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


def typed(fastbp_command, *rows):
    return fastbp_command("predict o/model.json --json " + " ".join(f"--at={row}" for row in rows))


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize("has_gaps", [False, True], ids=["one network", "a table's model"])
def test_gaps_marks_and_unseen_text_give_what_they_give_in_a_file(fastbp_command, frame, has_gaps):
    frame.loc[: 8 * has_gaps - 1, "b"] = -999
    frame.to_csv("t.csv", index=False)
    fastbp_command(f"run t.csv --missing=-999 {OWN}")
    model = fastbp.load("o/model.json")
    assert isinstance(model, fastbp.TableModel) == has_gaps

    rows = ["1,gas,", "1,gas,-999", "1,gas,-999.0", "1,coal,5", "1,,5", "1,oil,5"]
    Path("new.csv").write_text("\n".join(["a,fuel,b", *rows, ""]))
    from_file = fastbp_command("predict o/model.json new.csv --json")["outputs"]
    assert from_file[0] == from_file[1] == from_file[2]
    assert typed(fastbp_command, *rows)["outputs"] == from_file
    assert model.predict(pd.read_csv("new.csv")).tolist() == from_file
