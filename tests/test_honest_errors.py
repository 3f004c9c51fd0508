"""`run TABLE` on tables whose errors used to flatter, or whose models were worse than need be."""

import io
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.tables.columns import Column
from fastbp.workflows.fitting import Rows, intervals, splitting

pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


@pytest.fixture
def run(fastbp_command):
    """Runs the default model, in short, on a DataFrame. Returns the JSON or what was printed."""

    def run(frame, options="--json", epochs=30, status=0):
        frame.to_csv("t.csv", index=False)
        return fastbp_command(f"run t.csv --epochs {epochs} --no-plots --out o {options}", status)

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def table(x, **more):
    return pandas.DataFrame(x).add_prefix("x").assign(**more)


def error_on(frame):
    return np.sqrt(np.mean((fastbp.load("o/model.json").predict(frame) - frame["y"]) ** 2))


def held_out():
    return pandas.read_csv("o/test.csv")


def patients(rng, name="patient_id", label="{}"):
    x = rng.normal(size=(60, 4)).repeat(10, axis=0) + rng.normal(0, 0.01, (600, 4))
    ids = [label.format(n) for n in np.arange(60).repeat(10)]
    return table(x, **{name: ids}, y=x[:, 0] + rng.normal(0, 2, 60).repeat(10))


def test_the_split_can_be_chosen(run, rng):
    frame = patients(rng).assign(ward=np.arange(600) // 30, step=np.arange(600)[::-1] / 2)
    options = "--json --target y --hidden 2 --starts 1 "
    assert run(frame, options + "--group ward", 1)["inputs"] == [
        "x0",
        "x1",
        "x2",
        "x3",
        "patient_id",
        "step",
    ]
    assert set(held_out()["ward"].value_counts()) == {30}
    assert run(frame, options + "--time step", 1)["split"] == "time"
    assert held_out()["step"].min() == 255
    assert run(frame, options + "--split random", 1)["split"] == "random"
    assert held_out()["patient_id"].nunique() > 30
    assert "choose one" in run(frame, "--split random --group ward", status=2).err


def test_equal_rows_stay_in_one_set(run, rng):
    x = rng.normal(size=(200, 6))
    frame = table(x, y=x[:, 0] + rng.normal(size=200))
    result = run(pandas.concat([frame] * 3).sample(frac=1, random_state=0))
    assert set(held_out()["x0"].value_counts()) == {3}
    assert result["test_rmse"] > 0.7 and result["validation_loss"] > 0.7


def test_a_few_cases_that_recur_are_all_learned(run):
    frame = pandas.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    assert run(pandas.concat([frame] * 30))["test_accuracy"] == 1


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%d.%m.%Y %H:%M", "%Y%m%d"])
def test_a_table_with_dates_is_tested_on_its_latest_rows(run, rng, written):
    days = pandas.date_range("2020-01-01", periods=400)
    frame = table(rng.normal(size=(400, 4)).cumsum(axis=0), date=days.strftime(written))
    frame["y"] = rng.normal(size=400).cumsum()
    printed = run(frame.sample(frac=1, random_state=0), "", 10)
    assert "in time, holding out the latest by 'date'" in printed.out
    assert "latest 85 training rows" in printed.out
    assert sorted(held_out()["date"]) == list(days[-60:].strftime("%Y-%m-%d"))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_long_tail_gets_a_wide_interval_and_no_negative_predictions(run, rng, seed):
    x = rng.normal(size=(20_600, 3))
    frame = table(x, y=np.exp(x[:, 0] + 0.5 * x[:, 1] + 0.7 * rng.normal(size=len(x))))
    low, high = run(frame[:600], f"--json --seed {seed}")["test_rmse_interval"]
    assert low < error_on(frame[600:]) < high
    assert fastbp.load("o/model.json").predict(frame[600:5000] * 2).min() > 0


def test_a_training_error_is_called_that_everywhere(fastbp_command):
    Path("t.csv").write_text("a,y\n1,2\n2,5\n3,7\n")
    printed = fastbp_command("run t.csv --out o")
    page = Path("o/report.html").read_text()
    for text in (printed.out + printed.err, page):
        assert "training error" in text
        assert not any(word in text.lower() for word in ("generalization", "test r"))
    result = fastbp_command("run t.csv --out o --json --no-plots")
    assert "train_rmse" in result and not any("test" in key or "valid" in key for key in result)
    assert list(json.loads(Path("o/model.json").read_text())["losses"]) == ["train"]


def test_rows_with_gaps_train_and_get_predictions(run, fastbp_command, rng):
    x = rng.normal(size=(500, 20))
    result = run(table(np.where(rng.random(x.shape) < 0.15, np.nan, x), y=x[:, :3].sum(axis=1)))
    assert result["rows"] == 500 and result["test_rmse"] < 0.6 * result["mean_rmse"]
    assert None not in fastbp_command("predict o/model.json t.csv --json")["outputs"]


def test_a_few_ids_and_many_names_are_categories(run, rng):
    store, city = rng.integers(5, size=600), np.arange(600) % 60
    y = rng.normal(0, 3, 5)[store] + rng.normal(0, 3, 60)[city] + 0.1 * rng.normal(size=600)
    frame = table(
        rng.normal(size=(600, 2)), store_id=store + 100, city=[f"c{n}" for n in city], y=y
    )
    result = run(frame, epochs=60)
    assert result["inputs"] == ["x0", "x1", "store_id", "city"]
    assert result["test_rmse_known"] < 0.15 * y.std()
    assert result["importances"]["city"] > 5 * result["importances"]["x0"]


def test_time_is_a_number_with_its_seasons(run, fastbp_command, rng):
    months, k = pandas.date_range("1960-01", periods=108, freq="MS"), np.arange(108)
    sales = 9000 + 80 * k + 3000 * np.sin(k * np.pi / 6) + rng.normal(0, 300, 108)
    result = run(pandas.DataFrame({"Month": months.strftime("%Y-%m"), "Sales": sales}), epochs=200)
    assert result["inputs"] == ["Month"] and result["test_rmse"] < 0.4 * result["last_rmse"]
    (april,) = fastbp_command("predict o/model.json --at 1969-04 --json")["outputs"]
    assert april == pytest.approx(9000 + 80 * 111 + 3000, rel=0.08)


@pytest.mark.parametrize("options", ["", "--hidden 4 --average 1"])
def test_a_category_that_only_held_out_rows_have_is_unseen(run, fastbp_command, rng, options):
    frame = table(x := rng.normal(size=(100, 1)), kind=["a", "b"] * 50, y=x[:, 0] + 5)
    run(frame, options, 4)
    row = frame.index[frame["x0"].round(9).isin(held_out()["x0"].round(9))][0]
    frame.loc[row, "kind"] = "c"
    assert "does not cover 1 test row" in run(frame, options, 4).err
    assert fastbp.load("o/model.json").columns[1].categories == ("a", "b")
    assert held_out().loc[0, ["kind", "outside"]].tolist() == ["c", "kind has an unseen category"]
    again = fastbp_command("predict o/model.json o/test.csv --json")["outputs"]
    assert again == pandas.read_csv("o/test.csv", converters={"output": float})["output"].tolist()


def test_each_row_outside_the_training_range_is_flagged(run, fastbp_command, rng):
    run(table(x := rng.uniform(size=(100, 2)), y=x.sum(axis=1)), epochs=4)
    Path("new.csv").write_text("x0,x1\n0.5,0.5\n9,0.5\n0.5,0.2\n0.5,-7\n")
    printed = fastbp_command("predict o/model.json new.csv --std")
    rows = pandas.read_csv(io.StringIO(printed.out))
    assert rows["outside"].fillna("").tolist() == [
        "", "x0 is far above the training range", "", "x1 is far below the training range"
    ]  # fmt: skip
    assert "on line 3" in printed.err and "on line 5" in printed.err
    assert rows["output std"][1] > rows["output std"][0] > 0


def test_dates_that_cannot_be_read_are_a_question(run, rng):
    frame = table(
        rng.normal(size=(40, 1)), date=[f"week {n} of 2020" for n in range(40)], y=range(40)
    )
    assert "latest rows cannot be held out" in run(frame, "", status=2).err
    assert run(frame, "--json --split random", 4)["inputs"] == ["x0"]


def test_classes_with_decimal_commas_are_found_again(fastbp_command):
    Path("t.csv").write_text("a;y\n" + "".join(f"{n};{n // 20},5\n" for n in range(40)))
    fastbp_command("run t.csv --epochs 40 --no-plots --out o")
    result = fastbp_command("predict o/model.json t.csv --json")
    assert result["classes"] == ["0.5", "1.5"] and result["accuracy"] > 0.9


def panel(rng, name, shocks, ids=60):
    """Every id on every date. The target has a part that all ids share on that date."""
    days = pandas.date_range("2020", periods=len(shocks), freq="W")
    x = rng.normal(size=(ids * len(days), 1))
    y = 8 * x[:, 0] + np.tile(shocks, ids) + 0.2 * rng.normal(size=len(x))
    return table(x, **{name: np.arange(ids).repeat(len(days))}, date=np.tile(days, ids), y=y)


def test_ids_that_share_their_dates_are_tested_as_new_ids_on_later_dates(run, rng):
    frame = panel(rng, "customer_id", np.resize([1, -1, -1, 1, -1], 20))
    result = run(frame, "--json --group customer_id --time date")
    assert (result["split"], result["rows"]) == ("time", 1200)
    assert held_out()["date"].min() == str(frame["date"][17].date())
    assert result["test_rmse"] > 0.7 and result["later_rmse"] > 0.7 and result["earlier_rmse"] > 0
    assert result["validation_loss"] > 0.5


@pytest.mark.parametrize("seed", range(20))
def test_no_training_row_shares_its_group_or_its_time_with_a_held_out_one(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(rng.choice([4, 30, 200]), size=400)
    times = (groups / groups.max() * rng.choice([0, 30, 3000]) + rng.integers(20, size=400)).round()
    rows = Rows((), np.empty((400, 0)), times[:, None], ("y",), groups, groups=groups, times=times)
    kept, held = splitting.test_split(rows, seed)
    assert len(kept) > 150 and not set(groups[kept]) & set(groups[held])
    assert np.mean(times[held] > times[kept].max()) >= 0.8


def test_dates_of_birth_are_no_order_in_time(run, rng):
    frame = table(x := rng.normal(size=(60, 1)), DOB=pandas.date_range("1950", periods=60), y=x)
    assert run(frame, epochs=2)["split"] == "random"


def test_an_interval_allows_for_few_groups_and_for_few_times(rng):
    groups, times = np.arange(8).repeat(30), np.tile(np.arange(30.0), 8)
    losses = np.square(rng.normal(size=8))[groups]
    rows = Rows((), np.empty((240, 0)), times[:, None], ("y",), groups, groups=groups, times=times)
    low, high = intervals.widest(rows, partial(intervals.of_mean_loss, losses))
    assert low < 0.6 * losses.mean() and high > 2 * losses.mean()
    two_days = replace(rows, groups=None, times=times % 2)
    assert intervals.widest(two_days, partial(intervals.of_mean_loss, 1 + times % 2))[1] > 4


def test_whole_numbers_that_measure_something_are_no_ids(run, rng):
    age = rng.integers(20, 60, 200)
    frame = table(np.column_stack([age**2, np.log(age)]), age=age, y=age + rng.normal(size=200))
    assert run(frame, epochs=2)["inputs"] == ["x0", "x1", "age"]
    frame = patients(rng).assign(income=rng.integers(10_000, 90_000, 60).repeat(10))
    run(frame, "--target y", 2)
    assert fastbp.load("o/model.json").columns[-1] == Column("income")


def test_a_test_file_is_checked_for_training_rows_and_its_groups_count(run, rng):
    frame = patients(rng)
    frame[490:].to_csv("test.csv", index=False)
    assert "test.csv repeats 10 rows of t.csv" in run(frame[:500], "--test test.csv", 2).err
    low, high = run(frame[:490], "--test test.csv --json", 2)["test_rmse_interval"]
    assert high > 2 * low  # eleven patients say little, however many rows they have


@pytest.mark.parametrize("seed", range(5))
def test_groups_that_have_a_rare_class_are_dealt_out_evenly(seed):
    groups, t = np.arange(80).repeat(5), np.zeros((400, 1))
    t[4:40:5] = 1
    rows = Rows((), np.empty((400, 0)), t, ("y",), groups, (0, 1), groups=groups)
    assert [t[held].sum() for _, held in splitting.folds(rows, 8, seed)] == [1] * 8


def test_a_class_that_is_untested_or_only_a_spelling_is_named(run, rng):
    frame = table(rng.normal(size=(61, 1)), y=["Yes", *["no", "yes"] * 30])
    printed = run(frame, "", 2)
    assert "No test row is of class 'Yes'" in printed.out
    assert "in 'y', some values differ only in letter case" in printed.err


def test_a_plain_network_takes_gaps_as_its_command_does(run, fastbp_command, rng):
    run(table(x := rng.normal(size=(60, 1)), kind=["a", "b"] * 30, y=x[:, 0]), "--hidden 2", 2)
    new = pandas.DataFrame({"kind": ["a", "z"], "x0": [np.nan, 1]})
    new.to_csv("new.csv", index=False)
    outputs = fastbp_command("predict o/model.json new.csv --json")["outputs"]
    assert fastbp.load("o/model.json").predict(new).tolist() == outputs


@pytest.mark.parametrize("options", ["", "--hidden 3 --starts 1"])
def test_the_test_rows_have_no_say_in_the_model_or_its_encodings(run, rng, options):
    frame = table(x := rng.normal(size=(80, 2)), y=x[:, 0] + rng.normal(size=80))
    run(frame, options, 4)
    first = fastbp.load("o/model.json").predict(x)
    frame[frame["x0"].round(9).isin(held_out()["x0"].round(9))] *= 1.7
    run(frame, options, 4)
    assert np.array_equal(fastbp.load("o/model.json").predict(x), first)
