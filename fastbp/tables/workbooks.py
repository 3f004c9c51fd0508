"""One sheet of a workbook: a grid in which to find its table, and the values that it stores."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fastbp.base import limits
from fastbp.base.phrases import listed_in_quotes, quoted
from fastbp.tables import cells
from fastbp.tables.cells import Cells, Declared
from fastbp.tables.columns import Vocabulary
from fastbp.tables.grid import Dialect, Grid, Row, blocks_of
from fastbp.tables.numbers import is_number, is_placeholder

BYTES_A_CELL = 100
MOST_EMPTY_CELLS = 20_000_000  # a sheet is read as one rectangle, up to its furthest cell
ROWS_COMPARED = 200  # of each sheet, to choose among them
_DAY_ZERO = datetime.datetime(1899, 12, 31)  # Excel shows 24:00 as a time on the day after this
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)')
_FORMULA = re.compile(rb'<c r="([A-Z]+)\d+"[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


@dataclass
class Sheet:
    name: str
    description: str
    rows: list[list[Any]]
    xml: bytes  # empty unless it is an xlsx file

    def grid(self, last_line: int) -> Grid:
        """Each row is one line, so that a message's line is the sheet's row."""

        def row_at(line: int, _: int) -> Row:
            texts = [" ".join(cells.text_of(value).split()) for value in self.rows[line - 1]]
            return Row(line, texts, ",".join(texts))

        rows = (row_at(line, line) for line in range(1, last_line + 1))
        return Grid(blocks_of(row for row in rows if any(row.cells)), Dialect(","), row_at)

    def cells(self, c: int, lines: Sequence[int], decimal: str | None) -> Cells:
        """Numbers that stand among text are written with this decimal mark."""
        values = [self.rows[line - 1][c] for line in lines]
        if c in self._uncalculated and not any(values):
            raise ValueError(
                f"column {c + 1} holds formulas that have never been calculated; "
                "open the workbook in a spreadsheet program, and save it again"
            )
        if set(map(type, values)) != {str}:
            values = [None if type(v) is str and is_placeholder(v.strip()) else v for v in values]
        if any(isinstance(value, datetime.time | datetime.timedelta) for value in values):
            values = _as_durations(values)
        found = cells.of_objects(values, self._strings_are)
        if found.declared is Declared.NOTHING and decimal == ",":
            texts = (cells.text_of(v).replace(".", ",") if type(v) is float else v for v in values)
            return cells.of_objects(list(texts), Declared.NOTHING)
        return found

    @cached_property
    def hidden(self) -> set[int]:
        head = self.xml.partition(b"sheetData")[0].decode()
        spans = (dict(re.findall(r'(\w+)="(\w+)"', tag)) for tag in re.findall(r"<col [^>]*", head))
        spans = (span for span in spans if span.get("hidden") in ("1", "true"))
        return {c for span in spans for c in range(int(span["min"]) - 1, int(span["max"]))}

    @cached_property
    def _strings_are(self) -> Declared:
        """Some programs write every cell as text, which then declares nothing."""
        has_numbers = any(type(value) in (int, float) for row in self.rows for value in row)
        return Declared.TEXT if has_numbers else Declared.NOTHING

    @cached_property
    def _uncalculated(self) -> set[int]:
        """The columns with formulas, none of which has a result other than 0."""
        formulas = _FORMULA.findall(self.xml) if b"<f" in self.xml else []
        with_results = {letters for letters, result in formulas if result not in (b"", b"0")}
        return set() if with_results else {_column_of(letters) for letters, _ in formulas}


def open_sheet(data: bytes, wanted: str | None, usual: str) -> Sheet:
    """The `wanted` sheet; else the `usual` one, if it is there; else the first with a table."""
    try:
        book = _Workbook(data)
        name = book.named(wanted) if wanted is not None else usual
        if name not in book.names:
            name = book.first_with_a_table()
        rows = book.rows(name, xml := book.xml(name))
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise ValueError(f"this is not text, nor a workbook that can be read: {error}") from None
    description = f"sheet {quoted(name)}"
    if wanted is None and (others := [other for other in book.names if other != name]):
        description += f" (--sheet chooses {listed_in_quotes(others, 5)})"
    return Sheet(name, description, rows, xml)


class _Workbook:
    """calamine reads the cells. It would take any memory that they need, so that is known first."""

    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        size = sum(part.file_size for part in self.archive.infolist()) if self.archive else 0
        limits.require_at_most("bytes in the unpacked workbook", size, limits.TABLE_BYTES)
        limits.require_memory("reading it", 4 * size)
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.names = self.book.sheet_names

    def named(self, wanted: str) -> str:
        found = Vocabulary(self.names).find(wanted)
        if found is None and wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            found = int(wanted) - 1
        if found is None:
            names = listed_in_quotes(self.names)
            raise ValueError(f"--sheet: there is no {quoted(wanted)}, only {names}")
        return self.names[found]

    def first_with_a_table(self) -> str:
        """A cover or a sheet of notes has far fewer numbers than the data has."""
        shown = (s for s in self.book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        names = [sheet.name for sheet in shown if sheet.typ == SheetTypeEnum.WorkSheet]
        if not names:
            raise ValueError("the workbook has no visible sheet; name one with --sheet")
        if len(names) == 1:
            return names[0]
        tops = (self.rows(name, self.xml(name), ROWS_COMPARED) for name in names)
        counts = [sum(is_number(str(value)) for row in rows for value in row) for rows in tops]
        return next(name for name, n in zip(names, counts, strict=True) if 5 * n >= max(counts))

    def rows(self, name: str, xml: bytes, most: int | None = None) -> list[list[Any]]:
        self._require_room(name, xml)
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.end is None:
            return []
        limits.require_memory("reading it", BYTES_A_CELL * (sheet.end[0] + 1) * (sheet.end[1] + 1))
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, nrows=most)
        # A cell that is merged downwards holds for each of its rows, as in pandas' index.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left <= sheet.end[1] else ():
                row[left] = rows[top][left]
        return rows

    def xml(self, name: str) -> bytes:
        book, links = self._part("workbook.xml"), self._part("workbook.xml.rels")
        if not (book and links):
            return b""
        sheet = ElementTree.fromstring(book).findall(".//{*}sheet")[self.names.index(name)]
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        targets = {each.get("Id"): each.get("Target", "") for each in ElementTree.fromstring(links)}
        return self._part(targets.get(link, "").rpartition("/")[2])

    def _part(self, name: str) -> bytes:
        paths = self.archive.namelist() if self.archive else []
        path = next((path for path in paths if path.endswith("/" + name)), None)
        return self.archive.read(path) if self.archive and path else b""

    def _require_room(self, name: str, xml: bytes) -> None:
        if places := _CELL.findall(xml):
            right = max({letters for letters, _ in places}, key=_column_of)
            bottom = max(int(line) for _, line in places)
            area = (_column_of(right) + 1) * bottom
            if area - len(places) > MOST_EMPTY_CELLS:
                raise ValueError(
                    f"the sheet {quoted(name)} reaches to the cell {right.decode()}{bottom}, and "
                    "is nearly all empty; delete the stray cells that lie far from its table"
                )
            limits.require_memory("reading it", BYTES_A_CELL * area)
        # Each cell gets a copy of the text that it shares with others.
        shared = re.split(rb"<(?:\w+:)?si\b", self._part("sharedStrings.xml"))
        uses = np.array(_SHARED_TEXT.findall(xml), int)
        size = int(np.take([*map(len, shared)], uses + 1, mode="clip").sum())
        limits.require_at_most("bytes of text in the sheet", size, limits.TABLE_BYTES)
        limits.require_memory("reading it", 5 * size)


def _column_of(letters: bytes) -> int:
    return sum(26**k * (letter - ord("A") + 1) for k, letter in enumerate(reversed(letters))) - 1


def _as_durations(values: list[Any]) -> list[Any]:
    """Times of day stay as they are, unless one of them has run past midnight."""

    def duration(value: Any) -> Any:
        if isinstance(value, datetime.time):
            value = datetime.datetime.combine(_DAY_ZERO, value)
        elif type(value) is datetime.date:
            value = datetime.datetime.combine(value, datetime.time())
        is_early = isinstance(value, datetime.datetime) and value.year <= 1900
        return value - _DAY_ZERO if is_early else value

    are_times = all(isinstance(value, datetime.time) or not value for value in values)
    return values if are_times else list(map(duration, values))
