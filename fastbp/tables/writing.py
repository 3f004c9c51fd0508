"""Writing CSV that keeps every digit, and in which no text is a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastbp.base.blockwise import blocks
from fastbp.base.files import StrPath, replacing
from fastbp.base.samples import Floats
from fastbp.tables.columns import INVISIBLE, Column, folded, input_spans, tidied
from fastbp.tables.dataset import Dataset
from fastbp.tables.numbers import MISSING, TOTAL, is_number

BLOCK = 10_000  # rows that are turned into text at a time
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
# A spreadsheet that splits at semicolons or tabs starts new cells inside ours.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@＝＋－＠])")
_PLAIN_NUMBERS = re.compile(r"(?:(?:-?[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+)?+\0)*+")

Results = Mapping[str, NDArray]  # columns to add, by name: numbers with NaN for gaps, or texts


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write numbers and text. None and NaN stay empty."""

    def texts() -> Iterator[str]:
        yield _lines([map(_cell, header)])
        remaining = iter(rows)
        while block := list(islice(remaining, BLOCK)):
            yield _lines(map(_cell, row) for row in block)

    write_blocks(path, texts())


def write_results(
    path: StrPath,
    columns: Sequence[Column],
    target: str,
    x: Floats,
    t: Floats | None,
    y: Floats,
) -> None:
    """Write the inputs as the user's own columns, the target if there is one, and the output."""
    cells = x
    if any(column.categories for column in columns):
        cells = np.column_stack(
            [
                x[:, span].argmax(axis=1) + 0 * x[:, span.start] if c.categories else x[:, span]
                for c, span in zip(columns, input_spans(columns), strict=True)
            ]
        )
    targets = {} if t is None else {target: t}
    write_blocks(path, rows_text(columns, cells, targets, {"output": y}, [target]))


def rows_text(
    columns: Sequence[Column], x: Floats, targets: Results, results: Results,
    reserved: Sequence[str] = (),
) -> Iterator[str]:  # fmt: skip
    """Rows and their results as CSV, in blocks of lines. No result takes a `reserved` name."""
    names = [*(column.name for column in columns), *targets]
    header = [*_escaped_apart(names), *_unused_names(results, [*names, *reserved])]
    yield _lines([map(_cell, header)])
    added = [*targets.values(), *results.values()]
    for rows in blocks(len(x), BLOCK):
        cells = [*map(_decoded, columns, x[rows].T), *(_values(values[rows]) for values in added)]
        yield _lines(zip(*cells, strict=True))


def table_text(data: Dataset, results: Results) -> Iterator[str]:
    """Every column of a table and its rows' results as CSV, in blocks of whole lines.

    Cells stay as they were written, except that the model's numbers get decimal points.
    """
    table = data.table
    header = table.header or table.names
    added = _unused_names(results, [*table.names, *data.targets])
    yield _lines([[name and _cell(name) for name in [*header, *added]]])
    rewritten = {k for k in data.numeric if table.numbers(k).notation.decimal == ","}
    for block in blocks(len(table), BLOCK):
        cells = [
            _values(table.numbers(k).values[block])
            if k in rewritten
            else _as_written(column.texts(block))
            for k, column in enumerate(table.cells)
        ]
        cells += [_values(values[block]) for values in results.values()]
        yield _lines(zip(*cells, strict=True))


def write_blocks(path: StrPath, texts: Iterable[str]) -> None:
    with replacing(path) as file:
        for text in texts:
            file.write(text.encode(errors="backslashreplace"))


def _unused_names(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    taken, found = set(map(folded, names)), []
    for name in wanted:
        while folded(name) in taken:
            name = "model " + name
        taken.add(folded(name))
        found.append(name)
    return found


def _decoded(column: Column, values: Floats) -> Iterable[str]:
    if column.dates or column.is_duration:
        return (_quoted(column.shown(value)) for value in values.tolist())
    if not column.categories:
        return _values(values)
    codes, places = np.unique(np.nan_to_num(values, nan=-1).astype(int), return_inverse=True)
    escapes = _escaped_apart(column.categories, codes[codes >= 0].tolist())
    texts = [""] * int(codes[0] < 0) + [*map(_cell, escapes)]
    return map(texts.__getitem__, places.tolist())


def _values(values: NDArray) -> Iterable[str]:
    are_numbers = values.dtype.kind == "f" and not np.isnan(values).any()
    return map(repr if are_numbers else _cell, values.tolist())


def _as_written(cells: list[str]) -> Iterable[str]:
    if _PLAIN_NUMBERS.fullmatch("\0".join(cells) + "\0"):
        return cells
    safe = {
        cell: _quoted(cell if cell == "-" or is_number(cell) else _harmless(cell))
        for cell in set(cells)
    }
    return map(safe.__getitem__, cells)


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    return _quoted(escaped(value))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _harmless(text: str) -> str:
    """Text that a spreadsheet will not run, and that cannot steer a terminal."""
    return _FORMULA_START.sub("'", text.translate(INVISIBLE))


def escaped(text: str) -> str:
    """Harmless text that we will not take for a number, a gap, a comment or a row of totals."""
    safe = _harmless(text)
    bare = safe.strip()
    is_mistakable = bare in MISSING or is_number(bare) or TOTAL.fullmatch(bare) or bare[0] == "#"
    return "'" + safe if is_mistakable else safe


def _escaped_apart(names: Sequence[str], wanted: Iterable[int] | None = None) -> list[str]:
    """Each name escaped, and never into another's: `=a` must not become its neighbour `'=a`."""
    taken, written = set(map(tidied, names)), []
    for name in names if wanted is None else (names[k] for k in wanted):
        text = escaped(name)
        while tidied(text) != tidied(name) and tidied(text) in taken:
            text = "'" + text
        taken.add(tidied(text))
        written.append(text)
    return written


def _lines(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(map(",".join, rows)) + "\n"
