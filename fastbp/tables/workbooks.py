"""One sheet of a workbook as CSV text, so that it is read by the same rules as any other table."""

import csv
import io
import zipfile
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fastbp.base import limits
from fastbp.base.phrases import listed_in_quotes, quoted
from fastbp.model.columns import Vocabulary
from fastbp.tables.notation import is_number

MEMORY_PER_CELL = 100
ROWS_COMPARED = 200  # of each sheet, to choose among them


class Sheet(NamedTuple):
    name: str
    text: str  # each row is one line, so that a message's line is the sheet's row
    decimal: str | None  # the mark, if any number was written with it
    description: str


def sheet_as_csv(data: bytes, wanted: str | None, usual: str, decimal: str) -> Sheet:
    """The `wanted` sheet; else the `usual` one, if it is there; else the first with a table."""
    try:
        _require_room(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _named_sheet(book, wanted) if wanted is not None else usual
        if name not in book.sheet_names:
            name = _first_with_a_table(book)
        rows = _rows(book, name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"this is not text, nor a workbook that can be read: {error}") from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_cell_text(value, decimal) for value in row] for row in rows or [[]]
    )
    has_fractions = any(isinstance(value, float) and value % 1 for row in rows for value in row)
    others = [other for other in book.sheet_names if other != name]
    description = f"sheet {quoted(name)}"
    if others and wanted is None:
        description += f" (--sheet chooses {listed_in_quotes(others, 5)})"
    return Sheet(name, text.getvalue(), decimal if has_fractions else None, description)


def _require_room(data: bytes) -> None:
    if data.startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.require_at_most("bytes in the unpacked workbook", size, limits.TABLE_BYTES)
        limits.require_memory("reading it", 4 * size)


def _named_sheet(book: CalamineWorkbook, wanted: str) -> str:
    names = book.sheet_names
    found = Vocabulary(names).find(wanted)
    if found is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        found = int(wanted) - 1
    if found is None:
        raise ValueError(f"--sheet: there is no {quoted(wanted)}, only {listed_in_quotes(names)}")
    return names[found]


def _first_with_a_table(book: CalamineWorkbook) -> str:
    """A cover or a sheet of notes has far fewer numbers than the data has."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if not names:
        raise ValueError("the workbook has no visible sheet; name one with --sheet")
    if len(names) == 1:
        return names[0]
    counts = [
        sum(is_number(str(value)) for row in _rows(book, name, ROWS_COMPARED) for value in row)
        for name in names
    ]
    return next(name for name, n in zip(names, counts, strict=True) if 5 * n >= max(counts))


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> list[list]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is None:
        return []
    last_row, last_column = sheet.end
    limits.require_memory("reading it", MEMORY_PER_CELL * (last_row + 1) * (last_column + 1))
    return sheet.to_python(skip_empty_area=False, nrows=most)


def _cell_text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return " ".join(str(value).splitlines())
