"""What a cell of text says, and a column's cells as numbers under one decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import quoted
from fastbp.tables import dates

# These stand for a gap in any column.
MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "NaT")
# These stand for a gap only among numbers and dates, since "None" and "-" are categories in real
# tables. Arrow runs this pattern too, so it keeps to the syntax that both engines have.
PLACEHOLDER = (
    r"(?i)^(?:[-–—−.…*?:_/#' ]*|n[./]?a\.?|[-+]?nan|nat|<na>|null|none|nil|missing|unknown|\\n"
    r"|#(?:n/a|nv|div/0!|value!|num!|ref!|name\?|null!))$"
)
TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|(ins)?gesamt|合计|合計|итого"
    r"|mean|average|avg|median|mittelwert|durchschnitt|moyenne|promedio|variance"
    r"|std|(st|std|standard)\.? ?(dev|deviation|err|error))\.?( ?\(.*\)| \d{4})? ?:?",
    re.IGNORECASE,
)
MARKS = {".": "point", ",": "comma"}
LONGEST_VALUE = 60  # in characters, of a date or an amount

_DIGIT = re.compile(r"\d")
_PLACEHOLDER = re.compile(PLACEHOLDER)
_EXPONENT = r"([eE][+-]?\d+|[dD][+-]\d+)?"  # Fortran writes a D
_PLAIN = {
    ".": re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)" + _EXPONENT),
    ",": re.compile(r"[+-]?(\d+(,\d+)?|,\d+)" + _EXPONENT),
}
_WITH_THOUSANDS = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, \u00a0\u202f'’]\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. \u00a0\u202f'’]\d{3})+(,\d+)?"),
}
_TO_ASCII = str.maketrans("−–－＋．，％", "---+.,%")  # typographic and full-width signs
_SYMBOL = re.compile(r"\s*([%$€£¥₹])\s*")
_BOUND = re.compile(r"([<>]=?|[≤≥~])\s*-?[\d.,]+([eE][+-]?\d+)?|[+-]?(inf|infinity|∞)", re.I)
_AMOUNT = re.compile(r"\(?-?\d+([.,]\d+){0,2}(\)|-|\*+|\s?[°µ]?[^\W\d]{1,5}(/[^\W\d]+)?\d?|°)")


class Look(Enum):
    GAP = auto()
    NUMBER = auto()
    BOUND = auto()  # `<0.5` or `inf`: it belongs among numbers, but has no value to train on
    AMOUNT = auto()  # `12 kg`
    DATE = auto()  # or a time, or a duration
    WORD = auto()


def look_of(cell: str) -> Look:
    has_digits = _DIGIT.search(cell)
    if has_digits and is_number(cell):
        return Look.NUMBER
    if is_placeholder(cell):
        return Look.GAP
    if _BOUND.fullmatch(cell):
        return Look.BOUND
    if not has_digits or len(cell) > LONGEST_VALUE:
        return Look.WORD
    if dates.looks_like_a_date(cell) or (":" in cell and dates.duration_days(cell) is not None):
        return Look.DATE
    return Look.AMOUNT if _AMOUNT.fullmatch(cell) else Look.WORD


def is_placeholder(cell: str) -> bool:
    return bool(_PLACEHOLDER.match(cell))


def is_bare_number(cell: str) -> bool:
    """Whether any program would read it as a number."""
    return bool(_PLAIN["."].fullmatch(cell))


def is_number(cell: str) -> bool:
    return is_bare_number(cell) or bool(readings(cell))


def symbol_of(cell: str) -> str:
    """The percent or currency sign that a number is written with, if any."""
    found = _SYMBOL.search(cell)
    return found[1] if found else ""


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number. 10% is 0.1."""
    cell = cell.strip().translate(_TO_ASCII)
    if symbol := symbol_of(cell):
        if symbol != "%" and cell.lstrip(symbol + " ").startswith("(") and cell.endswith(")"):
            cell = cell[:-1].replace("(", "-", 1)  # as accountants write a debt
        before, _, after = _SYMBOL.split(cell, maxsplit=1)
        if before.strip("+-") and after:
            return {}
        cell = before + after
    found = {}
    for mark in MARKS:
        if _PLAIN[mark].fullmatch(cell):
            digits = cell.replace(mark, ".").lower().replace("d", "e")
        elif _WITH_THOUSANDS[mark].fullmatch(cell):
            digits = re.sub(rf"[^-\d{mark}]", "", cell).replace(mark, ".")
        else:
            continue
        if symbol == "%":  # moving the point in the text keeps the rounding correct
            mantissa, _, exponent = digits.partition("e")
            digits = f"{mantissa}e{int(exponent or 0) - 2}"
        found[mark] = float(digits)
    return found


def proven_marks(cells: Iterable[str]) -> list[str]:
    """The mark of each cell that is a number under only one. 1,5 is; 15 and 1,500 are not."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    return [next(iter(found)) for found in map(readings, marked) if len(found) == 1]


def values_of(marks: Iterable[str]) -> list[float]:
    """Of those marks for a gap that are numbers. So `-999` also stands for `-999.00`."""
    return [next(iter(found.values())) for found in map(readings, marks) if found]


class Notation(NamedTuple):
    """How a table or a column writes its numbers, as far as that is known."""

    decimal: str | None = None
    thousands: bool = False  # whether the other mark is known to stand between thousands
    is_given: bool = False  # by the user, so that no cell can overrule it
    point_is_usual: bool = True  # whether 1.234 may be taken as it looks when nothing proves it

    def fitted_to(self, cells: Sequence[str]) -> "Notation":
        """What the cells of one column prove. That counts for more than the other columns."""
        if self.is_given:
            return self
        if proven := proven_marks(cells):
            decimal = Counter(proven).most_common(1)[0][0]
            other = "," if decimal == "." else "."
            shown = decimal in proven_marks(cell for cell in cells if other in cell)
            return Notation(decimal, shown or (self.thousands and decimal == self.decimal))
        if not self.decimal and any("$" in cell or "£" in cell for cell in cells):
            return Notation(".", thousands=True)
        if self.decimal or not self.point_is_usual or not any("." in cell for cell in cells):
            return self
        # In a column such as 950, 1.200, 1.480, the point may well stand between thousands.
        whole = [abs(found["."]) for found in map(readings, cells) if len({*found.values()}) == 1]
        return self if whole and max(whole) < 1000 else Notation(".")

    def read(self, cell: str) -> float:
        found = readings(cell)
        if not found:
            raise ValueError(f"{quoted(cell)} is not a number")
        if self.decimal and self.decimal not in found:
            raise ValueError(
                f"{quoted(cell)} is not a number in a column with a decimal {MARKS[self.decimal]} "
                "(--decimal sets the mark)"
            )
        ambiguous = len(set(found.values())) > 1
        if ambiguous and not (self.decimal and (self.thousands or self.decimal in cell)):
            answers = (Answer(["--decimal", MARKS[m]], f"if it is {found[m]:g}") for m in MARKS)
            raise Question(f"{quoted(cell)} is ambiguous.", *answers)
        value = found[self.decimal or min(found)]
        if not math.isfinite(value):
            raise ValueError(f"{quoted(cell)} is too large a number")
        return value
