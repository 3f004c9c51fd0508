"""Writing CSV that keeps every digit, and in which no text is a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from fastbp.base.blockwise import blocks
from fastbp.base.files import StrPath, replacing
from fastbp.base.samples import Floats
from fastbp.model.columns import Column, column_names
from fastbp.tables.inputs import input_spans
from fastbp.tables.names import escaped, escaped_apart, folded

BLOCK = 10_000  # rows that are turned into text at a time
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write numbers and text. None and NaN stay empty."""

    def texts() -> Iterator[str]:
        yield _lines([map(_cell, header)])
        remaining = iter(rows)
        while block := list(islice(remaining, BLOCK)):
            yield _lines(map(_cell, row) for row in block)

    _write(path, texts())


def write_results(
    path: StrPath,
    columns: Sequence[Column],
    target: str,
    x: Floats,
    t: Floats | None,
    y: Floats,
) -> None:
    """Write the inputs as the user's own columns, the target if there is one, and the output."""
    _write(path, results_text(columns, target, x, t, y))


def results_text(
    columns: Sequence[Column], target: str, x: Floats, t: Floats | None, y: Floats
) -> Iterator[str]:
    """What `write_results` writes, in blocks of whole lines."""
    names = column_names(columns, target)
    output, taken = "output", set(map(folded, names))
    while output in taken:
        output = "model " + output
    header = escaped_apart(names)[: len(columns) + (t is not None)]
    yield _lines([map(_cell, [*header, output])])
    for rows in blocks(len(x), BLOCK):
        results = [_numbers(values[rows]) for values in (t, y) if values is not None]
        yield _lines(zip(*_decoded(columns, x[rows]), *results, strict=True))


def _decoded(columns: Sequence[Column], x: Floats) -> Iterator[Iterable[str]]:
    for column, span in zip(columns, input_spans(columns), strict=True):
        if column.categories:
            one_hot = x[:, span]
            texts = [*map(_cell, escaped_apart(column.categories)), ""]
            codes = np.where(np.isnan(one_hot[:, 0]), -1, one_hot.argmax(axis=1))
            yield [texts[code] for code in codes.tolist()]
        else:
            yield _numbers(x[:, span.start])


def _numbers(values: Floats) -> Iterable[str]:
    return map(_cell if np.isnan(values).any() else repr, values.tolist())


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    text = escaped(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _lines(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(map(",".join, rows)) + "\n"


def _write(path: StrPath, texts: Iterable[str]) -> None:
    with replacing(path) as file:
        for text in texts:
            file.write(text.encode(errors="backslashreplace"))
