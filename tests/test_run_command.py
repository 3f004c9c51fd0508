"""`run`, as a user types it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from fastbp.cli import COMMANDS
from tests.helpers import python

QUICK = "--epochs 30 --no-plots"


def test_xor_does_all_that_the_homework_asks(fastbp_command):
    printed, folder = fastbp_command("run xor --seed 5").out, Path("plots/xor")
    assert {file.name for file in folder.iterdir()} == {
        "model.json", "history.csv", "training.csv", "validation.csv", "test.csv", "report.html",
        "loss.png", "fit.png", "network.png", "search.png",
    }  # fmt: skip
    model, page = (
        json.loads((folder / "model.json").read_text()),
        (folder / "report.html").read_text(),
    )
    assert model["losses"]["test"] <= 1e-6
    assert re.search(r"η = .*, λ = .*, T = \d", printed)
    assert re.search(r"Solved by \d+ of 128 starts", printed)
    assert (
        "by using shuffling and many starts.\nTo do without, give --no-shuffle --starts 1"
        in printed
    )
    for number in [
        *np.ravel(model["w1"]).tolist(),
        *model["b2"],
        *model["w2"],
        model["b3"],
        model["losses"]["test"],
    ]:
        assert repr(number) in printed
        assert repr(number) in page
    epochs, _, validation = np.loadtxt(folder / "history.csv", delimiter=",", skiprows=1).T
    assert validation[epochs == model["settings"]["best_epoch"]] == model["losses"]["validation"]
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_mul_learns_and_its_outputs_can_be_repeated(fastbp_command):
    result = fastbp_command("run mul --json --no-plots --epochs 2000 --seed 3")
    assert result["test_rmse"] < 80
    assert [
        result["settings"][key] for key in ("optimizer", "batch_size", "hidden", "average")
    ] == ["gd", 1, 20, 1]
    again = fastbp_command("predict plots/mul/model.json plots/mul/test.csv --json")
    rows = np.loadtxt("plots/mul/test.csv", delimiter=",", skiprows=1)
    assert (again["loss"], again["outputs"]) == (result["test_loss"], rows[:, 3].tolist())

    m = json.loads(Path("plots/mul/model.json").read_text())
    y = np.maximum(0, rows[:, :2] @ np.array(m["w1"]).T + m["b2"]) @ m["w2"] + m["b3"]
    assert np.abs(y - rows[:, 3]).max() < 1e-12 * rows[:, 2].std()
    assert result["exact_share"] == np.mean(np.round(y) == rows[:, 2])


def test_mul_takes_its_sizes_and_shows_factors_of_0_1_and_below(fastbp_command):
    printed = fastbp_command(f"run mul -M 12 -D 100 -V 30 -G 50 {QUICK}").out
    assert "D = 100, V = 30, G = 50" in printed
    shown = np.array(re.findall(r"^ +(-?\d+) +(-?\d+) +-?\d+ +\S+$", printed, re.MULTILINE), int)
    assert {0, 1} <= set(shown.flat)
    assert -12 < shown.min() < 0


def test_options_turn_every_departure_off(fastbp_command):
    printed = fastbp_command(f"run mul --output relu --no-scale --no-shuffle --starts 1 {QUICK}")
    assert "Departs" not in printed.out
    assert re.search(r"\d+ of 1,000 training targets are negative.*linear output", printed.err)


def test_a_stalled_start_is_never_called_solved(fastbp_command):
    causes = set()
    for seed in range(16):
        printed = fastbp_command(
            f"run xor --starts 1 --eta 0.05 --lam 0 --no-plots --seed {seed} --out {seed}"
        ).out
        solved = json.loads(Path(f"{seed}/model.json").read_text())["losses"]["test"] <= 1e-6
        assert ("solved" in printed.lower()) == solved
        causes |= set(
            re.findall("because (the output relu|a hidden unit|the loss has stopped)", printed)
        )
        assert solved or "because" in printed
    assert len(causes) >= 2


@pytest.mark.parametrize(
    "options",
    ["--optimizer lm", "--optimizer adam --batch-size full", "--optimizer momentum --batch-size 2"],
)
def test_other_optimizers_solve_xor(fastbp_command, options):
    assert fastbp_command(f"run xor {options} --no-plots --json")["solved"]


def test_no_result_is_overwritten(fastbp_command):
    assert [fastbp_command(f"run xor --json {QUICK}")["out"] for _ in range(2)] == [
        str(Path("plots", name)) for name in ("xor", "xor-2")
    ]
    older = Path("plots/xor/model.json").read_text()
    assert "earlier" in fastbp_command(f"run xor --seed 1 --out plots/xor {QUICK}").err
    assert (
        Path("plots/xor/earlier/model.json").read_text()
        == older
        != Path("plots/xor/model.json").read_text()
    )


def test_a_model_can_be_trained_further(fastbp_command):
    first = fastbp_command(f"run mul --hidden 7 --json {QUICK}")
    second = fastbp_command(f"run mul --initial plots/mul/model.json --json {QUICK}")
    assert second["settings"]["hidden"] == 7
    assert second["validation_loss"] < first["validation_loss"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (
            "run mul --no-scale --eta 1 --no-plots",
            1,
            "diverged at epoch 1 with eta = 1; try a smaller",
        ),
        ("run xor --eta -1", 2, "eta must be a positive number"),
        ("run xor --eta fast", 2, "--eta"),
        ("run xor --hidden 0", 2, "hidden must be"),
        ("run xor --batch-size 0", 2, "batch_size must be"),
        ("run xor --seed -1", 2, "seed must be"),
        ("run xor --average 2", 2, "linear output"),
        ("run xor -M 5", 2, "only to mul"),
        ("run mul --noise 1", 2, "only to moons, circles, spirals and sine"),
        ("run moons --noise -1", 2, "noise must be"),
        ("run sine --size 0", 2, "D must be"),
        ("run spirals --size 999999999", 2, "too many samples"),
        ("run xor --activation relu,tan", 2, "activation must be"),
        ("run mul --output softmax", 2, "linear output"),
        ("run mul --target x", 2, "only to a table"),
        ("run mul -M 10", 2, "only 361 pairs"),
        ("run mul -D 0", 2, "D must be"),
        ("run mul -D 999999999 -M 1000000", 2, "too many pairs"),
        ("run mul --optimizer lm --hidden 999", 2, "adam"),
        ("run mul --starts 99999", 2, "too many networks"),
        ("run xro", 2, "not xor, mul, moons, circles, spirals, sine or a file"),
        ("run .", 2, "directory"),
        ("study --batch-sizes 0", 2, "batch_size must be"),
        ("explain none.json --at 1 --target 1", 2, "No such file"),
        ("train", 2, "invalid choice"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(fastbp_command, line, status, message):
    printed = fastbp_command(line, status)
    (error,) = [text for text in printed.err.splitlines() if "compiling" not in text]
    assert error.startswith("error: ") and message in error
    assert (printed.out, list(Path().iterdir())) == ("", [])


def test_no_plots_imports_no_matplotlib(tmp_path):
    imports = python(
        "-X", "importtime", "-m", "fastbp", "run", "xor", "--no-plots", cwd=tmp_path
    ).stderr
    assert "numba" in imports and "matplotlib" not in imports


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_every_default(fastbp_command, capsys, command):
    with pytest.raises(SystemExit):
        fastbp_command(f"{command} --help")
    options = re.split(r"\n  (?=-)", capsys.readouterr().out)[2:]
    assert len(options) >= 3 or command == "check"
    assert all(re.search(r"\((default:|required)", option) for option in options)


@pytest.mark.parametrize("line", ["run --help", "run xor --no-plots"])
def test_an_output_encoding_without_greek(tmp_path, line):
    options = {"env": {"PYTHONIOENCODING": "ascii"}, "cwd": tmp_path, "encoding": "utf-8"}
    assert "η" in python("-m", "fastbp", *line.split(), **options).stdout
