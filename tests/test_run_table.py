"""`run TABLE`, as a user types it."""

import csv
import json
import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fastbp
from fastbp.engines.architecture import Architecture

QUICK = "--epochs 30 --no-plots"


def write_table(path, rows=150, header="size,colour,price", seed=0):
    rng = np.random.default_rng(seed)
    size, red = rng.uniform(-3, 3, rows), rng.random(rows) < 0.5
    lines = [
        f"{s:.3f},{'red' if r else 'blue'},{s * s + 5 * r:.3f}"
        for s, r in zip(size, red, strict=True)
    ]
    Path(path).write_text("\n".join([header, *lines]) + "\n")


def test_a_table_beats_its_baselines_and_round_trips(fastbp_command):
    write_table("shop.csv")
    result = fastbp_command("run shop.csv --json --epochs 300 --no-plots")
    assert result["test_rmse"] < 0.1 * result["linear_rmse"] < 0.1 * result["mean_rmse"]
    assert (
        fastbp_command("predict plots/shop/model.json plots/shop/test.csv --json")["loss"]
        == result["test_loss"]
    )
    assert fastbp_command("predict plots/shop/model.json --at 2,red --json")["outputs"] == [
        pytest.approx(9, abs=0.3)
    ]


def test_the_generalization_set_has_no_say_and_baselines_are_least_squares(fastbp_command):
    for seed, name in enumerate(["train.csv", "valid.csv", "a.csv", "b.csv"]):
        write_table(name, seed=seed)
    a, b = (
        fastbp_command(
            f"run train.csv --validation valid.csv --test {n}.csv --out {n} --json {QUICK}"
        )
        for n in "ab"
    )
    assert a["test_loss"] != b["test_loss"]
    assert len({str(json.loads(Path(f"{n}/model.json").read_text())["parts"]) for n in "ab"}) == 1
    train, test = (
        np.array(
            [
                [1, size, colour == "red", price]
                for size, colour, price in list(csv.reader(Path(name).read_text().split()))[1:]
            ],
            float,
        )
        for name in ("train.csv", "a.csv")
    )
    slopes = np.linalg.lstsq(train[:, :3], train[:, 3], rcond=None)[0]
    assert a["linear_rmse"] == pytest.approx(
        np.mean((test[:, :3] @ slopes - test[:, 3]) ** 2) ** 0.5
    )
    assert a["mean_rmse"] == pytest.approx(np.mean((train[:, 3].mean() - test[:, 3]) ** 2) ** 0.5)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2\n3,5\n",
        "a,b,c\n" + "1,7,4\n2,7,4\n" * 20,
        "a,b\n" + "".join(f"{1e9 + n},{n}e-12\n" for n in range(30)),
    ],
)
def test_degenerate_tables_get_a_whole_folder(fastbp_command, text):
    Path("t.csv").write_text(text)
    result = fastbp_command("run t.csv --json --task numbers --epochs 400")
    assert result.get("test_rmse", result.get("train_rmse")) <= 0.05 * result["mean_rmse"]
    assert Path("plots/t/report.html").exists()


def test_names_stay_text_and_the_report_repeats_the_run(fastbp_command):
    write_table("<b>$x.csv", header="$\\frac{$,<script>alert(1)</script>,=1+1 $^$")
    fastbp_command("run '<b>$x.csv' --epochs 8 --average 2 --out first --animate")
    page = Path("first/report.html").read_text()
    assert "<script" not in page and "<b>" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "'=1+1" in Path("first/test.csv").read_text()
    with Image.open("first/training.gif") as gif:
        assert gif.n_frames > 3
    command = shlex.split(unescape(re.search("<pre>(.*)</pre>", page)[1]))
    again = fastbp_command(shlex.join(command[3:]) + " --json")
    assert Path(again["out"], "model.json").read_text() == Path("first/model.json").read_text()


def test_the_table_is_never_overwritten(fastbp_command):
    write_table("test.csv")
    assert "would overwrite test.csv" in fastbp_command("run test.csv --out .", status=2).err


def test_an_initial_model_must_have_the_same_inputs(fastbp_command):
    Path("t.csv").write_text("a,b,t\n" + "1,2,3\n4,5,7\n" * 9)
    fastbp_command(f"run t.csv --hidden 3 --task numbers {QUICK}")
    swapped = fastbp_command("run t.csv --inputs b,a --initial plots/t/model.json", status=2)
    assert "another order: a, b" in swapped.err


def test_classes_get_a_report_and_their_probabilities_repeat(fastbp_command):
    write_table("shop.csv")
    result = fastbp_command("run shop.csv --target colour --epochs 60 --json --out o")
    assert (result["task"], result["rows"], result["inputs"]) == ("classes", 150, ["size", "price"])
    low, high = result["test_accuracy_interval"]
    assert result["majority_accuracy"] < low < result["test_accuracy"] <= high <= 1
    page = Path("o/report.html").read_text()
    assert page.count("<img") == len(list(Path("o").glob("*.png"))) == 5
    again = fastbp_command("predict o/model.json o/test.csv --json")
    rows = list(csv.DictReader(Path("o/test.csv").read_text().splitlines()))
    assert again["outputs"] == [row["output"] for row in rows]
    assert again["probabilities"] == [
        [float(row[f"probability of {colour}"]) for colour in ("blue", "red")] for row in rows
    ]
    own = [float(row[f"probability of {row['colour']}"]) for row in rows]
    assert again["loss"] == result["test_loss"] == pytest.approx(-np.mean(np.log(own)))
    assert fastbp_command("predict o/model.json --at 0,5").out == "red\n"
    fastbp_command(f"run shop.csv --out o {QUICK}")  # all the earlier results move aside
    assert {file.name for file in Path("o").glob("*.*")} == {
        "model.json",
        "history.csv",
        "test.csv",
    }


@pytest.mark.parametrize("options", ["", "--layers 6,6 --average 2"])
def test_several_targets_train_together(fastbp_command, options):
    x = np.random.default_rng(0).normal(size=(200, 2))
    np.savetxt("t.csv", np.c_[x @ [[1, 1e4], [1, -1e4]], x], header="p,q,a,b", delimiter=",")
    result = fastbp_command(f"run t.csv --target p,q --json --out o {options} {QUICK}")
    for own in result["targets"].values():
        assert own["test_rmse"] < 0.1 * own["mean_rmse"]
    again = fastbp_command("predict o/model.json o/test.csv --json --std")
    assert again["loss"] == result["test_loss"]
    assert np.shape(again["outputs"]) == np.shape(again["std"]) == (30, 2)
    fastbp_command(f"run t.csv --target p,q --out o {options} --epochs 1 --no-plots")
    assert not Path("o/fastbp-test.csv").exists()


@pytest.mark.parametrize(
    ("options", "sizes", "activation", "output"),
    [
        ("--hidden 4", (3, 4, 1), "relu", "linear"),
        ("--layers 5,3 --activation tanh --optimizer lm", (3, 5, 3, 1), "tanh", "linear"),
        ("--layers none --target colour --optimizer gd --eta 0.01", (2, 2), "relu", "softmax"),
    ],
)
def test_a_named_architecture_gives_one_plain_network(
    fastbp_command, options, sizes, activation, output
):
    write_table("shop.csv")
    result = fastbp_command(
        f"run shop.csv {options} --average 1 --epochs 3 --no-plots --json --out o"
    )
    network = fastbp.load("o/model.json")
    assert network.architecture == Architecture(sizes, activation, output)
    assert fastbp_command("predict o/model.json o/test.csv --json")["loss"] == result["test_loss"]


def test_the_estimator_makes_the_same_model(fastbp_command):
    pandas, estimator = pytest.importorskip("pandas"), pytest.importorskip("fastbp.estimator")
    write_table("train.csv")
    write_table("new.csv", seed=1)
    fastbp_command(f"run train.csv --test new.csv --out o {QUICK}")
    train, new = (pandas.read_csv(name) for name in ("train.csv", "new.csv"))
    model = estimator.BackpropRegressor(epochs=30).fit(train[["size", "colour"]], train["price"])
    expected = model.predict(new[["size", "colour"]], return_std=True)
    assert np.array_equal(fastbp.load("o/model.json").predict(new, return_std=True), expected)
