"""What a failed run says is true, and its advice works when it is followed."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp import problems
from tests import reference
from tests.helpers import smooth_data

QUIETLY = "--no-plots --json"
XOR = problems.xor().training


def advice_in(diagnosis):
    return re.search("Try it with (.*) instead", diagnosis)[1]


def winner(result):
    return result["winner_command"].removeprefix("python -m fastbp ")


def weights(result):
    return fastbp.load(Path(result["out"], "model.json")).theta.tobytes()


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        ("--eta 1", ["η is too large"]),
        ("--eta 3 --seed 7 --batch-size full --starts 32", ["η is too large"]),
        ("--eta 0.00001 --starts 16", ["η is too small"]),
        ("--epochs 2 --seed 3", ["T is too small"]),
        ("--eta 1 --epochs 2", ["η is too large", "T is too small"]),
        ("--lam 0.1", ["λ is too large"]),
        ("--hidden 1", ["a layer of one unit"]),
        ("--layers none --activation tanh --starts 4", ["a network with no hidden layer"]),
        ("--output relu --no-scale --no-shuffle --starts 1", ["the output relu was off"]),
    ],
)
def test_xor_names_the_cause_and_its_advice_solves_it(fastbp_command, options, causes):
    result = fastbp_command(f"run xor {options} {QUIETLY}")
    found = re.findall("because (.*?)[;.] ", result["diagnosis"])
    assert not result["solved"] and len(found) == len(causes)
    assert all(text.startswith(cause) for text, cause in zip(found, causes, strict=True))
    mended = fastbp_command(f"run xor {options} {advice_in(result['diagnosis'])} {QUIETLY}")
    assert mended["solved"] and "diagnosis" not in mended


def test_a_run_that_was_stopped_early_is_told_so(fastbp_command):
    diagnosis = fastbp_command(f"run xor --stop-after 3 {QUIETLY}")["diagnosis"]
    assert "stopped at epoch 3. Try it without --stop-after" in diagnosis


def test_the_winning_start_with_two_epochs_needs_more_epochs(fastbp_command):
    alone = winner(fastbp_command(f"run xor --seed 11 {QUIETLY}"))
    result = fastbp_command(f"{alone} --epochs 2 {QUIETLY}")
    assert "T is too small" in result["diagnosis"] and list(result["advice"]) == ["epochs"]
    assert fastbp_command(f"{alone} {advice_in(result['diagnosis'])} {QUIETLY}")["solved"]


def test_a_local_minimum_is_named_only_where_there_is_one(fastbp_command):
    """Judged apart from fastbp's own experiments: no small move lowers the loss by much."""
    rng, minima = np.random.default_rng(0), 0
    for start in range(14):
        result = fastbp_command(f"run xor --eta 0.02 --lam 0 --starts 1 --start {start} {QUIETLY}")
        if "local minimum" in result.get("diagnosis", ""):
            minima += 1
            theta = fastbp.load(Path(result["out"], "model.json")).theta
            nearby = theta + rng.normal(0, 0.01, (300, len(theta)))
            lowest = min(reference.loss(each, *XOR, 0, "relu") for each in nearby)
            assert lowest > 0.98 * result["test_loss"] > 0.1
            assert result["advice"] == {"starts": 128}
    assert minima


def test_a_start_that_is_dead_ends_the_search_at_once():
    with pytest.warns(fastbp.FastbpWarning, match="from the start, so no eta can help"):
        found = fastbp.search(*XOR, XOR, hidden=2, output="relu", scale=False, starts=1, lam=0)
    assert len(found.runs) == 4 and found.best.dead_from_the_start


@pytest.mark.parametrize(
    "options",
    ["--eta 0.038 --batch-size full", "--eta 5 --optimizer momentum", "--eta 1 --no-scale"],
)
def test_after_divergence_the_advised_eta_learns(fastbp_command, options):
    command = f"run mul {options} --lam 0 --starts 2 --epochs 1200 --no-plots"
    eta = re.search(r"such as ([-\d.e]*\d)", fastbp_command(command, status=1).err)[1]
    assert fastbp_command(f"{command} --eta {eta} --json")["test_rmse"] < 1000


def test_after_divergence_the_advised_eta_solves_xor(fastbp_command):
    error = fastbp_command("run xor --output linear --eta 50 --out out", status=1).err
    assert [file.name for file in Path("out").iterdir()] == ["loss.png"] and "loss.png" in error
    eta = re.search(r"such as ([\d.]*\d)", error)[1]
    assert fastbp_command(f"run xor --output linear --eta {eta} {QUIETLY}")["solved"]


def test_an_eta_that_loses_its_early_gains_is_too_large(fastbp_command):
    command = f"run mul --batch-size full --eta 0.001 --lam 0 --starts 1 --epochs 300 {QUIETLY}"
    failed = fastbp_command(command)
    assert "η is too large" in failed["diagnosis"]
    mended = fastbp_command(f"{command} {advice_in(failed['diagnosis'])}")
    assert mended["test_rmse"] < failed["test_rmse"] / 3


@pytest.mark.parametrize(
    "command",
    [
        "xor --seed 4",
        "xor --hidden 2,3 --batch-size 1,full --starts 8 --start 40",
        "mul -M 30 -D 200 -V 50 -G 50 --epochs 300 --schedule cosine --seed 2",
        "mul -D 100 --optimizer gd,lm --epochs 6",
        "sine --noise 0.1 --layers 4 --layers 5,5 --lam 0,0.01 --epochs 50 --starts 3",
    ],
)
def test_the_printed_command_trains_the_winner_alone_to_the_same_bits(fastbp_command, command):
    first = fastbp_command(f"run {command} {QUIETLY}")
    again = fastbp_command(f"{winner(first)} {QUIETLY}")
    assert first["networks"] > again["networks"] == 1
    assert weights(again) == weights(first)
    assert (again["best_epoch"], again["test_loss"]) == (first["best_epoch"], first["test_loss"])


def test_the_winner_of_a_run_from_an_initial_model(fastbp_command):
    fastbp_command("run mul --epochs 3 --no-plots --out 'my model'")
    first = fastbp_command(f"run mul --epochs 9 --initial 'my model/model.json' {QUIETLY}")
    assert weights(fastbp_command(f"{winner(first)} {QUIETLY}")) == weights(first)


@pytest.mark.parametrize("options", ["--seed 0", "--seed 9 --batch-size full"])
def test_t_is_where_the_loss_stops_falling_by_an_amount_that_matters(fastbp_command, options):
    result = fastbp_command(f"run xor {options} {QUIETLY}")
    epochs, _, loss = np.loadtxt(Path(result["out"], "history.csv"), delimiter=",", skiprows=1).T
    assert epochs[loss < 1e-6][0] < result["best_epoch"] < 2 * epochs[loss < 1e-6][0]
    assert (
        1e-16 < json.loads(Path(result["out"], "model.json").read_text())["losses"]["test"] < 1e-12
    )


def test_rounding_errors_do_not_choose_t_on_a_plateau_either():
    x, t = smooth_data(40, 2)
    run = fastbp.train(x, t, (x, t), layers=(), batch_size="full", eta=0.005, epochs=3000)
    assert run.best_epoch < 100
    assert run.best.validation_loss == pytest.approx(run.validation_loss.min(), rel=1e-10)


def test_nobody_who_means_two_layers_gets_one_unawares(fastbp_command):
    assert "layers=(8, 8), or --layers" in fastbp_command("run xor --hidden 8,8", status=2).err
    printed = fastbp_command("run xor --hidden 4,3 --starts 8 --no-plots")
    assert "--layers 4,3 stacks layers" in printed.err and "N = 4 or N = 3" in printed.out
    estimator = pytest.importorskip("fastbp.estimator", exc_type=ImportError)
    with pytest.raises(ValueError, match=r"layers=\(64, 32\)"):
        estimator.BackpropRegressor(hidden=(64, 32)).fit(*smooth_data(30, 2))
