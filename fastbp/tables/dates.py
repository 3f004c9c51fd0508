"""Dates and times as days since 1970, and durations as days. A time alone is a part of a day.

A cell is cut into its day and its time, since a long column has few different ones of either.
NumPy reads ISO dates, `strptime` other days in digits, and dateutil days with a month's name.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats

UNKNOWN_ORDER = "unknown"  # where no date needed one, so that a later 01/02/03 cannot be read
ORDERS = ("mdy", "dmy", "ymd", UNKNOWN_ORDER)
POSIX_FIRST_YEAR = 1969
YEARS_AHEAD = 10  # two digits may mean a year this far in the future, and no further
MORE_EVEN = 4  # how many times more evenly spaced one reading must be than another, to win
SECONDS_A_DAY, MICROSECONDS = 86_400, 1_000_000

_EPOCH = datetime.datetime(1970, 1, 1)
_HOURS_AHEAD_OF_UTC = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2,
    "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10,
    "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5,
    "EST": -5, "EDT": -4,
}  # fmt: skip
_TIME = re.compile(
    r"T?(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:](?P<part>\d+))?)?"
    r"(?:\s*(?P<half>[AaPp])\.?[Mm]\.?)?"
    r"(?:\s*(?P<zone>Z|UTC|[A-Z]{2,3}T)\b)?(?:\s*(?P<offset>[+-]\d\d?):?(?P<offset_minutes>\d\d)?$)?"
)
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?\+?)?(?:(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +", re.IGNORECASE)
_ISO_COLUMN = re.compile(r"(?:(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)?\n)*+")
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[- /]?(\d{4})", re.IGNORECASE)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_GERMAN_MONTHS = {"mär": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_NAMED_DAY = re.compile(
    rf"(\d{{1,4}}(st|nd|rd|th)?[-/., ]*)?{_MONTH}[-/., ']*(\d\d?(st|nd|rd|th)?[-/, ]+)?\d{{2,4}}",
    re.IGNORECASE,
)
# The other ways to write a day, which need no order.
DIGIT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_FORMATS = {rf"\d{{{length}}}": format for length, format in DIGIT_FORMATS.items()} | {
    r"\d{4}-\d\d?": "%Y-%m", r"\d{4}/\d\d?": "%Y/%m", r"\d\d?/\d{4}": "%m/%Y",
    r"\d{4}M\d\d?": "%YM%m", r"\d{4}年\d\d?月\d\d?日": "%Y年%m月%d日",
}  # fmt: skip
_DAYS = [_THREE_NUMBERS.pattern, _QUARTER.pattern, _NAMED_DAY.pattern, *_FORMATS]
_ANY_DAY = re.compile("|".join(_DAYS), re.IGNORECASE)


class NoDate(ValueError):
    def __init__(self, text: str, fault: str = "is not a date") -> None:
        super().__init__(f"{quoted(text)} {fault}")
        self.text, self.fault = text, fault


@dataclass(frozen=True)
class DateStyle:
    """How a column writes its dates. A model keeps it, so that later tables are read alike."""

    order: str = UNKNOWN_ORDER  # what 01/02/03 means
    format: str = ""  # for strptime. Cells that do not fit it are read as any others are.
    first_year: int = POSIX_FIRST_YEAR  # of the hundred that two digits can mean
    has_zone: bool | None = None  # None for a model of format 2, which did not record it

    def days(self, texts: Sequence[str]) -> Floats:
        """NaN for an empty text. Raises NoDate for one that cannot be read."""
        if not (self.has_zone or self.format) and _ISO_COLUMN.fullmatch("\n".join(texts) + "\n"):
            with suppress(ValueError):  # the slow way names the faulty text
                return from_numpy(np.array(texts, "datetime64[us]"))
        day, time = cache(self._day), cache(self._time)
        counts = [self._microseconds(text, day, time) if text else np.nan for text in texts]
        return np.array(counts, float) / MICROSECONDS / SECONDS_A_DAY

    def shown(self, value: float) -> str:
        """As ISO text, which `days` reads back to the same value."""
        moment = np.datetime64(round(value * SECONDS_A_DAY * MICROSECONDS), "us")
        text = re.sub(r"\.?0{6}$|000$", "", str(moment)).removeprefix("1970-01-01T")
        return (text + "Z" if self.has_zone else text.removesuffix("T00:00:00")).replace("T", " ")

    def zone_fault(self, has_zone: bool) -> str | None:
        """Without its zone a time is no instant, so it cannot be set beside one that has a zone."""
        if self.has_zone in (None, has_zone):
            return None
        has = "has a time zone" if has_zone else "has no time zone"
        return f"{has}, unlike this column's training times; write all with one, or all without"

    def _microseconds(
        self, text: str, day: Callable[[str], int], time: Callable[[str], tuple[int, bool]]
    ) -> int:
        if self.format and (found := self._by_format(text)):
            count, has_zone = found
        else:
            day_text, time_text = split(text)
            try:
                count, has_zone = time(time_text) if time_text else (0, False)
                count += day(day_text) if day_text or not time_text else 0
            except (ValueError, OverflowError) as error:
                fault = error.fault if isinstance(error, NoDate) else "is not a date"
                fitting = f" in the format {self.format}" if self.format else ""
                raise NoDate(text, fault + fitting) from None
        if zone_fault := self.zone_fault(has_zone):
            raise NoDate(text, zone_fault)
        return count

    def _by_format(self, text: str) -> tuple[int, bool] | None:
        with suppress(ValueError):
            moment = self._strptime(text, self.format)
            return _since_1970(moment), moment.tzinfo is not None
        return None

    def _strptime(self, text: str, format: str) -> datetime.datetime:
        moment = datetime.datetime.strptime(text, format)
        return moment.replace(year=self._year(moment.year)) if "%y" in format else moment

    def _year(self, digits: int) -> int:
        return self.first_year + (digits - self.first_year) % 100

    def _day(self, text: str) -> int:
        if found := _THREE_NUMBERS.fullmatch(text):
            order = "ymd" if len(found[1]) == 4 else self.order
            if order == UNKNOWN_ORDER:
                order = _only_order(text, self)
            return _since_1970(self._strptime(text, _format(text, order)))
        if found := _QUARTER.fullmatch(text):
            year, quarter = int(found[1] or found[4]), int(found[2] or found[3])
            return _since_1970(datetime.datetime(year, 3 * quarter - 2, 1))
        if _NAMED_DAY.fullmatch(text):
            return _since_1970(self._named_day(text))
        for pattern, format in _FORMATS.items():
            if re.fullmatch(pattern, text):
                return _since_1970(self._strptime(text, format))
        raise ValueError(text)

    def _named_day(self, text: str) -> datetime.datetime:
        from dateutil import parser

        def in_english(month: re.Match[str]) -> str:
            return f" {_GERMAN_MONTHS.get(month[1], month[1])} "

        text = re.sub(r"[-/.,']", " ", re.sub(_MONTH, in_english, text.lower()))
        numbers = re.findall(r"\d+", text)
        if max(map(len, numbers)) < 4:  # then the last number is the year
            text = text.removesuffix(numbers[-1]) + str(self._year(int(numbers[-1])))
        return parser.parse(text, default=_EPOCH)

    def _time(self, text: str) -> tuple[int, bool]:
        """The microseconds since midnight in UTC, and whether there is a zone."""
        found = _TIME.fullmatch(text)
        assert found
        hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
        is_format_2 = self.has_zone is None  # such a model learnt its times as they were read then
        if not is_format_2 and (minute > 59 or second > 60 or hour > (12 if found["half"] else 24)):
            raise NoDate(text, "is not a time of day")
        if found["half"]:
            hour = hour % 12 + (12 if found["half"] in "Pp" else 0)
        if offset := found["offset"]:
            minute -= 60 * int(offset) + int(offset[0] + (found["offset_minutes"] or "0"))
        elif (zone := found["zone"]) and not is_format_2:
            if zone not in _HOURS_AHEAD_OF_UTC:
                raise NoDate(text, "has an unknown time zone; write it as an offset, as in +05:30")
            hour -= _HOURS_AHEAD_OF_UTC[zone]
        part = int((found["part"] or "").ljust(6, "0")[:6])
        seconds = 60 * (60 * hour + minute) + second
        return seconds * MICROSECONDS + part, bool(offset or found["zone"])


def split(text: str) -> tuple[str, str]:
    """The day and the time. Either may be empty, and the time may stand within the day."""
    time = _TIME.search(text)
    if not time:
        return _tidy_day(text), ""
    return _tidy_day(text[: time.start()].rstrip(" ,_:") + " " + text[time.end() :]), time[0]


@lru_cache(1024)
def _tidy_day(text: str) -> str:
    return " ".join(_WEEKDAY.sub("", text).split()).removesuffix(" at")


def looks_like_a_date(text: str) -> bool:
    """Whether it has the shape of a date or a time. A version such as 1.2.10 has not."""
    day, time = split(text)
    if time and not day:
        return True
    if re.fullmatch(r"\d\d?\.\d\d?\.\d\d?", day) and len(day) < 8:
        return False
    is_day_of_no_year = re.fullmatch(rf"{_MONTH}\.? ?\d\d?", day, re.IGNORECASE)
    return bool(_ANY_DAY.fullmatch(day)) and not is_day_of_no_year and "\t" not in text


def is_a_date(text: str) -> bool:
    """Whether some order makes a date of it."""
    return bool(_readings([text], DateStyle()))


def find_style(name: str, texts: Sequence[str], format: str = "") -> DateStyle:
    """How these different dates are written. Raises a Question if their order is open."""
    time = None if "%M" in format else _TIME.search(texts[0])
    has_zone = bool(time["zone"] or time["offset"]) if time else "%z" in format
    style = DateStyle(order_in(format), format, has_zone=has_zone)
    day = split(texts[0])[0]
    numbers = _THREE_NUMBERS.fullmatch(day)
    if not format and numbers and len(numbers[1]) < 4:
        style = replace(style, order=_find_order(name, texts, style))
    if "%y" in format or (day and not format and not re.search(r"\d{4}", day)):
        with suppress(NoDate):  # reading the column will name the cell
            return replace(style, first_year=_first_year(style.days(texts)))
    return style


def order_in(format: str) -> str:
    """So a format of the day alone also serves for cells that have a time."""
    order = "".join(re.findall(r"%([dmyY])", format)).lower()
    return order if order in ORDERS else UNKNOWN_ORDER


def _find_order(name: str, texts: Sequence[str], style: DateStyle) -> str:
    """The only order that makes dates of them all, or a monthly series, or the most even one.

    A wrong order breaks a run of days into clumps that are months or years apart.
    """
    day = split(texts[0])[0]
    readings = _readings(texts, style)
    if not readings:  # reading the column will name the first cell that does not fit this order
        counts = {o: sum(o in _readings([text], style) for text in texts[:200]) for o in ORDERS[:3]}
        return max(counts, key=counts.__getitem__)
    if "." in day and "dmy" in readings:  # no country writes the month first with full stops
        readings.pop("mdy", None)
    for order, days in readings.items():
        if _begin_months(days):
            return order
    unevenness = {order: _unevenness(days) for order, days in readings.items()}
    rivals = [o for o in readings if unevenness[o] < MORE_EVEN * min(unevenness.values())]
    if len(rivals) > 1 and "ymd" in rivals and "-" not in day:
        rivals.remove("ymd")  # a short year comes first only in the manner of ISO dates
    # If the readings differ by one constant, as the hours of one day do, either gives one model.
    if all(np.ptp(readings[order] - readings[rivals[0]]) < 1e-6 for order in rivals):
        return rivals[0]
    example = int(np.abs(readings[rivals[0]] - readings[rivals[1]]).argmax())
    meanings = {_format(day, order): style.shown(readings[order][example]) for order in rivals}
    answers = (Answer(["--date", f"{name}={f}"], f"if it is {m}") for f, m in meanings.items())
    raise Question(f"which date is {quoted(texts[example])}?", *answers)


def _only_order(day: str, style: DateStyle) -> str:
    """For a day such as 25.01.2024, which can be read whatever order the model has learnt."""
    readings = _readings([day], style)
    if len({days[0] for days in readings.values()}) > 1:
        raise NoDate(day, "could be day or month first; write it as YYYY-MM-DD, or pass --date")
    return next(iter(readings), "dmy")


def _readings(texts: Sequence[str], style: DateStyle) -> dict[str, Floats]:
    """The days under each order that makes dates of all the texts."""
    found = {}
    for order in ORDERS[:3]:
        with suppress(NoDate):
            found[order] = replace(style, order=order, format="", has_zone=None).days(texts)
    return found


def _begin_months(days: Floats) -> bool:
    """Whether three or more dates, with no time of day, are all the first of a month."""
    whole = days.astype(int).astype("datetime64[D]")
    return len(days) > 2 and not (days % 1).any() and (whole == whole.astype("datetime64[M]")).all()


def _unevenness(days: Floats) -> float:
    """The longest step between the dates, over a short one. The century is left open."""
    days = np.unique(days % (100 * 365.25))
    steps = np.sort(np.diff(days, append=days[0] + 100 * 365.25))[:-1]
    return float(steps[-1] / steps[len(steps) // 4]) if len(steps) else 1.0


def _format(day: str, order: str) -> str:
    """For strptime, of a day that is written as three numbers."""
    first, mark, _, _, last = re.split(r"(\D+)", day)
    year = "%Y" if len(first if order == "ymd" else last) == 4 else "%y"
    return mark.join(year if letter == "y" else f"%{letter}" for letter in order)


def _first_year(days: Floats) -> int:
    """Years of two digits are taken to lie close together, and not far in the future."""
    years = np.unique(days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970)
    latest = datetime.date.today().year + YEARS_AHEAD
    years = np.unique(latest - (latest - years) % 100)
    holes = np.diff(years, append=years[0] + 100)
    widest = len(holes) - 1 - int(holes[::-1].argmax())
    # The hundred years begin in the middle of the widest hole, to leave room on both sides.
    return int(years[widest] + (holes[widest] + 1) // 2) - 100


def _since_1970(moment: datetime.datetime) -> int:
    epoch = _EPOCH.replace(tzinfo=datetime.UTC) if moment.tzinfo else _EPOCH
    return (moment - epoch) // datetime.timedelta(microseconds=1)


def from_numpy(values: np.ndarray) -> Floats:
    """Days, from NumPy's dates or durations in any unit."""
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]") - np.datetime64(0, "us")
    return values / np.timedelta64(1, "s") / SECONDS_A_DAY


def duration_days(text: str) -> float | None:
    """From `36:00:00`, or `1 days 12:00:00` as pandas writes it. None for any other text."""
    if not text or not (found := _DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
    length = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return length.total_seconds() / SECONDS_A_DAY


def duration_text(days: float) -> str:
    return str(datetime.timedelta(microseconds=round(days * SECONDS_A_DAY * MICROSECONDS)))
