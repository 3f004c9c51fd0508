"""`run` and `columns` lose nothing. Where they could guess, they measure or ask."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import fastbp
from fastbp.base.errors import Question
from fastbp.estimator import BackpropRegressor
from fastbp.tables.columns import numbered_columns
from fastbp.workflows.fitting import Rows, groups, task
from tests.test_export_tables import assert_exports_agree

pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning", "ignore:.*float_precision")


@pytest.fixture
def run(fastbp_command):
    """Runs the default model, in short, on some columns. Returns the JSON or what was printed."""

    def run(columns, options="--json", epochs=30, status=0):
        pd.DataFrame(columns).to_csv("t.csv", index=False)
        return fastbp_command(f"run t.csv --epochs {epochs} --no-plots --out o {options}", status)

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def error_on(columns):
    frame = pd.DataFrame(columns)
    return np.sqrt(np.mean((fastbp.load("o/model.json").predict(frame) - frame["y"]) ** 2))


def test_rare_claims_are_named_and_stay(run, rng):
    paid = np.where(rng.random(1500) < 0.015, rng.uniform(2000, 6000, 1500).round(), 0)
    table = {"a": rng.normal(size=1500), "b": rng.normal(size=1500), "paid": paid}
    result = run(table)
    assert result["rows"] == 1500 and result["wild_lines"] == (2 + np.flatnonzero(paid)).tolist()
    assert fastbp.load("o/model.json").predict(table).mean() == pytest.approx(paid.mean(), rel=0.3)
    option = f"--missing paid={paid[paid > 0][0]:.0f}"
    assert option in run(table, "", 1).err
    assert run(table, f"--json {option}", 1)["rows"] == 1499


def test_a_blank_is_a_value(run, rng):
    garage, alarm = (
        rng.random(600) < 0.4,
        np.where(rng.random(600) < 0.15, rng.integers(1, 4, 600), 0),
    )
    x = rng.normal(size=600)
    table = {
        "x": x,
        "garage": np.where(garage, "yes", ""),
        "alarm": np.array(["", "E1", "E2", "E3"])[alarm],
    }
    result = run(table | {"y": x + 10 * garage + 20 * alarm}, epochs=60)
    assert result["inputs"] == ["x", "garage", "alarm"] and result["test_rmse"] < 0.7


def test_one_common_value_among_rare_ones_is_an_input_and_new_ones_are_rare_too(run, rng):
    def table(count, prefix):
        is_usual, x = rng.random(count) < 0.5, rng.normal(size=count)
        shop = np.where(is_usual, "web", [f"{prefix} {k}" for k in range(count)])
        return {"x": x, "shop": shop, "y": x + 10 * is_usual}

    assert run(table(400, "shop"))["inputs"] == ["x", "shop"]
    assert error_on(table(200, "other")) < 0.5
    assert not fastbp.load("o/model.json").outside({"x": 0, "shop": "new"})[0]


def weighings(rng, name, label="{}", first=0, count=40):
    own, start = rng.normal(0, 5, (2, count)).repeat(8, axis=1)
    week = np.tile(np.arange(8), count)
    ids = [label.format(first + k) for k in range(count) for _ in range(8)]
    return {
        name: ids,
        "week": week,
        "start": start,
        "y": start + 2 * week + own + rng.normal(size=len(own)),
    }


@pytest.mark.parametrize(("name", "label"), [("mouse", "{}"), ("Pig", "P{}"), ("engine", "{:03}")])
def test_known_and_new_animals_each_get_their_error(run, fastbp_command, rng, name, label):
    table = pd.DataFrame(weighings(rng, name, label)).sample(frac=1, random_state=0)
    result = run(table, epochs=80)
    assert (result["group"], result["split"], result["rows"]) == (name, "group", 320)
    on_new = error_on(weighings(rng, name, label, first=100, count=400))
    low, high = result["test_rmse_interval"]
    assert result["test_rmse_known"] < 2 < low < on_new < min(high, 6)
    assert error_on(table) < 1.5  # it knows the animals that it was tested on as new, too
    for file, key in (("test.csv", "test_rmse"), ("test-known.csv", "test_rmse_known")):
        again = fastbp_command(f"predict o/model.json o/{file} --json")
        assert (
            again["outputs"]
            == pd.read_csv(f"o/{file}", float_precision="round_trip")["output"].tolist()
        )
        assert again["loss"] == pytest.approx(result[key] ** 2)
    assert set(pd.read_csv("o/test.csv")[name].value_counts()) == {8}


def test_the_last_line_has_both_errors_and_every_use_of_the_model_serves_both(run, rng, tmp_path):
    last = run(weighings(rng, "device"), "").out.splitlines()[-1]
    assert "on new values of 'device', and" in last and last.endswith("on known ones.")
    model = fastbp.load("o/model.json")
    assert json.loads(Path("o/model.json").read_text())["format"] == 3
    rows = pd.DataFrame(
        {"device": ["3", "99", None, "7"], "week": [1, 2, 3, 4], "start": [0, 1, 2, 9.0]}
    )
    assert_exports_agree(model, rows, tmp_path)
    y, deviations = model.predict(rows, return_std=True)
    assert min(deviations[1:3]) > 1.5 * deviations[0]
    assert [fastbp.explain(model, rows[k : k + 1]).output for k in range(4)] == y.tolist()


def test_an_estimator_serves_both_too(rng):
    table, new = (
        pd.DataFrame(weighings(rng, "Chick", first=k, count=60 + 5 * k)) for k in (0, 100)
    )
    table, new = (frame.astype({"Chick": int}) for frame in (table, new))
    model = BackpropRegressor(epochs=60).fit(table.drop(columns="y"), table["y"])
    errors = [np.std(model.predict(f.drop(columns="y")) - f["y"]) for f in (table, new)]
    assert errors[0] < 1.5 and errors[1] < 6 and "for new values, by 'Chick'" in model.split_


@pytest.mark.parametrize("count", [19, 20])
def test_one_more_store_changes_nothing(run, rng, count):
    store, x = rng.integers(count, size=1000), rng.normal(size=1000)
    table = {
        "store_id": store,
        "x": x,
        "y": rng.normal(0, 120, count)[store] + 20 * x + rng.normal(0, 5, 1000),
    }
    result = run(table, epochs=60)
    assert result["test_rmse_known"] < 7 and result["test_rmse"] > 20 and error_on(table) < 7


def test_individuals_that_follow_one_another_in_time_are_all_new(run, rng):
    table = weighings(rng, "batch") | {"day": pd.date_range("2020", periods=320)}
    result = run(table, "--json --target y", 4)
    assert result["split"] == "time" and "test_rmse_known" not in result
    assert pd.read_csv("o/test.csv")["batch"].value_counts().to_dict() == {
        f"{k} (new)": 8 for k in range(34, 40)
    }


def numbers(x, t, name="y"):
    return Rows(numbered_columns(x.shape[1]), x + 0.0, t[:, None] + 0.0, (name,), np.arange(len(t)))


@pytest.mark.parametrize("seed", range(8))
def test_individuals_are_found_among_quantities_and_only_if_they_matter(seed):
    rng = np.random.default_rng(seed)
    count, size = rng.integers(15, 80), rng.integers(4, 20)
    who, noise = np.arange(count).repeat(size), rng.normal(size=count * size)
    age, hour = rng.integers(20, 60, count)[who], rng.integers(24, size=len(who))
    x = np.column_stack([age, hour, rng.normal(size=len(who)), who])
    t = np.sin(age / 6) * 3 + 3 * np.cos(hour / 4) + x[:, 2] + noise
    assert groups.find(numbers(x, t)) is None
    assert groups.find(numbers(x, t + rng.normal(0, 3, count)[who])) == 3


@pytest.mark.parametrize("name", ["RowNumber", "S.No", "level_0", "k"])
def test_a_number_that_counts_sorted_rows_is_left_out_or_asked_about(run, rng, name):
    table = {
        name: np.arange(1, 201),
        "noise": rng.normal(size=200),
        "kind": np.repeat(["a", "b"], 100),
    }
    if name == "k":
        assert "--ignore k if so, or --inputs k,noise" in run(table, "", status=2).err
        assert run(table, "--json --inputs k,noise", 4)["inputs"] == ["k", "noise"]
        with pytest.warns(fastbp.FastbpWarning, match="'k' counts the rows"):
            BackpropRegressor(epochs=1).fit(
                pd.DataFrame(table)[["k", "noise"]], np.sort(table["noise"])
            )
    result = run(table, "--json" + " --ignore k" * (name == "k"))
    assert result["inputs"] == ["noise"] and result["test_accuracy"] < 0.75


def test_a_step_that_the_target_follows_is_an_input(run, rng):
    table = {"step": np.arange(100), "b": rng.normal(size=100), "y": np.arange(100) ** 1.5}
    assert run(table, epochs=2)["inputs"] == ["step", "b"]


def test_a_column_that_gives_the_target_away_is_named(run, rng):
    left = rng.random(300) < 0.3
    table = {
        "x": left + rng.normal(size=300),
        "status": np.where(left, "closed", "open"),
        "left": left,
    }
    assert "'status' alone explains the target" in run(table, "", 4).out
    assert run(table | {"status": rng.permutation(table["status"])}, epochs=1)["giveaways"] == []


def settled(x, t, name="y"):
    try:
        return "classes" if task.are_classes(numbers(x, t, name)) else "numbers"
    except Question:
        return "asked"


@pytest.mark.parametrize("seed", range(6))
def test_numbers_or_classes_are_settled_only_beyond_doubt(seed):
    rng = np.random.default_rng(seed)
    K, x = rng.integers(7, 11), rng.normal(size=(600, 6))
    signal = x[:, 0] + x[:, 1] ** 2 + rng.uniform(0.3, 1) * rng.normal(size=600)
    kinds = rng.integers(K, size=600)
    assert (
        settled(x, np.searchsorted(np.quantile(signal, np.arange(1, K) / K), signal)) == "numbers"
    )
    assert settled(x, rng.poisson(np.exp(0.5 + x[:, 0] / 2))) == "numbers"
    assert settled(x + 3 * rng.normal(size=(K, 6))[kinds], kinds) != "numbers"
    assert settled(x + 3 * rng.normal(size=(K, 6))[kinds], kinds, "class") != "numbers"
    assert settled(x, (x @ rng.normal(size=(6, K))).argmax(axis=1)) != "numbers"
    assert settled(x, np.minimum(rng.poisson(np.exp(x[:, 0] - 1)), 2), "claims") == "asked"
    assert settled(x, kinds) == "asked"


def test_digits_are_classes_and_their_linear_baseline_is_logistic(run):
    digits = load_digits(as_frame=True).frame
    result = run(digits, epochs=2)
    test = pd.read_csv("o/test.csv")[digits.columns].astype(float)
    training = digits.merge(test, how="left", indicator=True).query("_merge == 'left_only'")
    peer = LogisticRegression(max_iter=500).fit(
        training[digits.columns[:-1]] / 16, training["target"]
    )
    assert result["classes"] == list(range(10))
    assert result["linear_accuracy"] == pytest.approx(
        peer.score(test[digits.columns[:-1]] / 16, test["target"]), abs=0.015
    )


def test_a_mark_belongs_to_its_column(run, fastbp_command, rng):
    table = pd.DataFrame(
        {
            "age": rng.uniform(20, 40, 100),
            "weight": rng.integers(80, 120, 100),
            "temp": rng.normal(size=100),
        }
    )
    table["y"] = table["age"] + table["weight"]
    table.loc[[3, 50], ["age", "weight"]], table.loc[7, "temp"] = 99, -999
    assert "'age' is 99 on lines 5, 52" in run(table, "", status=2).err
    assert "--missing temp=-999 if so" in run(table, "--missing age=99", status=2).err
    options = "--json --missing age=99 --missing temp=-999"
    assert [c["gaps"] for c in fastbp_command(f"columns t.csv {options}")["columns"]] == [
        2,
        0,
        1,
        0,
    ]
    run(table, "--missing age=99 --missing temp=NA", 2)
    assert np.isnan(fastbp.load("o/model.json").matrix(table)).sum(axis=0).tolist() == [2, 0, 0]
    assert "no column 'agee'" in run(table, "--missing agee=99", status=2).err


def test_each_series_has_its_own_baselines_and_the_run_says_when_one_wins(run, rng):
    months = pd.date_range("2015-01", periods=60, freq="MS")
    season = 300 * rng.normal(size=(8, 12))[:, months.month - 1]
    sales = pd.DataFrame(
        (1000 * np.arange(8)[:, None] + season + rng.normal(size=(8, 60))).T,
        months,
        list("ABCDEFGH"),
    )
    table = sales.melt(var_name="city", value_name="sales", ignore_index=False).reset_index(
        names="month"
    )
    result = run(table, epochs=4)
    assert result["last_rmse"] == pytest.approx(
        np.sqrt(((sales[-9:] - sales.iloc[-10]) ** 2).mean(axis=None))
    )
    assert result["last_year_rmse"] == pytest.approx(
        np.sqrt((sales.diff(12)[-9:] ** 2).mean(axis=None))
    )
    assert "the last training year does better" in run(table, "", 4).out
    days = pd.date_range("2020", periods=100)
    assert run({"day": days, "y": 1.5 * days.day_of_week}, epochs=1)["last_week_rmse"] == 0


def test_a_class_that_training_lacks_counts_as_wrong(run, rng):
    x = rng.normal(size=100)
    table = pd.DataFrame({"x": x, "y": np.where(x > 0, "up", "down")})
    pd.DataFrame({"x": [2, -2, 0, 1], "y": ["up", "down", "flat", "flat"]}).to_csv(
        "new.csv", index=False
    )
    result = run(table, "--json --test new.csv")
    assert result["classes"] == ["down", "up", "flat"] and result["test_accuracy"] == 0.5
    assert np.sum(result["confusion"], axis=1).tolist() == [1, 1, 2]
    assert pd.read_csv("o/test.csv")["y"].tolist() == ["up", "down", "flat", "flat"]
    assert "Training has no class 'flat'" in run(table, "--test new.csv").out


@pytest.mark.parametrize("written", ["%Y%m%d", "year and month", "year and month's name"])
def test_dates_in_digits_or_in_two_columns_split_in_time(run, rng, written):
    months = pd.date_range("2010", periods=100, freq="MS")
    month = months.month_name() if "name" in written else months.month
    table = (
        {"k": months.strftime(written)} if "%" in written else {"year": months.year, "month": month}
    )
    result = run(
        pd.DataFrame(table | {"y": np.arange(100) + 0.5}).sample(frac=1, random_state=0), epochs=1
    )
    assert result["split"] == "time" and pd.read_csv("o/test.csv")["y"].min() == 85.5


def test_no_end_does_not_decide_the_split(run, rng):
    start = pd.date_range("2020", periods=100)
    end = np.where(
        rng.random(100) < 0.2, "9999-12-31", (start + pd.Timedelta(days=30)).strftime("%F")
    )
    run({"start": start, "end": end, "y": np.arange(100) + 0.5}, epochs=1)
    assert pd.read_csv("o/test.csv")["y"].min() == 85.5


@pytest.mark.parametrize(
    ("labels", "options"),
    [(["038.1", "250.1", "250.10", "38.1"], "--task classes"), (["01", "02", "10"], ""),
     (["1", "2", "3", "U"], ""), (["1", "2", "3", "3b"], "")],
)  # fmt: skip
def test_labels_stay_as_they_were_typed(run, fastbp_command, labels, options):
    codes = np.arange(120) % len(labels)
    result = run(
        {"x": codes + np.linspace(0, 0.1, 120), "y": np.array(labels)[codes]},
        f"--json {options}",
        60,
    )
    assert result["classes"] == labels
    assert fastbp_command("predict o/model.json t.csv --json")["accuracy"] == 1


def test_a_group_may_have_any_labels(run, rng):
    invoices = [*map(str, range(536300, 536339)), "C536379"]
    table = {
        "invoice": np.repeat(invoices, 3),
        "x": rng.normal(size=120),
        "y": rng.normal(size=120),
    }
    assert "--categorical invoice" in run(table, "", status=2).err
    assert run(table, "--json --group invoice", 1)["split"] == "group"


PEOPLE = "id,name,born,fuel,share,y\n" + "".join(
    f"{k},P{k},2001-02-{k + 1:02},{['gas', 'oil', ''][k % 3]},{k}%,{k / 2}\n" for k in range(12)
)


def test_columns_shows_each_one_and_run_shows_the_same(fastbp_command):
    Path("t.csv").write_text(PEOPLE)
    result = fastbp_command("columns t.csv --ignore share --json")
    found = [[c[key] for key in ("name", "type", "role", "gaps")] for c in result["columns"]]
    assert result["rows"] == 12 and found == [
        ["id", "number", "ignored", 0], ["name", "text", "ignored", 0],
        ["born", "date", "input", 0], ["fuel", "category", "input", 4],
        ["share", "number", "ignored", 0], ["y", "number", "target", 0],
    ]  # fmt: skip
    born, fuel, share = result["columns"][2:5]
    assert (born["low"], born["high"], share["high"]) == ("2001-02-01", "2001-02-12", 0.11)
    assert fuel["categories"] == ["gas", "oil"]
    listing = fastbp_command("columns t.csv").out
    assert (
        "gas, oil" in listing and listing in fastbp_command("run t.csv --epochs 1 --no-plots").err
    )


def test_columns_shows_a_column_that_it_cannot_read_and_then_stops(fastbp_command):
    Path("t.csv").write_text(PEOPLE.replace("5%", "some"))
    printed = fastbp_command("columns t.csv", status=2)
    assert "born" in printed.out and "line 7, column 5 ('share'): 'some'" in printed.err
    for option in ("--missing share=some", "--ignore share", "--categorical share"):
        assert option in printed.err
        fastbp_command(f"columns t.csv {option}")


@pytest.mark.parametrize(("typed", "status"), [("7\n2\n1\n", 0), ("2\n\n", 2)])
def test_at_a_terminal_the_question_is_put(run, monkeypatch, rng, typed, status):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    monkeypatch.setattr("fastbp.cli.asking.can_ask", lambda _: True)
    printed = run({"x": [-999, *rng.uniform(size=59)], "y": np.arange(60) % 3}, "", 1, status)
    assert "2. --missing x=NA  if it is real" in printed.err
    assert "next time, pass --missing x=NA" in printed.err
    assert ("Test RMSE" in printed.out) == (status == 0)
