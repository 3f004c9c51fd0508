"""Reading tables as people save them, and refusing what is ambiguous."""

import io
import re
import sys

import numpy as np
import pytest

from fastbp.base import limits
from fastbp.tables import matching_samples, read_table, training_data
from fastbp.tables.columns import Column
from tests.table_helpers import names, notes, numbers

PLAIN = "a,b,y\n1.5,-2,3\n4,5.25,6\n7,8,9.5\n"
NUMBERS = [[1.5, -2, 3], [4, 5.25, 6], [7, 8, 9.5]]
ROWS = PLAIN.split("\n", 1)[1]


SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "aligned": "  a   b \ty\n 1.5  -2   3 \n 4  5.25  6\n\n 7   8 \t9.5\n",
    "numpy.savetxt": "# " + PLAIN.replace(",", " "),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": PLAIN.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": 'a,b,y\n"1,5",-2,3\n4,"5,25",6\n7,8,"9,5"\n',
    "padded": PLAIN.replace(",", " , "),
    "padded quotes": re.sub(r"([^,\n]+)", r'"\1"', PLAIN).replace(",", ", "),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "utf-8 mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "title": "Pump tests, March 2024\n\n" + PLAIN,
    "padded title": "Pump tests,,\nRate,100,\n,,\n" + PLAIN,
    "excel's hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "group names": "inputs,,target\n" + PLAIN,
    "units": "a,b,y\nm,m,kg\n" + ROWS,
    "blank rows": PLAIN.replace("\n4", "\n\n  \n,,\n4") + ",\n\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators in rows only": "a,b,y\n" + ROWS.replace("\n", ",\n"),
    "totals": PLAIN + "Total,11.25,18.5\n",
    "other notations": "a,b,y\n15e-1,\N{MINUS SIGN}2,+3\n4.,.525E1,６\n007,8.0,9.5\n",
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_way_to_save_a_table_gives_the_same_numbers(read, content):
    data = training_data(read(content))
    assert (names(data), numbers(data)) == (["a", "b", "y"], NUMBERS)


@pytest.mark.parametrize("title", ["", "Pump tests\n", "# rate: 100\n\n", "Pump tests,,\n"])
def test_without_a_header_the_first_row_is_data(read, title):
    data = training_data(read(title + ROWS))
    assert (names(data), numbers(data)) == (["column 1", "column 2", "column 3"], NUMBERS)
    assert ("set aside 1 line above" in notes(data)) == bool(title)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode("utf-16"))))
    assert numbers(training_data(read_table("-"))) == NUMBERS


@pytest.mark.parametrize(
    ("name", "encoding", "told"), [("año °C", "cp1252", None), ("вес", "cp1251", "cp1251")]
)
def test_code_pages(read, name, encoding, told):
    data = training_data(read(f"{name},b,y\n{ROWS}".encode(encoding), encoding=told))
    assert names(data)[0] == name
    assert "encoded as" in notes(data)


def test_numbers_are_rounded_correctly(read):
    hard = ["9007199254740993", "2.2250738585072011e-308", "0.1234567890123456789012", "4.9e-324"]
    hard += ["1.00000000000000011102230246251565404236316680908203126", "1.7976931348623157e308"]
    data = training_data(read("x,y\n" + "".join(f"{text},1\n" for text in hard)))
    assert data.samples.x[:, 0].tolist() == [float(text) for text in hard]


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234", "2,500"], ",", [1.234, 2.5]),
        (["1,234", "2,500"], ".", [1234, 2500]),
        (["1.234", "2.500"], ",", [1234, 2500]),
        (["1,234", "0,500"], None, [1.234, 0.5]),
        (["1,234", "2,500.5"], None, [1234, 2500.5]),
        (["1.234", "-2.500,5"], None, [1234, -2500.5]),
        (["1\u00a0234,5", "2"], None, [1234.5, 2]),
    ],
)
def test_thousands_need_proof_or_an_option(read, cells, decimal, values):
    table = read("x;y\n" + "".join(f"{cell};1\n" for cell in cells), decimal=decimal)
    assert training_data(table).samples.x[:, 0].tolist() == values


FAULTS = {
    "a stray word": (PLAIN.replace("5.25", "five"), "line 3, column 2 ('b'): 'five' is not a"),
    "a word in the first row": (PLAIN.replace("-2", "two"), "line 2, column 2 ('b'): 'two'"),
    "a word in the target": (PLAIN.replace("9.5", "nine"), "line 4, column 3 ('y')"),
    "infinity": (PLAIN.replace("5.25", "inf"), "line 3, column 2 ('b'): 'inf' is not a"),
    "overflow": (PLAIN.replace("5.25", "1e999"), "line 3, column 2 ('b'): '1e999' is too large"),
    "a short row": (PLAIN.replace("4,", ""), "line 3, column 3: the table has 3 columns"),
    "a long row": (PLAIN.replace("4,", "4,4,"), "line 3, column 4: the table has 3 columns"),
    "a short first row": ("1,2\n" + ROWS, "line 1, column 3"),
    "a short header": ("a,b\n" + ROWS, "line 1 has 2 names, but the rows below have 3"),
    "a long header": ("a,b,c,y\n" + ROWS, "the target, 'y', holds no values"),
    "lines after a long cell": ('n,a,y\n"p\nq",1,2\n\n \nr,2,3\ns,x,4\n', "line 7, column 2"),
    "an open quote": ('y,a,n\n1,2,p\n3,4,"q\n5,6,r\n7,8,s\n', "line 3: a quote opens"),
    "two open quotes": ('y,a,n\n1,2,"p\n3,4,q\n5,6,"r\n7,8,s\n', "line 2: a quote opens"),
    "1,234": ('a,y\n"1,234",2\n5,3\n', "line 2, column 1 ('a'): '1,234' is ambiguous. Pass --dec"),
    "1.234": ("a;y\n5;3\n1.234;2\n", "line 3, column 1 ('a'): '1.234' is ambiguous"),
    "1,234 among points": ("a;y\n1.5;3\n1,234;2\n", "'1,234' is ambiguous"),
    "both marks": ("a;y\n1,5;3\n2,5;3\n3.5;2\n", "line 4, column 1 ('a'): '3.5' is not a number"),
    "units in cells": ("a,y\n1 kg,2\n2 kg,3\n3 kg,4\n", "line 2, column 1 ('a'): '1 kg'"),
    "numbers as names": ("400,500,y\n" + ROWS, "--header 1 if so, or --no-header"),
    "pandas's names": ("0,1,2\n" + ROWS, "--header 1 if so, or --no-header"),
    "years as names": ("land,2019,2020\np,5,7\nq,6,9\n", "is '2019' a column's name?"),
    "an endless line": ("1," * 5_000_000, "a line is longer"),
    "two headers": ("a,b,y\np,q,r\n" + ROWS, "lines 1 and 2 could each"),
    "a text target": ("a,b,y\n1,2,p\n3,4,q\n", "numeric column with --target: 'a', 'b'"),
    "thousands that fell apart": ("a,y\n" + "1,950\n2,1,200\n" * 9, "line 1 has 2 names, but the"),
    "the same in every row": ("who,y\nAnn,1,200\nBo,1,480\n", "line 1 has 2 names, but the"),
    "no complete row": ("a,y\n1,?\n?,2\n", "no row is complete"),
    "one column": ("y\n1\n2\n", "no column to use as an input"),
    "only a header": ("a,b,y\n", "no rows"),
    "nothing": ("", "there is no table"),
    "a broken workbook": (b"PK\x03\x04" + bytes(40), "not text, nor a workbook"),
    "a picture": (b"\x89PNG" + bytes(range(200)), "not text"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named_and_located(read, content, message):
    with pytest.raises(ValueError, match="table.csv.*" + re.escape(message)):
        training_data(read(content))


def test_options_settle_the_layout(read):
    assert names(training_data(read("400,500,y\n" + ROWS, header=1))) == ["400", "500", "y"]
    assert numbers(training_data(read("0,1,2\n" + ROWS, header=0))) == [[0, 1, 2], *NUMBERS]
    assert numbers(training_data(read("a,b,y\nm,s,kg\n" + ROWS, header=1))) == NUMBERS
    assert numbers(training_data(read(PLAIN.replace(",", "|"), separator="|"))) == NUMBERS


@pytest.mark.parametrize(
    "options", [{"separator": ";;"}, {"decimal": "x"}, {"header": 99}, {"encoding": "nonsense"}]
)
def test_bad_options_are_named(read, options):
    with pytest.raises(ValueError, match=str(*options.values())):
        read(PLAIN, **options)


def test_a_large_file_is_read_to_its_end(read):
    count = 300_000  # several of Arrow's blocks, and of ours
    rows = [f"{k}.5,{'pq'[k % 2]},{k}" for k in range(count)]
    rows[1000], rows[200_000], rows[-1] = "?,p,1", "  ", "1.5,é,2"
    data = training_data(read("\n".join(["a,kind,y", *rows]).encode("cp1252")))
    kept = np.delete(np.arange(count - 1), [1000, 200_000])
    assert data.columns[1].categories == ("p", "q", "é")
    assert np.array_equal(data.samples.x[:-1].T, [kept + 0.5, 1 - kept % 2, kept % 2, 0 * kept])
    assert data.samples.t.tolist() == [*kept, 2]
    rows[-2] = "x,p,1"
    with pytest.raises(ValueError, match=f"line {count}, column 1"):
        training_data(read("\n".join(["a,kind,y", *rows])))


PEOPLE = """\
id,name,born,fuel,remark,x,y
1,Ann,2001-02-03,petrol,,1,10
2,Bo,2001-02-03, diesel,,2,20
3,Cy,2001-02-03,petrol,late,3,30
4,,2002-02-03,diesel,,4,40
5,Di,2002-02-03,NA,,5,50
6,Ed,2002-02-03,gas,, ?,60
7,Flo,2002-02-03,petrol,,7,#N/A
"""


def test_columns_are_typed_and_missing_cells_count_only_where_used(read):
    data = training_data(read(PEOPLE))
    assert data.columns == (Column("fuel", ("diesel", "petrol")), Column("x"))
    assert numbers(data) == [[0, 1, 1, 10], [1, 0, 2, 20], [0, 1, 3, 30], [1, 0, 4, 40]]
    for said in [
        "left out 'id': it numbers the rows",
        "left out 'name': no text in it occurs twice",
        "left out 'born': a plain network takes no dates",
        "left out 'remark': it is mostly empty",
        "skipped 3 rows of 7: 'fuel' is missing on line 6; 'x' is missing on line 7; 'y' is",
    ]:
        assert said in notes(data)


def test_target_and_inputs_by_name_or_number(read):
    data = training_data(read(PEOPLE), target="X", inputs=["7", "ID"])
    assert names(data) == ["y", "id", "x"]
    assert numbers(data) == [[10 * k, k, k] for k in range(1, 6)]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"target": "z"}, "--target: .* no column 'z'.* 'a', 'b', 'y'"),
        ({"target": "0"}, "from 1 to 3"),
        ({"inputs": ["a", "y"]}, "'y' is the target"),
        ({"inputs": ["a", "1"]}, "'a' twice"),
    ],
)
def test_bad_choices_of_columns(read, choice, message):
    with pytest.raises(ValueError, match=message):
        training_data(read(PLAIN), **choice)


def test_numbers_can_be_categories(read):
    data = training_data(read("doors,y\n2,1\n4,2\n5more,3\n"), categorical=["doors"])
    assert data.columns == (Column("doors", ("2", "4", "5more")),)


def test_a_category_called_total_is_not_a_row_of_totals(read):
    assert len(read("loss,y\ntotal,1\npartial,2\npartial,3\ntotal,4\n")) == 4


def test_another_table_is_matched_to_the_training_columns(read):
    columns = (Column("fuel", ("diesel", "petrol")), Column("t"), Column("T"))
    other = read("Y;T;extra;t;FUEL\n1;2;?;3;Petrol\n4;5;;6;coal\n7;8;;9;diesel\n")
    data = matching_samples(other, columns, "y")
    assert numbers(data) == [[0, 1, 3, 2, 1], [1, 0, 9, 8, 7]]
    assert "'fuel' has an unseen category ('coal') on line 3" in notes(data)
    with pytest.raises(ValueError, match="has no column 'T'"):
        matching_samples(read("fuel,t,y\ndiesel,1,2\n"), columns, "y")
    with pytest.raises(ValueError, match="has no column 'y'"):
        matching_samples(read("fuel,t,T\ndiesel,1,2\n"), columns, "y")


def test_a_file_past_the_limits_is_refused_unread(tmp_path, monkeypatch):
    path = tmp_path / "sparse.csv"
    with open(path, "wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
        with pytest.raises(ValueError, match="too many bytes"):
            read_table(path)
        file.truncate(limits.TABLE_BYTES // 2)
    monkeypatch.setattr(limits, "free_memory", lambda: 1e9)
    with pytest.raises(ValueError, match="GB of memory"):
        read_table(path)


def test_standard_input_has_the_same_limit(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    monkeypatch.setattr(limits, "TABLE_BYTES", 10)
    with pytest.raises(ValueError, match="standard input: too many bytes"):
        read_table("-")
