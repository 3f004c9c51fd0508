"""A table that has been read: named columns of cells, which become numbers or texts on demand."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastbp.base.phrases import quoted
from fastbp.tables.lines import Text
from fastbp.tables.memory import Memory
from fastbp.tables.notation import MISSING, Missing
from fastbp.tables.numbers import Notation, Numbers, any_numbers, plain_numbers

if TYPE_CHECKING:
    from fastbp.tables.cells import Cells


@dataclass(eq=False, repr=False)
class Table:
    source: str
    names: list[str]  # `column 1`, `column 2`, … where the file gives none
    header: list[str] | None  # the names as the file has them
    cells: list["Cells"]
    lines: NDArray[np.int64]  # of each row, in the file
    notation: Notation
    missing: Missing
    text: Text
    written: Memory  # how this table is written
    like: Memory  # how the model's training table was
    notes: list[str] = field(default_factory=list)
    _plain: dict[int, Numbers | None] = field(default_factory=dict)
    _other: dict[int, Numbers] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        return self.header is not None

    def locate(self, row: int, column: int) -> str:
        name = f" ({quoted(self.names[column])})" if self.has_header else ""
        return f"{self.source}: line {self.lines[row]}, column {column + 1}{name}"

    def plain_numbers(self, column: int) -> Numbers | None:
        """The column's values, if it holds nothing but plain numbers and gaps."""
        if column not in self._plain:
            self._plain[column] = plain_numbers(self.cells[column], self.notation, self.missing)
        return self._plain[column]

    def numbers(self, column: int) -> Numbers:
        """The column's values, or an error that names the first cell that is not a number."""
        if plain := self.plain_numbers(column):
            return plain
        if column not in self._other:
            self._other[column] = any_numbers(
                self.cells[column],
                self.notation,
                self.missing,
                lambda row: self.locate(row, column),
            )
        return self._other[column]

    def texts(self, column: int) -> tuple[list[str], NDArray[np.int32]]:
        """The column's different texts, with "" for gaps, and each row's index into them."""
        texts, codes = self.cells[column].distinct
        gaps = {*MISSING, *self.missing.marks}
        if "NA" in texts and "NA" not in self.missing.marks and self._na_is_a_name(texts):
            gaps.remove("NA")
        return ["" if text in gaps else text for text in texts], codes

    def _na_is_a_name(self, texts: list[str]) -> bool:
        """NA is North America or Namibia if it stands among such codes, or is written in quotes."""
        others = [text for text in texts if text not in MISSING]
        are_codes = others and all(re.fullmatch("[A-Z]{2,5}", text) for text in others)
        is_among_codes = are_codes and any(len(text) == 2 and text != "NO" for text in others)
        return bool(is_among_codes or (others and self.text.data.find(b'"NA"', 0) >= 0))


def default_name(column: int) -> str:
    return f"column {column + 1}"
