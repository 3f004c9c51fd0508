"""The dates of a regular series, in which day, month and year could be confused."""

import numpy as np
import pandas as pd
import pytest

from fastbp.model.ensemble import dates


@pytest.mark.parametrize(
    "written", ["%y-%m-%d", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y"]
)
@pytest.mark.parametrize(("step", "count"), [("MS", 12), ("MS", 36), ("ME", 36), ("YE", 14)])
def test_monthly_and_yearly_dates_are_read_in_the_right_order(written, step, count):
    true = pd.date_range("2010-01-01", periods=count, freq=step)
    texts = list(true.strftime(written))
    assert np.array_equal(dates.days(texts, dates.find_order(texts)), dates.from_numpy(true.values))


@pytest.mark.parametrize(
    ("training", "meant"),
    [(["28/01/24", "29/01/24"], "2024-03-02"), (["01/28/24", "01/29/24"], "2024-02-03")],
)
def test_the_training_table_settles_the_order(training, meant):
    order = dates.find_order(training)
    assert dates.shown(dates.days(["02/03/24"], order)[0]) == meant


@pytest.mark.parametrize("training", [["2024-01-28", "2024-01-29"], ["28 Jan 2024"]])
def test_no_order_is_guessed_that_training_never_showed(training):
    order = dates.find_order(training)
    assert dates.shown(dates.days(["2024/03/02"], order)[0]) == "2024-03-02"
    with pytest.raises(ValueError, match="write it as YYYY-MM-DD"):
        dates.days(["02/03/24"], order)
