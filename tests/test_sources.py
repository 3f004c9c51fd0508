"""Every source becomes the same typed table, and a type that it declares is believed."""

import datetime as dt
import io
import shlex
import sys
import uuid
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbp
from fastbp.estimator import BackpropRegressor
from fastbp.tables import roles, rules
from tests.helpers import python

pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning", "ignore:.*float_precision")
QUICK = "--hidden 3 --eta 0.01 --lam 0 --starts 1 --epochs 3 --split random --no-plots --out o"


def drawn_table(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(30, 90)
    seconds = pd.to_timedelta(rng.integers(10**8, size=count), "s")
    columns = {
        "mass": pd.Series((rng.normal(size=count) * 10.0 ** rng.integers(-3, 6)).round(7)),
        "doors": pd.Series(rng.integers(-3, 9000, count), dtype="Int64"),
        "fuel, kind": pd.Series(rng.choice(["it's", "gas, old", "pétrole", 'a "b"'], count)),
        "sold": pd.Series(rng.random(count) < 0.5, dtype="boolean"),
        "day": pd.Series(pd.Timestamp("2019-05-01") + seconds.round("D")),
        "moment": pd.Series(pd.Timestamp("1965-01-01") + seconds),
        "took": pd.Series(seconds // 500).dt.round("s"),
        "zip": pd.Series(rng.choice(["00501", "10001", "02134"], count)),
        "share": pd.Series([f"{k}%" for k in rng.integers(100, size=count)]),
    }
    names = rng.permutation(list(columns))[: rng.integers(3, 10)]
    frame = pd.DataFrame(
        {str(name): columns[name].mask(rng.random(count) < rng.choice([0, 0.2])) for name in names}
    )
    return frame.assign(y=rng.normal(size=count).round(6))


def plain_rows(frame):
    def plain(value):
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            return value.to_pydatetime() if hasattr(value, "year") else value.to_pytimedelta()
        return None if pd.isna(value) else value

    return [{name: plain(value) for name, value in row.items()} for row in frame.to_dict("records")]


def write_workbook(rows, path="t.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def write_arff(frame, path):
    def text(value):
        return "?" if value is None else "'" + str(value).replace("'", "\\'") + "'"

    def kind(name):
        return (
            "numeric"
            if name in ("mass", "doors", "y")
            else "date 'yyyy-MM-dd HH:mm:ss'"
            if name in ("day", "moment")
            else "string"
        )

    head = "".join(f"@attribute {text(name)} {kind(name)}\n" for name in frame)
    rows = "".join(",".join(map(text, row.values())) + "\n" for row in plain_rows(frame))
    Path(path).write_text(f"@relation t\n{head}@data\n{rows}", encoding="utf-8")


@pytest.mark.parametrize("seed", range(12))
def test_drawn_tables_give_the_same_model_and_outputs_from_every_source(fastbp_command, seed):
    frame = drawn_table(seed)
    rows = plain_rows(frame)
    frame.to_csv("t.csv", index=False)
    frame.to_csv("t.txt.gz", sep=";", decimal=",", index=False)
    frame.to_parquet("t.parquet")
    write_workbook([list(frame), *(list(row.values()) for row in rows)])
    write_arff(frame, "t.arff")
    found = []
    for file in ("t.csv", "t.txt.gz", "t.parquet", "t.xlsx", "t.arff"):
        fastbp_command(f"run {file} --test t.csv {QUICK}")
        found += [
            fastbp_command(f"predict o/model.json {f} --json")["outputs"] for f in (file, "t.xlsx")
        ]
    model, arrow = fastbp.load("o/model.json"), pa.Table.from_pandas(frame)
    columns = {name: [row[name] for row in rows] for name in frame}
    in_python = [frame, frame.astype(object), arrow, pl.from_arrow(arrow), rows, columns]
    in_python += [pd.read_csv("t.csv", float_precision="round_trip"), frame[frame.columns[::-1]]]
    found += [model.predict(x).tolist() for x in in_python]
    typed = Path("o/test.csv").read_text(encoding="utf-8").splitlines()[1:4]
    at = [f"--at={line.rsplit(',', 2)[0]}" for line in typed]
    assert len(set(found[0])) > 3 and all(outputs == found[0] for outputs in found)
    assert (
        fastbp_command(f"predict o/model.json --json {shlex.join(at)}")["outputs"] == found[0][:3]
    )

    inputs = [frame.iloc[:, :-1], arrow.drop_columns("y"), pl.from_arrow(arrow).drop("y")]
    settings = {"hidden": 3, "eta": 0.01, "lam": 0, "starts": 1, "epochs": 3}
    fitted = [BackpropRegressor(**settings).fit(x, frame["y"]) for x in inputs]
    x = model.matrix(frame)
    assert all(np.array_equal(each.model_.matrix(frame), x, equal_nan=True) for each in fitted)
    assert len({each.predict(x).tobytes() for each, x in zip(fitted, inputs, strict=True)}) == 1


@pytest.fixture
def columns(fastbp_command):
    """What `columns` says of a file, by the columns' names."""
    return lambda line: {c["name"]: c for c in fastbp_command(f"columns {line} --json")["columns"]}


def test_a_duration_is_the_same_in_any_unit(fastbp_command):
    seconds = np.arange(10, 310, 5)
    frame = pd.DataFrame({"took": pd.to_timedelta(seconds, "s").as_unit("us"), "y": seconds + 0.5})
    frame.to_parquet("t.parquet")
    frame.astype({"took": "timedelta64[s]"}).to_parquet("s.parquet")
    fastbp_command("run t.parquet --epochs 60 --no-plots --out o")
    outputs = fastbp_command("predict o/model.json s.parquet --json")["outputs"]
    assert (
        outputs
        == fastbp.load("o/model.json").predict(frame).tolist()
        == pytest.approx(frame["y"], abs=4)
    )
    assert "is not a duration" in fastbp_command("predict o/model.json --at 154", status=2).err


def test_what_parquet_declares(columns):
    frame = pd.DataFrame(
        {
            "code": ["1.1", "1.10", "00501"] * 10,
            "zip": pd.Categorical([10001, 94110, 60601] * 10),
            "month": pd.period_range("2020-01", periods=30, freq="M"),
            "quarter": pd.period_range("2020Q2", periods=30, freq="Q"),
            "week": pd.period_range("2020-01-06", periods=30, freq="W"),
            "y": np.arange(30) / 2,
        },
        index=[0, 1, 2] * 10,
    )
    frame.to_parquet("t.parquet")
    found = columns("t.parquet")
    assert found["code"]["categories"] == ["00501", "1.1", "1.10"]
    assert found["zip"]["categories"] == ["10001", "60601", "94110"]
    assert [found[name]["low"] for name in ("month", "quarter", "week")] == [
        "2020-01-01",
        "2020-04-01",
        "2020-01-06",
    ]
    assert [c["role"] for c in found.values()] == ["ignored", *["input"] * 5, "target"]
    alone = python("-m", "fastbp", "columns", "t.parquet")  # where pandas has not been imported
    assert "2020-01-01 to 2022-06-01" in alone.stdout


def test_every_parquet_type_is_read(columns):
    ids = [uuid.UUID(int=k % 2) for k in range(4)]
    table = pa.table(
        {
            "key": pa.array([each.bytes for each in ids], pa.uuid()),
            "json": pa.array(['{"a": 1}', "[]"] * 2, pa.json_()),
            "view": pa.array(["two\nlines", "b"] * 2, pa.string_view()),
            "end": [dt.datetime(2020, 1, 1), dt.datetime(9999, 12, 31)] * 2,
            "big": [2**60, 2**60 + 1] * 2,
            "y": [0.5, 1, 2, 3],
        }
    )
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert columns("t.parquet")["end"]["high"] == "9999-12-31"
    pq.write_table(table, "t.parquet")
    found = columns("t.parquet")
    assert found["key"]["categories"] == list(map(str, ids[:2]))
    assert found["json"]["categories"] == ["[]", '{"a": 1}']
    assert found["view"]["categories"] == ["b", "two lines"]
    assert found["big"]["categories"] == [str(2**60), str(2**60 + 1)]


def test_a_zone_needs_no_database(columns):
    times = pa.array([0, 3600], pa.timestamp("s", "Nowhere/Unknown"))
    pq.write_table(
        pa.table({"at": times.cast(pa.int64()).cast(times.type), "y": [0.5, 1]}), "t.parquet"
    )
    assert columns("t.parquet")["at"]["high"].endswith("01:00:00Z")


def test_merged_cells_hold_for_each_of_their_rows(columns):
    frame = pd.DataFrame(
        {"dose": np.repeat([1.5, 3, 6], 4), "rep": [1, 2, 3, 4] * 3, "y": np.arange(12) / 2}
    )
    frame.set_index(["dose", "rep"]).to_excel("t.xlsx", merge_cells=True)
    frame.to_csv("t.csv", index=False)
    assert columns("t.xlsx") == columns("t.csv")


@pytest.mark.parametrize(("shown", "longest"), [("h:mm", 1.0), ("[h]:mm:ss", 2.5)])
def test_excels_times_past_midnight_are_durations(columns, shown, longest):
    book = write_workbook(
        [["took", "y"], *([days, k / 2] for k, days in enumerate(np.linspace(0.25, longest, 10)))]
    )
    for cell in book.active["A"][1:]:
        cell.number_format = shown
    book.save("t.xlsx")
    took = columns("t.xlsx")["took"]
    assert (took["type"], took["low"], took["high"]) == ("number", 0.25, longest)


def test_formulas_without_values_and_hidden_columns_are_named(fastbp_command, columns):
    book = write_workbook([["a", "y", "helper"], *([k, k / 2, f"=A{k + 2}*2"] for k in range(12))])
    assert "never been calculated" in fastbp_command("run t.xlsx", status=2).err
    for k in range(12):
        book.active.cell(k + 2, 3, k * 1.5)
    book.active.column_dimensions["C"].hidden = True
    book.save("t.xlsx")
    assert columns("t.xlsx")["y"]["role"] == "target"
    assert "the sheet hides 'helper'" in fastbp_command("columns t.xlsx").err


ARFF = r"""% a comment
@RELATION t
@attribute 'the owner' {'it\'s', "a, b", plain}  % three of them
@attribute size numeric
@attribute seen date "dd.MM.yyyy"
@attribute y {1,2,3}
@data
'it\'s', 1.5, 02.01.2020, 1 % a remark
"a, b", ?, 03.01.2020, 2, {5}
{0 plain, 2 "04.01.2020", 3 3}
{1 7, 2 ?}
"""


def test_arff_is_read_as_its_specification_says(read):
    table = read(ARFF)
    chosen = roles.assign(table, [3])
    values = [
        list(map(c.shown, v)) for c, v in (table.read(k, c) for k, c in chosen.inputs.items())
    ]
    assert values == [
        ["it's", "a, b", "plain", "it's"], ["1.5", "", "0", "7"],
        ["2020-01-02", "2020-01-03", "2020-01-04", ""],
    ]  # fmt: skip
    assert rules.column_of(table, 3).categories == ("1", "2", "3")
    assert table.cells[3].texts(slice(None)) == ["1", "2", "3", "1"]
    with pytest.raises(ValueError, match="line 12: it has 2 values, and not 4"):
        read(ARFF + "plain, 1\n")


def test_named_columns_are_matched_by_name_wherever_they_come_from():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    t, turned = frame["a"] - 3 * frame["b"], frame[["b", "a"]]
    network = fastbp.train(pa.table(frame), t, epochs=3).network
    estimator = BackpropRegressor(epochs=2).fit(frame, t)
    for model in (network, estimator, estimator.model_):
        expected = model.predict(frame).tolist()
        assert model.predict(pa.table(turned)).tolist() == expected
        assert model.predict([turned.iloc[0]]).tolist() == expected[:1]
        assert model.predict(dict(turned.iloc[0])).tolist() == expected[:1]


def test_a_gap_in_a_target_of_durations_is_no_number(fastbp_command):
    t = pd.Series(pd.to_timedelta([*range(1, 30), None], "h"), name="took")
    x = pd.DataFrame({"a": np.arange(30) / 2})
    with pytest.raises(ValueError, match="NaN"):
        BackpropRegressor(epochs=1).fit(x, t)
    x.assign(took=t).to_parquet("t.parquet")
    result = fastbp_command("run t.parquet --epochs 40 --no-plots --json")
    assert result["rows"] == 29 and result["test_rmse"] < 0.1


def test_awkward_columns_read_alike_from_a_file_and_from_pandas(fastbp_command):
    lines = [
        f'{k}%,${k},"{k + 1},200.5",{k}.03.2021,{"-" if k % 5 == 0 else k / 2},0{k % 3},'
        f"{['TRUE', 'FALSE'][k % 2]},{-999 if k == 4 else k % 7},{k * 1.5}"
        for k in range(1, 31)
    ]
    Path("t.csv").write_text("a,b,c,d,e,f,g,h,y\n" + "\n".join(lines))
    fastbp_command("run t.csv --missing h=-999 --epochs 2 --no-plots --out o")
    outputs = fastbp_command("predict o/model.json t.csv --json")["outputs"]
    assert fastbp.load("o/model.json").predict(pd.read_csv("t.csv")).tolist() == outputs


def stray_cell():
    book = write_workbook([["a", "y"], [1, 2], [3, 4]], "t")
    book.active["CQ1048576"] = 1
    book.save("t")


def one_long_text_in_every_row():
    write_workbook([["a", "y"]], small := io.BytesIO())
    rows = '<row><c t="s"><v>0</v></c><c><v>1</v></c></row>' * 200_000
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 32_000}</t></si></sst>",
    }
    with zipfile.ZipFile(small) as source, zipfile.ZipFile("t", "w", zipfile.ZIP_DEFLATED) as file:
        for name in {*source.namelist(), *parts}:
            file.writestr(name, parts.get(name) or source.read(name))


def the_same_in_parquet():
    texts = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["x" * 32_000])
    pq.write_table(
        pa.table({"a": texts, "b": np.ones(200_000), "y": np.ones(200_000)}),
        "t",
        store_schema=False,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on address space")
@pytest.mark.parametrize(
    ("write", "status", "said"),
    [(stray_cell, 2, "CQ1048576"), (one_long_text_in_every_row, 2, "too many bytes of text"),
     (the_same_in_parquet, 0, "200,000 rows")],
)  # fmt: skip
def test_a_small_file_that_unpacks_to_gigabytes(tmp_path, monkeypatch, write, status, said):
    monkeypatch.chdir(tmp_path)
    write()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2); "
    command = "from fastbp.cli import main; exit(main(['columns', 't']))"
    assert said in python("-c", limit + command, status=status).stderr
