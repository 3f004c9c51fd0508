"""A date such as 02/03/24 is read as the training table's were, or not at all."""

import pytest

from fastbp.model.ensemble import dates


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
