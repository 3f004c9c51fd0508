"""What a column is taken to hold, and which numbers its cells become."""

import re

import numpy as np
import pytest

from fastbp.tables import training_data
from fastbp.tables.columns import Column
from tests.table_helpers import names, notes


@pytest.fixture
def column(read):
    """Trains on a table whose first column has these cells."""

    def column(cells, name="x", separator="\t", **options):
        rows = [(name, "b", "y"), *((cell, k % 7, k % 5) for k, cell in enumerate(cells))]
        text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
        return training_data(read(text, **options))

    return column


@pytest.mark.parametrize("count", [10, 2000])
@pytest.mark.parametrize("mark", ["***", "None", "NAN", "-", ".", "..", "n.a.", "#DIV/0!", "Null"])
def test_placeholders_among_numbers_are_gaps(column, mark, count):
    data = column([".83", mark, "1.5"] * count)
    assert data.columns[0] == Column("x")
    assert data.samples.x[:, 0].tolist() == [0.83, 1.5] * count


@pytest.mark.parametrize("gaps", [2, 2000])
def test_numbers_are_never_categories_however_many_placeholders_they_have(column, gaps):
    assert "left out 'x': it is mostly empty" in notes(column((["-"] * gaps + ["1.5"]) * 3))
    for word in ("<0.5", "inf", "below"):
        cells = [word] * gaps + ["1.5"] + [word] * gaps + ["2.5"]
        with pytest.raises(ValueError, match=f"line 2, column 1.*--missing '?x={word}"):
            column(cells)
        assert "left out 'x': it is mostly empty" in notes(column(cells, missing=[word]))


def test_a_few_measurements_among_more_kinds_of_placeholder_are_a_question(column):
    with pytest.raises(ValueError, match="--missing x=ND --missing x=BDL --missing x=trace"):
        column(["ND", "BDL", "trace", "1.2", "ND", "3.4"] * 5)


@pytest.mark.parametrize("count", [10, 2000])
def test_a_missing_mark_that_is_a_number_matches_by_value(column, count):
    data = column(["1.5", "-999.00", "2.5", "-999"] * count, missing=["-999"])
    assert data.samples.x[:, 0].tolist() == [1.5, 2.5] * count


@pytest.mark.parametrize(
    "categories",
    [["EU", "NA"], ['"Europe"', '"NA"'], ["High", "None"], ["+", "-"], ["<0", "<100", "none yet"]],
)
def test_categories_that_resemble_gaps_or_numbers(column, categories):
    data = column(categories * 15)
    assert data.columns[0].categories == tuple(text.strip('"') for text in categories)
    assert len(data.samples.t) == 15 * len(categories)


def test_rs_bare_na_among_words_is_a_gap(column):
    assert column(['"red"', "NA", '"blue"'] * 10).columns[0].categories == ("blue", "red")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["10%", "7.3 %", "0", "-2%"], [0.1, 0.073, 0, -0.02]),
        (["$1,200.50", "-$3.00", "($4.25)", "7"], [1200.5, -3, -4.25, 7]),
        (["1.200,50 €", "3,00 €"], [1200.5, 3]),
        (["1.5D+02", "2.5d-01"], [150, 0.25]),
        (["1 200,5", "950"], [1200.5, 950]),
        (["1.200", "1.480"], [1.2, 1.48]),
        (["950", "1.200", "1.48"], [950, 1.2, 1.48]),
        (["950", "1.200", "1.480.000"], [950, 1200, 1480000]),
    ],
)
def test_notations(column, cells, values):
    assert column(cells * 10).samples.x[:, 0].tolist() == values * 10


@pytest.mark.parametrize("separator", ["\t", ";", ",", " "])
def test_groups_of_three_beside_small_whole_numbers_are_a_question(column, separator):
    cells = ["950", "1.200", "1.480"] * 10
    with pytest.raises(ValueError, match="line 3, column 1.*'1.200' is ambiguous. Pass --decimal"):
        column(cells, separator=separator)
    for decimal, values in [(",", [950, 1200, 1480]), (".", [950, 1.2, 1.48])]:
        data = column(cells, separator=separator, decimal=decimal)
        assert data.samples.x[:3, 0].tolist() == values


def test_other_columns_can_prove_thousands(read):
    assert training_data(read("a;y\n1.000,5;1.200\n2,5;950\n")).samples.t.tolist() == [1200, 950]
    assert training_data(read('a,y\n1.5,"1,200"\n2.5,950\n')).samples.t.tolist() == [1200, 950]


@pytest.mark.parametrize("cells", [["10%", "20"], ["$10", "€20"]])
def test_a_column_has_one_unit(column, cells):
    with pytest.raises(ValueError, match=f"line 3, column 1.*{re.escape(cells[1])}' stands among"):
        column(cells * 10)


@pytest.mark.parametrize(
    ("name", "cells", "is_input"),
    [
        ("NO", [12 + 7 * k % 31 * 3 for k in range(30)], True),
        ("NO", range(12, 42), True),
        ("NO", range(1, 31), False),
        ("No", [*range(30, 20, -1), *range(1, 20)], False),
        ("row.names", range(5, 95, 3), False),
        ("index", [0.5 * k for k in range(30)], True),
        ("x", range(1, 31), True),
        ("id", [*range(1, 30), "29b"], False),
        ("date", range(20210101, 20210131), False),
        ("date", ["april", "may"] * 15, True),
    ],
)
def test_cells_as_well_as_names_tell_ids_and_dates(column, name, cells, is_input):
    assert (name in names(column(cells, name))) == is_input


@pytest.mark.parametrize("count", [30, 6000])
def test_whole_numbers_that_float64_would_merge_are_kept_apart(column, count):
    start = 1_700_000_000_000_000_000
    ids = tuple(str(start + k) for k in range(5))
    assert column(ids * (count // 5)).columns[0].categories == ids
    coarse = [start + k * 10**9 for k in range(count)]
    assert np.array_equal(column(coarse).samples.x[:, 0], np.array(coarse, float))
    assert np.ptp(column([start] * count).samples.x[:, 0]) == 0
