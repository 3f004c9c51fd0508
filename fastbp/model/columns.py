"""A model's columns: the inputs that they make, and how they are recognized in other data."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Any

_CONTROLS = {*map(chr, [*range(0x20), *range(0x7F, 0xA0)]), "\u200b", "\ufeff"} - set("\t\n\r")
INVISIBLE = {ord(control): " " if control.isspace() else None for control in _CONTROLS}
# fastbp's CSV files have these apostrophes so that a spreadsheet keeps text as text.
_GUARDS = re.compile(r"(?:^|(?<=[;\t\r\n]))'+")
ID_NAME = re.compile(r"(.+[ _.-])?(?i:id)|.*[a-z]I[Dd]")  # `id`, `customer_id`, `CustomerId`
ROW_NAME = re.compile(r"(id|index|idx|row|row[ ._]?names?|record|#|unnamed: 0)\.?|n[or]\.", re.I)
DATE_NAME = re.compile(r"(.+[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A numeric column is one input. A text column is one 0/1 input for each of its categories."""

    name: str
    categories: tuple[str, ...] = ()


def input_names(columns: Sequence[Column]) -> list[str]:
    """One name for each input, in order: `speed`, `fuel=diesel`, `fuel=petrol`."""
    names = []
    for column in columns:
        names += [f"{column.name}={category}" for category in column.categories] or [column.name]
    return names


def column_names(columns: Sequence[Column], target: str) -> list[str]:
    """The names that a model looks for in a table's header, with the target's last."""
    return [*(column.name for column in columns), target]


def numbered_columns(count: int) -> tuple[Column, ...]:
    """The homework's names, x1 to xI, for inputs that have none."""
    return tuple(Column(f"x{i + 1}") for i in range(count))


def input_spans(columns: Sequence[Column]) -> list[slice]:
    """Which inputs each column makes."""
    ends = accumulate((len(column.categories) or 1 for column in columns), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def gap_marks(table: dict[str, Any]) -> list[str]:
    """What `--missing` named for a model's training table."""
    return list(map(str, table.get("missing") or ()))


def tidied(text: str) -> str:
    """Spacing and the way accents are stored never tell two names apart."""
    return " ".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).split())


def folded(text: str) -> str:
    return tidied(unicodedata.normalize("NFKC", text).casefold())


class Vocabulary:
    """Finds a text among known names or categories. The closest spelling wins."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {tidied(name): k for k, name in enumerate(names)}
        self._loose: dict[object, int | None] = {}
        for k, key in enumerate(map(_loose_key, names)):
            self._loose[key] = None if key in self._loose else k

    def find_exact(self, text: str) -> int | None:
        found = self._exact.get(tidied(text))
        return self._exact.get(tidied(_GUARDS.sub("", text))) if found is None else found

    def find(self, text: str) -> int | None:
        exact = self.find_exact(text)
        return self._loose.get(_loose_key(text)) if exact is None else exact


def _loose_key(text: str) -> object:
    """What `Diesel` shares with `diesel`, `4` with `4.0`, and `# a` with `a`."""
    key = folded(text.replace("'", "").lstrip("#"))
    with suppress(ArithmeticError):
        if (number := Decimal(key)).is_finite():
            return number
    return key


def find_columns(wanted: Sequence[str], header: Sequence[str], owner: str) -> dict[int, int]:
    """For the index of each wanted name that `header` has, its position there.

    `owner` says whose header it is, for the error that a doubled name raises.
    """
    known = Vocabulary(wanted)
    found: dict[int, int] = {}
    for find in (known.find_exact, known.find):
        settled, used = set(found), set(found.values())
        for position, name in enumerate(header):
            k = None if position in used else find(name)
            if k is None or k in settled:
                continue
            if k in found:
                raise ValueError(
                    f"{owner}: columns {found[k] + 1} and {position + 1} "
                    f"are both named {wanted[k]!r}"
                )
            found[k] = position
    return found
