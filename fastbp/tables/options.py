"""What is known of a table before it is read: the user's options, and what a model remembers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fastbp.tables.numbers import MARKS

# The surest comes first, and wins a tie.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass
class Memory:
    """`model.table`, checked: how its training table was written, so that others are read alike."""

    names: list[str] = field(default_factory=list)  # of all the table's columns, in order
    units: list[list[str]] = field(default_factory=list)  # rows of text that adjoin the data
    separator: str = ""
    decimal: str = ""
    thousands: bool = False
    missing: list[str] = field(default_factory=list)  # marks for a gap in any column
    missing_in: dict[str, list[str]] = field(default_factory=dict)  # and in single columns
    percentages: list[str] = field(default_factory=list)  # columns written like 10%, up to 100%
    sheet: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Memory":
        """Keys that this release does not know are ignored."""
        known = {key: content[key] for key in _CHECKS if content.get(key) is not None}
        for key, value in known.items():
            is_valid, wanted = _CHECKS[key]
            if not is_valid(value):
                raise ValueError(f"the model's 'table' is damaged: '{key}' must be {wanted}")
        return cls(**known)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_TEXT = (lambda value: isinstance(value, str), "text")
_TEXTS = (_is_texts, "a list of texts")
_CHECKS: dict[str, tuple[Any, str]] = {
    "names": _TEXTS,
    "units": (lambda rows: isinstance(rows, list) and all(map(_is_texts, rows)), "rows of texts"),
    "separator": _TEXT,
    "decimal": (lambda value: value in tuple(MARKS), "'.' or ','"),
    "thousands": (lambda value: isinstance(value, bool), "true or false"),
    "missing": _TEXTS,
    "missing_in": (
        lambda marks: isinstance(marks, dict) and all(map(_is_texts, marks.values())),
        "a list of texts for each name",
    ),
    "percentages": _TEXTS,
    "sheet": _TEXT,
}


@dataclass
class Options:
    """None is for what must be found from the table."""

    separator: str | None = None
    decimal: str | None = None
    header: int | None = None  # its line, or 0 if there is none
    encoding: str | None = None
    lines: tuple[int | None, int | None] | None = None  # the first and the last to read
    sheet: str | None = None
    missing: Sequence[str] = ()  # each is MARK or COLUMN=MARK
    dates: Sequence[str] = ()  # each is COLUMN or COLUMN=FORMAT
    expected: Sequence[str] = ()  # a model's names, of which the header has at least half
    hints: Sequence[str] = ()  # names that the user has mentioned, and so are in the header
    like: Memory = field(default_factory=Memory)
    every_row: bool = False  # whether to keep whatever might be a row, even one labelled `Total`

    def __post_init__(self) -> None:
        separator, (first, last) = self.separator, self.lines or (None, None)
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
            raise ValueError(f"the separator must be one character, such as ';', not {separator!r}")
        if self.decimal not in (None, *MARKS):
            raise ValueError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header is not None and self.header < 0:
            raise ValueError(f"the header must be a line number, not {self.header}")
        first = 1 if first is None else first
        if first < 1 or (last is not None and last < first):
            raise ValueError(f"--lines counts from 1, first to last, so not {first}:{last or ''}")

    def line_range(self, line_count: int) -> range:
        first, last = self.lines or (None, None)
        lines = range(first or 1, min(last or line_count, line_count) + 1)
        for option, line in (("--header", self.header or 0), ("--lines", lines.start)):
            if line >= lines.stop:
                raise ValueError(f"{option}: there is no table from line {line} on")
        return lines

    @property
    def all_marks(self) -> set[str]:
        """For finding the table, it does not matter which column a mark is for."""
        remembered = [self.like.missing, *self.like.missing_in.values()]
        given = [[text.strip(), text.partition("=")[2].strip()] for text in self.missing]
        return {mark for marks in remembered + given for mark in marks}
