"""A table's model in C and ONNX, from raw columns, against `predict`."""

import datetime
import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import fastbp
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part
from fastbp.tables.columns import Column
from tests.exported import onnx_session, run_program, through_c
from tests.models import CATEGORIES, random_rows, random_table_model

pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")


def through_onnx(model, frame, folder, dtype):
    """As a user would, who has only the file and its metadata."""
    session, feed = onnx_session(model, folder, dtype), {}
    names = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    days = {
        name: (frame[name] - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        for name in names["dates"]
    }
    if names["inputs"]:
        feed["x"] = frame.assign(**days)[names["inputs"]].to_numpy(dtype)
    if names["text"]:
        feed["text"] = frame[names["text"]].fillna("").to_numpy(object)
    return session.run(["y"], feed)[0]


def assert_exports_agree(model, frame, folder, float32_tolerance=1e-5):
    x, y = model.matrix(frame), model.predict(frame)
    size = np.abs(y).max()
    assert y.std() > 1e-3 * size
    assert through_c(model, x, folder, flags=["-lm"]).tolist() == y.tolist()
    np.testing.assert_allclose(through_onnx(model, frame, folder, "float64"), y, 0, 1e-11 * size)
    for found in (
        through_c(model, x, folder, "float32", ["-lm"]),
        through_onnx(model, frame, folder, "float32"),
    ):
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, y, 0, float32_tolerance * size)
    assert "double" not in (folder / "model.h").read_text()


@pytest.mark.parametrize("task", ["one number", "two numbers", "two classes", "three classes"])
def test_every_rule_and_every_kind_of_part(task, tmp_path):
    assert_exports_agree(random_table_model(task), random_rows(300), tmp_path)


@pytest.mark.parametrize(
    "column", [Column("pressure"), Column("kind", CATEGORIES)], ids=["x", "text"]
)
def test_a_table_of_only_numbers_or_only_text(column, tmp_path):
    rule = Input(Rule.MATCH, 0, low=1) if column.categories else Input(Rule.RAMP, 0, shift=101_325)
    part = Part("only", Encoding.of([rule]), (fastbp.Network.from_layers([([[2]], [1])]),))
    ranges = np.array([[1, 1] if column.categories else [101_300, 101_350]], float)
    model = fastbp.TableModel(
        columns=(column,), targets=("t",), parts=(part,), ranges=ranges, had_gaps=np.ones(1, bool)
    )
    assert_exports_agree(model, random_rows(50), tmp_path)


def test_float32_is_accurate_where_a_member_takes_a_raw_column_with_an_offset(tmp_path):
    w = np.array([[0.031], [-0.017]])
    member = fastbp.Network.from_layers([(w, -101_325 * w[:, 0]), ([[1, 2]], [0])], "tanh")
    part = Part("own", Encoding.of([Input(Rule.RAMP, 0, fill=101_333.3)]), (member,))
    model = replace(random_table_model("one number"), parts=(part,), trend=None, floor=None)
    assert_exports_agree(model, random_rows(100), tmp_path)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_gaps_are_seen_under_fast_math(dtype, tmp_path):
    model, frame = random_table_model("one number"), random_rows(100)
    frame["day"] = frame["day"].dt.floor("D") + np.timedelta64(6, "h")  # clear of a period's edge
    x, y = model.matrix(frame), model.predict(frame)
    found = through_c(model, x, tmp_path, dtype, ["-Ofast", "-lm"])
    np.testing.assert_allclose(found, y, 0, 1e-5 * np.abs(y).max())


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
@pytest.mark.parametrize("task", ["one number", "three classes"])
def test_the_header_is_valid_in_cpp_too(task, tmp_path):
    """Arduino sketches are C++."""
    fastbp.export.to_c(random_table_model(task), tmp_path / "model.h", dtype="float32")
    flags = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c++"]
    subprocess.run(["c++", *flags, tmp_path / "model.h"], check=True)


def test_the_c_reads_categories_and_dates(tmp_path):
    model = random_table_model("one number")
    fastbp.export.to_c(model, tmp_path / "model.h")
    program = r"""
        #include <stdio.h>
        #include "model.h"
        int main(void) {
            char text[100];
            int year, month, day;
            while (fgets(text, sizeof text, stdin) && text[0] != '!') {
                text[strlen(text) - 1] = 0;
                printf("%g\n", fastbp_category(1, text));
            }
            while (scanf("%d-%d-%d", &year, &month, &day) == 3)
                printf("%.0f\n", fastbp_days(year, month, day));
            return 0;
        }
    """
    days = range(-30_000, 50_000, 13)
    dates = [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in days]
    lines = [*CATEGORIES, "north", "", "!", *map(str, dates)]  # north is another column's
    printed = run_program(tmp_path, program, "\n".join(lines).encode(), ["-lm"]).split()
    np.testing.assert_equal(list(map(float, printed)), [0, 1, 2, -1, np.nan, *days])


def test_a_time_of_day_is_too_fine_for_float32_unless_it_is_centered(tmp_path):
    model = random_table_model("one number")
    daily = Encoding.of([Input(Rule.RAMP, 3, period=1)])
    part = Part("daily", daily, (fastbp.Network.from_layers([([[1]], [0])]),))
    model = replace(model, parts=(part,), trend=None, floor=None)
    with pytest.warns(fastbp.FastbpWarning, match="values of day lie so far from 0"):
        fastbp.export.to_c(model, tmp_path / "model.h", dtype="float32")
    assert "x[3]  has the center 19400.0" in (tmp_path / "model.h").read_text()
    x = np.zeros((50, 5))
    x[:, 3] = np.linspace(0.01, 0.99, 50) + 30
    found = through_c(model, x, tmp_path, "float32", ["-lm"], "fastbp_predict_centered")
    np.testing.assert_allclose(found, x[:, 3] - 30, atol=2e-6)


def test_the_command_exports_a_table_model_unless_its_equations_were_edited(fastbp_command):
    model = random_table_model("three classes")
    model.save("m.json")
    for to in ("c", "onnx", "c"):
        fastbp_command(f"export m.json --to {to} --out new")
    replace(model, edits={"layers.py": "01"}).save("m.json")
    assert "edited layers.py" in fastbp_command("export m.json --to c --out new", status=2).err


@pytest.mark.parametrize(
    "options", ["--target y --epochs 5", "--target high --layers 4 --average 1 --epochs 5"]
)
def test_what_run_makes_of_a_table_is_exported_and_explained(options, fastbp_command, tmp_path):
    rows = random_rows(150)
    rows["y"] = np.exp(rows["*/ size"].fillna(0)) + (rows["region"] == "north")
    rows["high"] = np.where(rows["y"] > 1.5, "yes", "no")
    rows.drop(columns="high" if "--target y" in options else "y").to_csv("t.csv", index=False)
    fastbp_command(f"run t.csv {options} --no-plots --out fitted")
    model = fastbp.load("fitted/model.json")
    assert len(model.columns) == 5
    assert_exports_agree(model, rows, tmp_path)
    row = "fitted/model.json --at 101300,,0.5,2023-05-04,north --json"
    predicted = fastbp_command("predict " + row)
    (expected,) = predicted["probabilities" if model.classes else "outputs"]
    assert fastbp_command("explain " + row)["output"] == expected
