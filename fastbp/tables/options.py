"""What is known of a table before it is read: the user's options, and what a model remembers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, get_args, get_origin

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
        known = {f.name: content[f.name] for f in fields(cls) if content.get(f.name) is not None}
        for key, value in known.items():
            is_mark = key != "decimal" or value in tuple(MARKS)
            if not (is_mark and _is_of_type(value, cls.__annotations__[key])):
                raise ValueError(f"the model's 'table' is damaged: '{key}' cannot be {value!r:.60}")
        return cls(**known)


def _is_of_type(value: Any, kind: Any) -> bool:
    if not isinstance(value, get_origin(kind) or kind):
        return False
    items = value.values() if isinstance(value, dict) else value if get_args(kind) else ()
    return all(_is_of_type(item, get_args(kind)[-1]) for item in items)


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
    def wanted_names(self) -> Sequence[str]:
        return self.expected or [name for name in self.hints if not name.isdecimal()]

    @property
    def all_marks(self) -> set[str]:
        """For finding the table, it does not matter which column a mark is for."""
        remembered = [self.like.missing, *self.like.missing_in.values()]
        given = [[text.strip(), text.partition("=")[2].strip()] for text in self.missing]
        return {mark for marks in remembered + given for mark in marks}
