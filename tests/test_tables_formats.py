"""Workbooks, Parquet, gzip and code pages give what the plain CSV gives."""

import gzip
import io
import math
import random
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fastbp.base import limits
from fastbp.tables import grid, training_data
from tests.helpers import python
from tests.table_helpers import names, notes, numbers


def frame_of(count, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=count)})
    frame["fuel"] = rng.choice(["diesel", "gas, old", "pétrole"], count)
    frame["mass"] = rng.choice([950, 1.234, 2.125], count)
    frame["doors"] = rng.integers(2, 6, count)
    frame["x"] = np.where(rng.random(count) < 0.1, np.nan, rng.normal(size=count).round(9))
    frame["y"] = rng.normal(size=count).round(5)
    return frame


def expected(frame):
    frame = frame.dropna()
    fuels = [frame["fuel"] == fuel for fuel in ("diesel", "gas, old", "pétrole")]
    return np.column_stack([*fuels, frame[["mass", "doors", "x", "y"]]]).tolist()


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


FORMATS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode("utf-16")),
    "xlsx": lambda frame: saved(lambda file: frame.to_excel(file, index=False)),
    "xlsx with a margin": lambda f: saved(lambda file: f.to_excel(file, startrow=3, startcol=2)),
    "parquet": lambda frame: frame.to_parquet(),
    "parquet with an index": lambda frame: frame.set_index("day").to_parquet(),
    "parquet with lists": lambda frame: frame.assign(tags=[[1]] * len(frame)).to_parquet(),
    "parquet with bytes": lambda frame: frame.assign(picture=b"\xff").to_parquet(),
}


@pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_samples(read, save):
    frame = frame_of(40)
    data = training_data(read(save(frame)))
    assert (names(data), numbers(data)) == (["fuel", "mass", "doors", "x", "y"], expected(frame))


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("name", ["xlsx", "parquet"])
def test_stored_numbers_are_never_ambiguous(read, name, decimal):
    frame = pd.DataFrame({"a": [1, 2, 3], "y": [950, 1.234, 2.125]})
    data = training_data(read(FORMATS[name](frame), decimal=decimal))
    assert data.samples.t.tolist() == [950, 1.234, 2.125]


@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet"])
def test_truth_values_are_the_same_categories_in_every_format(read, name):
    frame = pd.DataFrame({"sold": [True, False] * 5, "y": range(10)})
    assert training_data(read(FORMATS[name](frame))).columns[0].categories == ("False", "True")


def test_a_workbooks_numbers_prove_nothing_about_its_text(read):
    with pytest.raises(ValueError, match="'1,200' is ambiguous"):
        training_data(read(workbook(S=[["a", "y"], ["1,200", 2.5], ["950", 3.5]])))


def test_sheets(read):
    rows = [[k, k + 0.5] for k in range(20)]
    book = workbook(Cover=[["Version", 2]], Old=[["a", "y"], *rows], New=[["b", "y"], *rows])
    data = training_data(read(book))
    assert names(data) == ["a", "y"] and "sheet 'Old' (--sheet chooses 'Cover', 'New')" in notes(
        data
    )
    assert read(book, sheet="new").names == read(book, sheet="3").names == ["b", "y"]
    assert read(book, like={"sheet": "New"}).names == ["b", "y"]
    with pytest.raises(ValueError, match="no 'Next', only 'Cover', 'Old', 'New'"):
        read(book, sheet="Next")
    with pytest.raises(ValueError, match="--sheet applies only to a workbook"):
        read("a,y\n1,2\n", sheet="New")


def test_a_fault_in_a_sheet_is_located_by_its_row(read):
    book = workbook(S=[[], ["two\nlines", "y"], [1, 2], [3, 4], [5, "x"], [7, 8]])
    with pytest.raises(ValueError, match="line 5, column 2"):
        training_data(read(book))


@pytest.mark.parametrize("name", ["gzip", "xlsx", "parquet"])
def test_a_file_that_is_cut_short_is_named(read, name):
    with pytest.raises(ValueError, match="table.csv: .*(gzip|workbook|Parquet)"):
        read(FORMATS[name](frame_of(40))[:-30])


def test_the_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", 10_000)
    with pytest.raises(ValueError, match="too many bytes"):
        read(gzip.compress(b"1,2\n" * 10_000))


def test_one_bad_byte_does_not_spoil_the_rest(read):
    table = read("größe,t ".encode() + b"\xb0C,y\n1,2,3\n")
    assert table.names == ["größe", "t °C", "y"] and "--encoding" in table.notes[0]
    assert "encoded" not in read("größe,y\n1,2\n".encode("utf-8-sig")).notes[0]


def test_decoding_asks_no_package_that_guesses(tmp_path):
    for guesser in ("chardet", "charset_normalizer", "cchardet"):
        (tmp_path / f"{guesser}.py").write_text("raise SystemExit('imported')")
    (tmp_path / "dos.csv").write_bytes("Müll,Größe\n1,2\n".encode("cp850"))
    code = "from fastbp.tables import *; print(ascii(read_table('dos.csv').names))"
    as_cp1252 = [name.encode("cp850").decode("cp1252", "replace") for name in ("Müll", "Größe")]
    assert python("-c", code, cwd=tmp_path).stdout.strip() == ascii(as_cp1252)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on address space")
def test_a_very_wide_table_is_read_and_fitted_in_little_address_space(tmp_path):
    values = np.random.default_rng(0).normal(size=(20, 10_001)).round(3)
    np.savetxt(tmp_path / "wide.csv", values, "%.3f", ",")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (6_000_000 * 1024,) * 2); "
    read = (
        "from fastbp.tables import *; print(training_data(read_table('wide.csv')).samples.x.sum())"
    )
    total = float(python("-c", limit + read, cwd=tmp_path).stdout)
    assert total == pytest.approx(values[:, :-1].sum())
    run = (
        "from fastbp.cli import main; exit(main(['run', 'wide.csv', '--no-plots', '--threads=2']))"
    )
    assert "Test RMSE" in python("-c", limit + run, cwd=tmp_path).stdout


@pytest.mark.parametrize("seed", range(16))
def test_large_tables_are_read_in_bulk_as_they_are_row_by_row(read, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    frame = frame_of(400, seed)
    separator, decimal = [",.", ";,", "\t.", " ."][seed % 4]
    text = frame.to_csv(
        index=False, sep=separator, decimal=decimal, na_rep=rng.choice(["NA", "?", "***"]),
        quoting=int(rng.integers(3)), lineterminator=rng.choice(["\n", "\r\n"]),
    )  # fmt: skip
    text = text.replace("\n2021-07-01", "\n\n2021-07-01").replace("diesel", "diesel" + " " * seed)
    with monkeypatch.context() as patch:
        patch.setattr(grid, "_even_block", lambda *_: None)
        by_row = read(text)
    monkeypatch.setattr(grid, "PIECE_BYTES", 3000)
    monkeypatch.setattr(grid, "blocks_of", None)
    in_bulk = read(text)
    assert numbers(training_data(in_bulk)) == expected(frame)
    assert in_bulk.lines.tolist() == by_row.lines.tolist()
    for one, other in zip(in_bulk.cells, by_row.cells, strict=True):
        assert one.texts(slice(None)) == other.texts(slice(None))


def hard_numbers(rng, count):
    """Long and short numbers, and those that lie within a digit of halfway between two floats."""
    for _ in range(count):
        value = rng.gauss(0, 1) * 10 ** rng.randint(-8, 18)
        halfway = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
        yield from [repr(value), f"{value:.18e}", f"{value:.3f}", f"{value * 1e30:+.4E}"]
        yield from [f"{halfway:.{rng.randint(15, 21)}e}", f"{2**52 + rng.getrandbits(51)}.5"]
    yield from ["-0", "5.", ".5", "1e22", "1e23", "9007199254740993", "18446744073709551617"]


def test_a_file_of_many_megabytes_with_windows_line_ends(read):
    rows = [[k + 0.125, k % 7, -k] for k in range(1000)]
    text = "".join(f"{a:>12},{b:>12},{y:>12}\r\n" for a, b, y in rows)
    data = training_data(read("a,b,y\r\n" + text * 450))
    assert np.array_equal(np.column_stack(data.samples), np.tile(rows, (450, 1)))


def test_a_large_tables_numbers_are_rounded_as_python_rounds_them(read):
    cells = list(hard_numbers(random.Random(0), 10_000))
    table = read("k,y\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert table.numbers(1).values.tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize("separator", ",;\t -")
def test_any_cells_are_split_in_bulk_as_they_are_row_by_row(read, monkeypatch, separator):
    odd = ["", " ", "-", "1e", "1e5", "1.2.3", "1,5", '"1,5"', ' "2.5" ', '"5" pipe', 'a"b', "é"]
    odd += ['"a""b"', '""', '"', "1 ", "--1", "#", "7 8", "\t", "inf", "1e999", "-.", "NA", "1;2"]

    def outcome(text, decimal):
        try:
            table = read(text, separator=separator, decimal=decimal, header=1)
            texts = [cells.texts(slice(None)) for cells in table.cells]
            return table.lines.tolist(), texts, numbers(training_data(table, "y", ["a"]))
        except ValueError as error:
            return str(error)

    for seed in range(100):
        rng = random.Random(seed)
        rows = [[str(rng.randrange(99)), str(k), "p"] for k in range(20)]
        rows[rng.randrange(20)][rng.randrange(3)] = rng.choice(odd)
        rows[10] = rng.choice([rows[10], rows[10], rows[10][:2], [], ["", "", ""]])
        text = rng.choice(["\n", "\r\n"]).join(map(separator.join, ["ayn", *rows]))
        decimal = rng.choice([None, ".", ","])
        in_bulk = outcome(text, decimal)
        with monkeypatch.context() as patch:
            patch.setattr(grid, "_even_block", lambda *_: None)
            assert outcome(text, decimal) == in_bulk, seed
