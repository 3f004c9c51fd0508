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
