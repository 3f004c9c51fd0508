"""`fastbp predict` reads a table as its model's training table was read, and loses nothing."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fastbp import Network, load
from fastbp.tables import read_table, training_data


@pytest.fixture
def predict(fastbp_command):
    """Predicts for a table with a model of another, whose output is input 1 + 10 × input 2."""

    def predict(training, table, options="--json", status=0, reading=None, **columns):
        Path("train.csv").write_text(training)
        Path("new.csv").write_text(table, encoding="utf-8")
        data = training_data(read_table("train.csv", **(reading or {})), **columns)
        weights = [[1, 10][: len(data.columns)]]
        known = {"columns": data.columns, "target": data.target, "table": data.table}
        Network(weights, [0], [1], 0, **known).save("model.json")
        result = fastbp_command(f"predict model.json new.csv {options}", status)
        return result.err if status else result["outputs"] if "--json" in options else result

    return predict


AMOUNTS = "amount;y\n1.200;3\n950;4\n"
SHOPS = "shop,a,b,y\nP,1.5,2,3\nQ,4,5,6\nR,7,8,9\n"


def test_the_decimal_mark_is_remembered(predict):
    comma = {"decimal": ","}
    assert predict(AMOUNTS, "amount\n1.200\n950\n", reading=comma) == [1200, 950]
    assert predict(AMOUNTS, "amount\n1.200\n950\n", reading={"decimal": "."}) == [1.2, 950]
    assert predict(AMOUNTS, "amount\n1.200\n9.5\n", reading=comma) == [1.2, 9.5]
    assert "--decimal" in predict(AMOUNTS, "amount;v\n1.200;2.5\n", status=2, reading=comma)
    assert "--decimal" in predict("amount;y\n1,5;3\n", "amount\n1.200\n", status=2)


def test_missing_marks_and_units_are_remembered(predict):
    training = "a,y\nfurlong,stone\n1,2\n-999,3\n"
    reading = {"missing": ["-999"], "header": 1}
    assert predict(training, training + "4,5\n", reading=reading) == [1, None, 4]


def test_percentages_are_remembered(predict):
    training = "share,y\n10%,1\n20%,2\n"
    assert predict(training, "share\n15%\n") == predict(training, "share\n0.15\n") == [0.15]
    assert "write '15' as '15%' or as 0.15" in predict(training, "share\n15\n", status=2)


@pytest.mark.parametrize(
    ("training", "table", "options"),
    [
        ("y,a,b\n1,2,3\n", "9,1,2\n", {"target": "y"}),
        ("y,a,b\n1,2,3\n", "1,2\n", {"target": "y"}),
        ("id,a,b,y\n1,2,3,4\n", "9,1,2,9\n", {}),
        ("id,a,b,y\n1,2,3,4\n", "1,2\n", {}),
        ("7,2,5\n", "9,1,2\n", {"target": "1"}),
        ("7,2,5\n", "1,2\n", {"target": "1"}),
        ("a,b,y\n1,2,3\n", "2,1,9\n", {"inputs": ["b", "a"]}),
    ],
)
def test_a_table_without_a_header_has_the_training_tables_layout(predict, training, table, options):
    assert predict(training, table, **options) == [21]


def test_two_layouts_that_fit_are_a_question(predict):
    error = predict("id,a,b,y\n1,2,3,4\n", "7,1,2\n", status=2)
    assert "are its columns 'id', 'a', 'b', or 'a', 'b', 'y'?" in error


def test_one_number_or_two_is_a_question(predict):
    training, table = "x,y\n1.5,2\n", "1,5\n2,5\n7,25\n"
    assert "is '1,5' one number or two?" in predict(training, table, status=2)
    assert predict(training, table, "--json --decimal comma") == [1.5, 2.5, 7.25]
    assert predict(training, table, "--json --separator comma") == [1, 2, 7]


@pytest.mark.parametrize(
    ("table", "outputs"),
    [
        ("shop,a,b\nA,-,-\nB,2,3\n", [None, 32]),
        ("shop,a,b\nB,2,3\nA,-,-\n", [32, None]),
        ("shop,a,b\nCorner shop,,\nB,2,3\nOld shop,,\n", [None, 32, None]),
        ("shop,a,b\nA,1,1\nB,2,3\nC,1,1\nTotal,4,5\n", [11, 32, 11, 54]),
        ("shop,a,b\nTotal,4,5\nA,1,1\n", [54, 11]),
        ("shop,a,b\n#1 Mart,,\nB,2,3\n#3,1,1\n", [None, 32, 11]),
        ("shop,a,b\n% off,1,1\nB,2,3\n", [11, 32]),
        ("a,b\n?,?\n", [None]),
        ("a,b\n1,2\n3,4\n5\n", [21, 43, None]),
        ("?,?\n1,1\n?,?\n", [None, 11, None]),
        ("Title\n\na,b\nm,kg\n1,1\n\nSource: finance\n", [11]),
    ],
)
def test_every_row_gets_an_output(predict, table, outputs):
    assert predict(SHOPS, table) == outputs


@pytest.mark.parametrize(
    "table",
    [
        "shop,a,b\nA,1,2\nB,2,3\n\nC,x,3\n",
        "shop,a,b\nA,shut,gone\nB,2,3\n",
        "shop,a,b\nB,2,3\nA,shut,gone\n",
    ],
)
def test_a_doubtful_row_is_an_error_and_is_not_dropped(predict, table):
    assert "new.csv: line " in predict(SHOPS, table, status=2)


def test_every_column_comes_through_and_text_stays_text(predict):
    table = 'id;output;b;a;who\n007;-1.50;2;1,5;"Ünal; ""Bo"""\n12345678901234567890;;3;;=1+1\n'
    assert list(csv.reader(io.StringIO(predict(SHOPS, table, "").out))) == [
        ["id", "output", "b", "a", "who", "model output"],
        ["007", "-1.50", "2", "1.5", 'Ünal; "Bo"', "21.5"],
        ["12345678901234567890", "", "3", "", "'=1+1", ""],
    ]


def test_a_row_of_empty_cells_is_named(predict):
    assert "empty rows on line 3" in predict(SHOPS, "a,b\n1,2\n,\n\n3,4\n", "").err


def test_a_dash_for_a_gap_comes_through_as_it_is(predict):
    assert predict(SHOPS, "shop,a,b\nA,-,-\nB,2,3\n", "").out.splitlines()[1] == "A,-,-,"


def test_only_its_own_unchanged_output_is_replaced_unasked(predict):
    out = Path("o.csv")
    predict(SHOPS, "a,b\n1,2\n", "--out o.csv")
    predict(SHOPS, "b,a\n3,4\n", "--out o.csv")
    assert out.read_text() == "b,a,output\n3,4,34.0\n"

    status = out.stat()
    out.write_text("b,a,output\n3,4,35.0\n")
    os.utime(out, ns=(status.st_atime_ns, status.st_mtime_ns))
    for name in ("o.csv", "train.csv"):
        assert "pass --overwrite" in predict(SHOPS, "a,b\n1,2\n", f"--out {name}", status=2)
    assert (out.read_text(), Path("train.csv").read_text()) == ("b,a,output\n3,4,35.0\n", SHOPS)

    predict(SHOPS, "a,b\n1,2\n", "--out o.csv --overwrite")
    assert out.read_text() == "a,b,output\n1,2,21.0\n"
    assert "would overwrite" in predict(SHOPS, "a,b\n1,2\n", "--out new.csv --overwrite", status=2)


def command(*arguments, **options):
    line = [sys.executable, "-m", "fastbp", "predict", "model.json", *arguments]
    return subprocess.run(line, capture_output=True, **options)


def test_the_file_behind_standard_input_is_not_replaced(predict):
    predict(SHOPS, "a,b\n1,2\n", "--out o.csv")
    with open("o.csv") as file:
        assert b"would overwrite" in command("-", "--out", "o.csv", stdin=file).stderr
    assert Path("o.csv").read_text() == "a,b,output\n1,2,21.0\n"


def test_printed_rows_are_utf8(predict):
    predict(SHOPS, "名前,a,b\né,1,2\n")
    printed = command("new.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert printed.decode().splitlines() == ["名前,a,b,output", "é,1,2,21.0"]


@pytest.mark.parametrize("memory", [{"names": "ab"}, {"decimal": []}, {"units": [1]}])
def test_a_damaged_memory_is_named(predict, fastbp_command, memory):
    predict(SHOPS, "a,b\n1,2\n")
    model = json.loads(Path("model.json").read_text())
    Path("model.json").write_text(json.dumps(model | {"table": memory}))
    error = fastbp_command("predict model.json new.csv", status=2).err
    assert f"'table' is damaged: '{next(iter(memory))}'" in error


def test_run_passes_its_reading_options_on_to_the_model(fastbp_command):
    rows = "".join(f"{k}.200;{k}\n" for k in range(1, 30))
    Path("train.csv").write_text("amount;y\n-999;1\n" + rows + "junk;5\n")
    Path("held.csv").write_text("amount;y\n" + rows * 2)
    fastbp_command(
        "run train.csv --decimal comma --missing -999 --lines :31 --test held.csv "
        "--epochs 2 --hidden 2 --no-plots --out out"
    )
    assert len(Path("out/test.csv").read_text().splitlines()) == 1 + 58
    Path("new.csv").write_text("amount\n1.200\n-999\n")
    outputs = fastbp_command("predict out/model.json new.csv --json")["outputs"]
    assert outputs == load("out/model.json").predict([[1200], [float("nan")]]).tolist()
