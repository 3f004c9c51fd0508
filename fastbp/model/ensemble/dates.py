"""Dates and times, from text to days since 1970. A time of day alone is a fraction of a day."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fastbp.base.samples import Floats

# What a date such as 01/02/03 means. A year of four digits or a month's name needs no such help.
UNKNOWN_ORDER = "unknown"  # where no date needed it, so that a later 01/02/03 cannot be read
ORDERS = ("mdy", "dmy", "ymd", UNKNOWN_ORDER)
SECONDS_A_DAY = 86_400

_FIRST_DAY = datetime.date(1970, 1, 1).toordinal()
_MONTH_NAMES = "jan feb mar|mär apr may|mai jun jul aug sep oct|okt nov dec|dez"
_MONTHS = {
    name: month for month, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split("|")
}
_TIME = re.compile(
    r"(?:^|[ T_:]\s*)(\d\d?):(\d\d)(?::(\d\d)(?:[.:,](\d+))?)? ?([AP]M)?"
    r" ?(?:Z|UTC|GMT|[A-Z]{1,2}[SDE]T|([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +", re.IGNORECASE)
_WITH_NUMBERS = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})")
_YEAR_FIRST = re.compile(r"(\d{4})[-/](\d\d?)|((?:19|20)\d\d)(\d\d)(\d\d)")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])", re.IGNORECASE)
_WITH_NAME = re.compile(
    r"(?:(\d\d?)\.?[ -]?)?([^\W\d]{3})[^\W\d]*\.?[ -]?(?:(\d\d?),?[ -])?(\d\d|\d{4})"
)
_PLAIN_ISO = re.compile(r"(?:(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)?\n)*+")


class NoDate(ValueError):
    def __init__(self, text: str, fault: str = "is not a date") -> None:
        super().__init__(f"{text!r} {fault}")
        self.text = text


def find_order(texts: Sequence[str]) -> str | None:
    """The order under which all the texts are dates, or None. Empty texts are gaps.

    Of several orders, one wins if it makes every date the first or the last of a month, as in a
    monthly series. Otherwise the one that leaves the smallest hole between the dates wins.
    """
    example = next(filter(None, texts), "").strip()
    numbers = _WITH_NUMBERS.match(example)
    orders: tuple[str, ...] = (UNKNOWN_ORDER,)
    if numbers and len(numbers[1]) < 4:  # the month comes first in American dates
        orders = ("mdy", "dmy", "ymd") if "/" in example else ("dmy", "mdy", "ymd")
    holes = {}
    for order in orders if example else ():
        with suppress(NoDate):
            days([example], order)  # most columns of text fail here, at no cost
            found = np.unique(days(list(filter(None, texts)), order))
            if _are_ends_of_months(found):
                return order
            holes[order] = np.diff(found).max(initial=0)
    # Months or years read backwards look like a few days in a row. Only a longer run shows that.
    if len(holes) > 1 and "ymd" in holes and (holes["ymd"] > 7 or len(set(texts)) < 40):
        del holes["ymd"]
    return min(holes, key=holes.__getitem__, default=None)


def days(texts: Sequence[str], order: str) -> Floats:
    """NaN for an empty text. Raises NoDate for one that is not a date."""
    if _PLAIN_ISO.fullmatch("\n".join(texts) + "\n"):
        with suppress(ValueError):  # the slow way names the faulty text
            return from_numpy(np.array(texts, "datetime64[s]"))
    return np.array([_days(text, order) if text.strip() else np.nan for text in texts])


def from_numpy(values: np.ndarray) -> Floats:
    return (values - np.datetime64(0, "s")) / np.timedelta64(1, "s") / SECONDS_A_DAY


def shown(value: float) -> str:
    text = str(np.datetime64(round(value * SECONDS_A_DAY * 1000), "ms")).removesuffix(".000")
    return text.removeprefix("1970-01-01T").removesuffix("T00:00:00").replace("T", " ")


def _are_ends_of_months(values: Floats) -> bool:
    """Whether three or more dates, with no time of day, all begin a month or all end one."""
    if len(values) < 3 or (values % 1).any():
        return False
    given = values.astype(int).astype("datetime64[D]")
    return any((day == day.astype("datetime64[M]")).all() for day in (given, given + 1))


def _days(written: str, order: str) -> float:
    text = _WEEKDAY.sub("", written.strip())
    time = _TIME.search(text)
    day = text[: time.start()].rstrip(", ") if time else text
    if order == UNKNOWN_ORDER and (found := _WITH_NUMBERS.fullmatch(day)) and len(found[1]) < 4:
        raise NoDate(written, "is not a date like those in training; write it as YYYY-MM-DD")
    try:
        whole = datetime.date(*_year_month_day(day, order)).toordinal() - _FIRST_DAY if day else 0
    except (ValueError, KeyError):
        raise NoDate(written) from None
    return (whole * SECONDS_A_DAY + (_seconds(time) if time else 0)) / SECONDS_A_DAY


def _year_month_day(text: str, order: str) -> tuple[int, int, int]:
    if found := _WITH_NUMBERS.fullmatch(text):
        letters = "ymd" if len(found[1]) == 4 else order
        parts = dict(zip(letters, found.group(1, 3, 4), strict=True))
        return _year(parts["y"]), int(parts["m"]), int(parts["d"])
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, *_ = *map(int, filter(None, found.groups())), 1
        return year, month, day
    if found := _QUARTER.fullmatch(text):
        return int(found[1]), 3 * int(found[2]) - 2, 1
    if found := _WITH_NAME.fullmatch(text):
        return _year(found[4]), _MONTHS[found[2].lower()], int(found[1] or found[3] or 1)
    raise ValueError(text)


def _year(text: str) -> int:
    """Two digits mean 1969 to 2068, as in POSIX."""
    if len(text) not in (2, 4):
        raise ValueError(text)
    return int(text) if len(text) == 4 else 1969 + (int(text) - 69) % 100


def _seconds(time: re.Match[str]) -> float:
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = time.groups("")
    hour = int(hours) % 12 + 12 * (half.upper() == "PM") if half else int(hours)
    zone = int(sign + "1") * (60 * int(zone_hours or 0) + int(zone_minutes or 0))
    return 60 * (60 * hour + int(minutes) - zone) + float(f"{seconds or 0}.{fraction or 0}")
