"""A column's cells as numbers, under the one decimal mark that the evidence leaves."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats
from fastbp.tables.notation import MARKS, Look, Missing, look_of, proven_marks, readings, symbol_of

if TYPE_CHECKING:
    from fastbp.tables.cells import Cells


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
            raise ValueError(
                f"{quoted(cell)} is ambiguous: pass --decimal point if it is {found['.']:g}, "
                f"or --decimal comma if it is {found[',']:g}"
            )
        value = found[self.decimal or min(found)]
        if not math.isfinite(value):
            raise ValueError(f"{quoted(cell)} is too large a number")
        return value


class Numbers(NamedTuple):
    values: Floats  # NaN in the gaps
    notation: Notation
    symbol: str = ""  # the percent or currency sign that they are written with
    has_groups: bool = False  # whether a point or a comma stands between thousands in them


def plain_numbers(cells: "Cells", notation: Notation, missing: Missing) -> Numbers | None:
    """The quick way, for a column that holds nothing but plain numbers and gaps."""
    values = cells.floats(notation.decimal, missing.marks)
    if values is None and (own := notation.fitted_to(cells.sample)).decimal != notation.decimal:
        notation, values = own, cells.floats(own.decimal, missing.marks)
    return None if values is None else Numbers(_without(values, missing), notation)


def any_numbers(
    cells: "Cells", notation: Notation, missing: Missing, locate: Callable[[int], str]
) -> Numbers:
    """Numbers in any notation, or an error for the first faulty cell. `locate` names its row."""
    texts, codes = cells.distinct
    filled = {
        code: text
        for code, text in enumerate(texts)
        if text not in missing.marks and look_of(text) is not Look.GAP
    }
    notation = notation.fitted_to(list(filled.values()))
    symbol = next(filter(None, map(symbol_of, filled.values())), "")
    values = np.full(len(texts), np.nan)
    for code, text in filled.items():
        try:
            values[code] = value = notation.read(text)
            is_harmless = not symbol_of(text) and (symbol != "%" or value in (0, *missing.values))
            if symbol_of(text) != symbol and not is_harmless:
                raise ValueError(f"{quoted(text)} stands among numbers written with {symbol}")
        except ValueError as error:
            remedy = "" if readings(text) else _remedy(list(filled.values()))
            raise ValueError(f"{locate(int(np.argmax(codes == code)))}: {error}{remedy}") from None
    other_mark = "." if notation.decimal == "," else ","
    has_groups = any(other_mark in text for text in filled.values())
    return Numbers(_without(values, missing)[codes], notation, symbol, has_groups)


def _without(values: Floats, missing: Missing) -> Floats:
    return np.where(np.isin(values, missing.values), np.nan, values) if missing.values else values


def _remedy(texts: list[str]) -> str:
    words = [text for text in texts[:10_000] if not readings(text)] or [texts[-1]]
    if len(words) > 5 or look_of(words[0]) is Look.AMOUNT and len(words) == len(texts):
        return "; write bare numbers, or leave the column out of --inputs"
    options = " ".join(f'--missing="{word[:60]}"' for word in words)
    return f"; if that marks a gap, pass {options} (see also --categorical and --lines)"
