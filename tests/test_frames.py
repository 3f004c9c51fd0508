"""A DataFrame's columns count by name, as a file's do."""

import numpy as np
import pandas as pd
import pytest

from fastbp.tables.columns import Column, numbered_columns, one_hot_inputs
from fastbp.tables.frames import frame_columns, is_frame, matrix

A_AND_B = (Column("a"), Column("b"))
NAN = np.nan


def frame_inputs(frame, columns):
    return one_hot_inputs(matrix(frame, columns), columns)


def test_what_counts_as_a_frame():
    assert is_frame(pd.DataFrame([[1]])) and is_frame(pd.Series({"a": 1}))
    assert not any(map(is_frame, [np.ones(2), [1, 2], 3.0, pd.Series([1, 2])]))


def test_the_names_to_train_on():
    assert frame_columns(pd.DataFrame({" a": [1], "b": [2]})) == A_AND_B
    assert frame_columns(pd.DataFrame([[1, 2]])) is None
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        frame_columns(pd.DataFrame([[1, 2]], columns=["a", "a "]))


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (pd.DataFrame({"B": [2], "note": ["text"], "a": [1]}), A_AND_B),
        (pd.DataFrame({"A": [9], "b": [2], "a": [1]}), A_AND_B),
        (pd.Series({"b": 2, "note": "text", "a": 1}), A_AND_B),
        (pd.DataFrame([[1, 2]]), A_AND_B),
        (pd.DataFrame({"q": [1], "p": [2]}), numbered_columns(2)),
        (pd.DataFrame({"x2": [2], "x1": [1]}), numbered_columns(2)),
        (pd.DataFrame({2020: [2], 2019: [1]}), (Column("2019"), Column("2020"))),
    ],
)
def test_columns_go_by_name_where_both_sides_have_names(frame, columns):
    assert frame_inputs(frame, columns).tolist() == [[1, 2]]


def test_a_series_with_labelled_rows_is_a_single_inputs_values():
    assert frame_inputs(pd.Series({"Ann": 1, "Bo": 2}), [Column("a")]).tolist() == [[1], [2]]


def test_categories_and_gaps():
    columns = (Column("fuel", ("diesel", "petrol")), Column("doors", ("2", "4")), Column("n"))
    frame = pd.DataFrame({"fuel": ["Petrol", None, "coal"], "doors": [4, 2, None]})
    frame["n"] = pd.array([1, None, 3], "Int64")
    expected = [[0, 1, 0, 1, 1], [NAN, NAN, 1, 0, NAN], [NAN, NAN, NAN, NAN, 3]]
    for same in (frame, frame.convert_dtypes(), frame.astype("category"), frame.astype(object)):
        np.testing.assert_array_equal(frame_inputs(same, columns), expected)


def test_truth_values_beside_gaps_are_numbers():
    frame = pd.DataFrame({"a": pd.array([True, None, False], "boolean")})
    np.testing.assert_array_equal(frame_inputs(frame, [Column("a")]), [[1], [NAN], [0]])


@pytest.mark.parametrize(
    ("frame", "columns", "message"),
    [
        (pd.DataFrame({"a": [1], "c": [2]}), A_AND_B, "no column 'b'; it has 'a', 'c'"),
        (pd.DataFrame({"x2": [1], "c": [2]}), numbered_columns(2), "no column 'x1'"),
        (pd.DataFrame([[1, 2, 3]], columns=[*"aba"]), A_AND_B, "1 and 3 are both named 'a'"),
        (
            pd.DataFrame([[1, 2, 3]]),
            A_AND_B,
            "has no column 'a', 'b'; it has no header and 3 columns",
        ),
        (pd.DataFrame({"a": [1], "b": ["two"]}), A_AND_B, "column 'b' .*'two'"),
        (pd.DataFrame({"a": [1], "b": [pd.Timestamp(0)]}), A_AND_B, "column 'b' .*dates"),
    ],
)
def test_faults_are_named(frame, columns, message):
    with pytest.raises(ValueError, match=message):
        frame_inputs(frame, columns)
