"""What one cell says: a number, a gap, a date, an amount with a unit, or a word."""

import re
from collections.abc import Iterable
from enum import Enum, auto

# These stand for a gap in any column.
MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
# These stand for a gap only among numbers, since "None" and "-" are categories in real tables.
# Arrow runs this pattern too, so it keeps to the syntax that both engines have.
PLACEHOLDER = (
    r"(?i)^(?:[-–—−.…*?:_/#' ]*|n[./]?a\.?|[-+]?nan|<na>|null|none|nil|missing|\\n"
    r"|#(?:n/a|nv|div/0!|value!|num!|ref!|name\?|null!))$"
)
MARKS = {".": "point", ",": "comma"}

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
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = (
    rf"\d{{1,4}}(?P<mark>[-/.])\d\d?(?P=mark)\d{{1,4}}|\d{{4}}[-/]\d\d|\d{{4}}[- ]?Q[1-4]"
    rf"|(\d\d?\.?[ -]?)?{_MONTH}[ -]?(\d\d?,?[ -])?\d{{2,4}}"
)
_TIME = r"\d\d?:\d\d(:\d\d)?([.:]\d+)?( ?[AP]M)?( ?(Z|UTC|GMT|[A-Z]{1,2}[SDE]T|[+-]\d\d(:?\d\d)?))?"
_DATE = re.compile(rf"({_DAY})([ T_:]\s*{_TIME})?|{_TIME}", re.IGNORECASE)


class Look(Enum):
    GAP = auto()
    NUMBER = auto()
    BOUND = auto()  # `<0.5` or `inf`: it belongs among numbers, but has no value to train on
    AMOUNT = auto()  # `12 kg`
    DATE = auto()  # or a time of day
    WORD = auto()


def look_of(cell: str) -> Look:
    if is_number(cell):
        return Look.NUMBER
    if _PLACEHOLDER.match(cell):
        return Look.GAP
    if _BOUND.fullmatch(cell):
        return Look.BOUND
    if _DATE.fullmatch(cell):
        return Look.DATE
    return Look.AMOUNT if _AMOUNT.fullmatch(cell) else Look.WORD


def is_number(cell: str) -> bool:
    return bool(_PLAIN["."].fullmatch(cell) or readings(cell))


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


class Missing:
    """The marks that the user gave for a gap. `-999` also stands for `-999.00`."""

    def __init__(self, marks: Iterable[str] = ()) -> None:
        self.marks = tuple(dict.fromkeys(mark.strip() for mark in marks))
        self.values = [next(iter(found.values())) for found in map(readings, self.marks) if found]
