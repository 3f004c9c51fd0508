"""`fastbp predict`, on a network small enough to work out by hand."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fastbp import Network
from fastbp.cli import main
from fastbp.tables import write_results
from fastbp.tables.columns import Column

COLUMNS = (Column("Speed"), Column("fuel", ("=gas", "diesel, old")))


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    """The model is price = 1 + 2·relu(Speed + 10 for gas or 20 for diesel)."""
    monkeypatch.chdir(tmp_path)
    Network([[1, 10, 20]], [0], [2], 1, columns=COLUMNS, target="price").save("model.json")

    def predict(*arguments, table=None, status=0):
        if table is not None:
            Path("table.csv").write_text(table)
            arguments = ("table.csv", *arguments)
        assert main(["predict", "model.json", *arguments]) == status
        return capsys.readouterr()

    return predict


def test_typed_values(predict):
    assert predict("--at", "-7,=gas", "--at", '0.5, "Diesel, old"').out == "7.0\n42.0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--at", "1"], "has 1 value, and the model takes 2: Speed, fuel"),
        (["--at", "nan,=gas"], "'Speed' is missing on line 1"),
        (["--at", "1,coal"], "'fuel' is one of =gas, diesel, old"),
        (["--at", "1e308,=gas"], "overflow"),
        ([], "either a TABLE or"),
        (["absent.csv"], "absent.csv: No such file"),
    ],
)
def test_bad_input(predict, arguments, message):
    assert message in predict(*arguments, status=2).err


GAPS = "FUEL,extra,price,speed\n=gas,?,20,1\ncoal,a,1,1\n=gas,b,1,\n?,?,?,?\n\n=gas,c,NA,2\n"


def test_every_row_keeps_its_place(predict):
    printed = predict(table=GAPS)
    assert printed.out.splitlines() == [
        "FUEL,extra,price,speed,output",
        "'=gas,?,20,1,23.0",
        "coal,a,1,1,",
        "'=gas,b,1,,",
        "?,?,?,?,",
        "'=gas,c,NA,2,25.0",
    ]
    assert "no output for 3 rows: 'Speed' is missing on lines 4, 5" in printed.err
    assert "unseen category ('coal') on line 3" in printed.err
    assert "loss 9.0 " in printed.err


def test_json_and_out(predict):
    result = json.loads(predict("--json", "--out", "out.csv", table=GAPS).out)
    assert result["outputs"] == [23, None, None, None, 25]
    assert (result["loss"], result["test_loss"], result["rows_in_loss"]) == (9, 9, 1)
    assert Path("out.csv").read_text() == predict(table=GAPS).out


def test_without_a_target_there_is_no_loss(predict):
    printed = predict("--json", table="speed;fuel\n1,5;diesel, old\n")
    assert json.loads(printed.out) == {"outputs": [44]}


def test_without_a_header_columns_go_by_position(predict):
    printed = predict("--json", table="1,=gas,20\n2,=gas,25\n")
    assert json.loads(printed.out)["loss"] == 4.5
    assert "taken to be 'Speed', 'fuel', 'price'" in printed.err


def test_an_absent_column_is_named(predict):
    assert "no column 'fuel'; it has 'speed', 'oil'" in (
        predict(table="speed,oil\n1,=gas\n", status=2).err
    )


def test_one_column_with_decimal_commas_and_a_gap(predict):
    Network([[1]], [0], [2], 0).save("model.json")
    assert json.loads(predict("--json", table="x1\n1,5\n\n2,5\n\n").out)["outputs"] == [3, None, 5]


@pytest.mark.parametrize("out", ["./table.csv", "model.json"])
def test_its_own_input_is_never_overwritten(predict, out):
    model = Path("model.json").read_text()
    assert "would overwrite" in predict("--out", out, table=GAPS, status=2).err
    assert (Path("table.csv").read_text(), Path("model.json").read_text()) == (GAPS, model)


def test_written_results_give_the_same_bits_again(predict):
    rng = np.random.default_rng(0)
    columns = (Column("output"), Column("2020", ("-1", "1", "NA")))
    network = Network(rng.normal(size=(5, 4)), *rng.normal(size=(2, 5)), 0.1, columns=columns)
    network.save("model.json")
    x = np.column_stack([rng.normal(size=50), np.eye(3)[rng.integers(3, size=50)]])
    t, y = rng.normal(size=50), network.predict(x)
    write_results("test.csv", columns, "t", x, t, y)
    result = json.loads(predict("test.csv", "--json").out)
    assert result["outputs"] == y.tolist()
    assert result["loss"] == np.cumsum((y - t) ** 2)[-1] / 50
    assert repr(result["loss"]) in predict("test.csv", "--out", "again.csv").out
    header, *rows = Path("test.csv").read_text().splitlines()
    again = [f"{header},model model output", *(f"{row},{row.split(',')[-1]}" for row in rows)]
    assert Path("again.csv").read_text().splitlines() == again


def test_it_reads_a_pipe_and_imports_nothing_heavy(predict):
    command = [sys.executable, "-X", "importtime", "-m", "fastbp", "predict", "model.json", "-"]
    done = subprocess.run(command, input=GAPS.replace(",", ", "), capture_output=True, text=True)
    assert done.stdout == predict(table=GAPS).out
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"numpy", "numba", "matplotlib", "pandas", "scipy"} == {"numpy"}


def test_the_writers_import_no_parser():
    code = "import sys, fastbp.tables; print({'pyarrow', 'python_calamine'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
