"""What Python's csv module writes, we read; and what we write, it and we read back."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fastbp.tables import matching_samples, read_table, training_data, write_csv, write_results
from fastbp.tables.columns import Column, tidied

quick = settings(max_examples=120, deadline=None, derandomize=True, database=None)
floats = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-99, 99).map(float)
AWKWARD = ["=1+1", "+", "-3", "@a", "'", "'=1+1", "a;=b", "a;1;b", 'a,"b"', "1", "1,5", "2.500"]
AWKWARD += ["output", "Output", "NA", "?", "total", "#", "a\n=b", "a\t1", "é", "column 2", "\ufeff"]
texts = st.sampled_from(AWKWARD) | st.text("ab1,;.\"' \t\n\r=-", max_size=5) | st.text(max_size=3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


@quick
@given(
    values=st.integers(2, 4).flatmap(lambda n: st.lists(st.tuples(*[floats] * n), min_size=1)),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Messungen\n\n"]),
    has_header=st.booleans(),
)
def test_numbers_survive_any_dialect(
    path, values, dialect, quoting, line_end, encoding, title, has_header
):
    separator, decimal = dialect
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    if has_header:
        writer.writerow(f"Größe {k}" for k in range(len(values[0])))
    writer.writerows([f"{value:.17e}".replace(".", decimal) for value in row] for row in values)
    path.write_bytes((title + text.getvalue()).encode(encoding))
    data = training_data(read_table(path))
    assert np.column_stack(data.samples).tobytes() == np.array(values).tobytes()
    assert data.target.startswith("Größe") == has_header


@quick
@given(st.text('12a.,;-e?"# \t\n\n\r', max_size=40))
def test_any_text_gives_finite_samples_or_an_error_that_names_the_file(path, text):
    path.write_bytes(text.encode())
    try:
        x, t = training_data(read_table(path)).samples
    except ValueError as error:
        assert "table.csv" in str(error)
    else:
        assert len(x) == len(t) > 0 and np.isfinite(x).all() and np.isfinite(t).all()


@quick
@given(
    names=st.lists(texts, min_size=3, max_size=3, unique_by=tidied),
    categories=st.lists(texts, min_size=1, max_size=3, unique_by=tidied),
    rows=st.lists(st.tuples(st.integers(0, 2), floats, floats, floats), min_size=1, max_size=5),
)
@example(
    names=["a", "b", "c"],
    categories=["part", "total"],
    rows=[(k // 2, 1.0, 2.0, 3.0) for k in range(3)],
)
def test_results_read_back_exactly_and_hold_no_formula(path, names, categories, rows):
    columns, target = (Column(names[0], tuple(categories)), Column(names[1])), names[2]
    codes, numbers, t, y = map(np.array, zip(*rows, strict=True))
    x = np.column_stack([np.eye(len(categories))[codes % len(categories)], numbers])
    write_results(path, columns, target, x, t, y)

    back = matching_samples(read_table(path, expected=names), columns, target).samples
    assert (back.x.tobytes(), back.t.tobytes()) == (x.tobytes(), t.tobytes())
    with open(path, newline="", encoding="utf-8") as file:
        header, *written = csv.reader(file)
    assert [float(row[3]) for row in written] == y.tolist()
    for cell in header + [row[0] for row in written]:
        assert not re.search(r"(^|[;\t\n])\s*[-=+@]", cell)


def test_write_csv_keeps_every_digit(tmp_path):
    file = tmp_path / "rows.csv"
    write_csv(file, ["epoch", "=loss"], [(np.int64(1), np.float64(0.1) + 0.2), (-2, None)])
    assert file.read_bytes() == b"epoch,'=loss\n1,0.30000000000000004\n-2,\n"


def test_a_failed_write_leaves_the_older_file(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text("older")
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["a"], ([1 / k] for k in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]
