"""Dates as people write them, judged by pandas and by the dates that they were written from."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from fastbp.base.errors import Question
from fastbp.tables import rules


@pytest.fixture
def when(read):
    """A table with these cells in the column `when`; and that column, as a model would keep it."""

    def when(cells, like=None, **options):
        table = read(
            "when;y\n" + "".join(f"{cell};{k}\n" for k, cell in enumerate(cells)), **options
        )
        return table.read(0, like or rules.column_of(table, 0))

    return when


def days(moments):
    return list((pd.DatetimeIndex(moments) - pd.Timestamp(0)) / pd.Timedelta(days=1))


@pytest.mark.parametrize(
    "written",
    ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%m/%d/%Y %I:%M %p", "%d/%m/%Y",
     "%d.%m.%y %H:%M", "%d %b %Y", "%B %d, %Y", "%Y-%m", "%Y%m%d", "%b-%y", "%a %b %d %Y",
     "%m/%d/%y %I:%M:%S  %p", "%d.%m.%Y, %H:%M", "%a %b %d %H:%M:%S %Y", "%Y%m%d%H%M", "%Y%m",
     "%d/%b/%Y:%H:%M:%S +0000", "%d%b%Y", "%m/%Y", "%Y-%b-%d", "%A, %d %B %Y",
     "%Y/%m/%d %H:%M:%S.%f"],
)  # fmt: skip
def test_dates_are_read_as_pandas_reads_them(when, written):
    texts = pd.date_range("1995-01-01", periods=200, freq="1013h").strftime(written)
    expected = days(pd.to_datetime(texts, format=written).tz_localize(None))
    column, found = when(texts)
    assert column.dates and found == pytest.approx(expected, abs=1e-9)
    assert when(map(column.shown, found), like=column)[1].tolist() == found.tolist()


@pytest.mark.parametrize("written", ["%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize(
    ("step", "count"), [("MS", 12), ("MS", 36), ("ME", 36), ("YE", 14), ("D", 28), ("h", 100)]
)
def test_a_regular_series_is_read_in_the_right_order(when, written, step, count):
    true = pd.date_range("2010-03-01" if count > 12 else "2010-01-01", periods=count, freq=step)
    assert when(true.strftime(written + " %H:%M" * (step == "h")))[1].tolist() == days(true)


def test_short_years_first(when):
    true = pd.date_range("2010-01-01", periods=48)
    assert when(true.strftime("%y-%m-%d"))[1].tolist() == days(true)


def test_a_long_series_with_short_years_keeps_its_centuries(when):
    true = pd.date_range("1950-01-01", "2019-12-01", freq="MS")
    column, found = when(true.strftime("%m/%d/%y"))
    assert found.tolist() == days(true)
    assert when(["03/01/21"], like=column)[1].tolist() == days(["2021-03-01"])


def test_births_lie_in_the_past_and_due_dates_a_little_ahead(when):
    assert when(["6/15/45", "7/20/82", "1/30/03"])[1].tolist() == days(
        ["1945-06-15", "1982-07-20", "2003-01-30"]
    )
    soon = [date(date.today().year + k, 6, 15) for k in range(3)]
    assert when(f"{day:%m/%d/%y}" for day in soon)[1].tolist() == days(soon)


def test_an_open_order_is_a_question_that_date_answers(when):
    cells = [f"{month}/5/2024" for month in range(1, 13)]
    with pytest.raises(Question, match="--date when=%m/%d/%Y .*, or --date when=%d/%m/%Y"):
        when(cells)
    monthly, daily = (pd.date_range(start, periods=12, freq=step) for start, step in
                      [("2024-01-05", pd.DateOffset(months=1)), ("2024-05-01", "D")])  # fmt: skip
    assert when(cells, dates=["when=%m/%d/%Y"])[1].tolist() == days(monthly)
    assert when([f"{cell} 00:00" for cell in cells], dates=["when=%d/%m/%Y"])[1].tolist() == days(
        daily
    )


def test_any_format_can_be_given(when):
    column, found = when(["day 032 of 2020", "day 033 of 2021"], dates=["when=day %j of %Y"])
    assert found.tolist() == days(["2020-02-01", "2021-02-02"])
    assert when(["day 001 of 1970", "1970-01-03"], like=column)[1].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("training", "meant"),
    [(["28/01/24", "29/01/24"], "2024-03-02"), (["01/28/24", "01/29/24"], "2024-02-03")],
)
def test_the_training_table_settles_the_order(when, training, meant):
    assert when(["02/03/24"], like=when(training)[0])[1].tolist() == days([meant])


@pytest.mark.parametrize("training", [["2024-01-28", "2024-01-29"], ["28 Jan 2024"]])
def test_no_order_is_guessed_that_training_never_showed(when, training):
    column, _ = when(training)
    found = when(["2024/03/02", "25.01.2024", "1/25/2024"], like=column)[1]
    assert found.tolist() == days(["2024-03-02", "2024-01-25", "2024-01-25"])
    with pytest.raises(ValueError, match="write it as YYYY-MM-DD"):
        when(["02/03/2024"], like=column)
    assert when(["02/03/2024"], column, dates=["when=%d/%m/%Y"])[1].tolist() == days(["2024-03-02"])


def test_a_time_with_a_zone_is_one_instant(when):
    zones = ["06:00 PST", "06:00-08:00", "14:00Z", "19:30 +0530", "15:00 CET", "10:30 GMT-3:30"]
    column, found = when(f"2021-03-01 {time}" for time in zones)
    assert found == pytest.approx(days(["2021-03-01 14:00"] * 6), abs=1e-9)
    with pytest.raises(ValueError, match="line 2.* has no time zone"):
        when(["2021-03-01 06:00"], like=column)
    with pytest.raises(ValueError, match="unknown time zone"):
        when(["2021-03-01 06:00 IST"], like=column)


@pytest.mark.parametrize(
    ("cell", "fault"),
    [("2021-03-01 06:00 PST", "has a time zone"), ("2021-03-01 25:61", "not a time of day"),
     ("2021-02-30", "is not a date")],
)  # fmt: skip
def test_faulty_times_are_named(when, cell, fault):
    usual = [f"2021-03-{day:02} 06:00" for day in range(1, 21)]
    with pytest.raises(ValueError, match=f"line 22, column 1.*{fault}"):
        when([*usual, cell])


@pytest.mark.parametrize("cells", [["1.2.10", "1.3.11", "2.1.12"], ["1.2.10", "1.2.9", "10.11.12"]])
def test_versions_are_text(when, cells):
    assert when(cells * 4)[0].categories == tuple(sorted(cells))


def test_durations(when):
    column, found = when(["12:00:00", "36:00:00", "2 days 06:00:00", "-1 days +18:00:00"])
    assert column.is_duration and found.tolist() == [0.5, 1.5, 2.25, -0.25]
    assert np.array_equal(when(map(column.shown, found), like=column)[1], found)
