"""Weka's ARFF files, which declare the type of each column. KEEL's files are read as these are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastbp.base import limits
from fastbp.base.phrases import counted, quoted
from fastbp.tables import cells
from fastbp.tables.cells import Cells, Declared

START = re.compile(rb"(?:\s*+%.*)*+\s*+@(?i:relation|attribute)\b")  # only comments come before
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FORMAT = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p",
}  # fmt: skip
BYTES_A_CELL = 40


class Attribute(NamedTuple):
    name: str
    declared: Declared
    omitted: str = "0"  # what a sparse row means by leaving it out
    format: str | None = None  # of its dates


def read(text: str, lines: range) -> tuple[list[str], list[Cells], np.ndarray, list[str]]:
    """The names, the cells as text, each row's line, and the dates' formats as --date has them."""
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    attributes, rows = _attributes(numbered), {}
    limits.require_memory("reading it", BYTES_A_CELL * len(attributes) * len(lines))
    for line, content in numbered:
        if line in lines and (tokens := [t for t in _TOKEN.findall(content) if t[0] != "%"]):
            try:
                rows[line] = _row(tokens, attributes)
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None
    texts = zip(*rows.values(), strict=True)
    columns = list(map(cells.of_texts, texts, (each.declared for each in attributes)))
    formats = [f"{k}={a.format}" for k, a in enumerate(attributes, 1) if a.format is not None]
    return [each.name for each in attributes], columns, np.array(list(rows)), formats


def _attributes(numbered: Iterator[tuple[int, str]]) -> list[Attribute]:
    found = []
    for line, content in numbered:
        if content.lower().startswith("@data"):
            break
        if not (declaration := _ATTRIBUTE.match(content)):
            continue
        name, (kind, *details) = _unquoted(declaration[1]), _TOKEN.findall(declaration[2]) or [""]
        if kind == "{":
            found.append(Attribute(name, Declared.CATEGORIES, _unquoted("".join(details[:1]))))
        elif kind.lower().startswith(("numeric", "real", "integer")):
            found.append(Attribute(name, Declared.NUMBERS))
        elif kind.lower() == "string":
            found.append(Attribute(name, Declared.TEXT, ""))
        elif kind.lower() == "date":
            written = "".join(_unquoted(each) for each in details[:1] if each[0] != "%")
            found.append(Attribute(name, Declared.NOTHING, "", _strptime_format(written)))
        else:
            raise ValueError(f"line {line}: an attribute of the type {quoted(kind)} cannot be read")
    return found


def _row(tokens: list[str], attributes: list[Attribute]) -> list[str]:
    is_sparse = tokens[0] == "{"
    tokens = tokens[1:] if is_sparse else tokens
    end = next((k for k, token in enumerate(tokens) if token in "{}"), len(tokens))
    entries: list[list[str]] = [[]]  # whatever follows in braces is the row's weight
    for token in tokens[:end]:
        if token == ",":
            entries.append([])
        else:
            entries[-1].append("" if token == "?" else _unquoted(token))
    if is_sparse:
        row = [attribute.omitted for attribute in attributes]
        for index, *words in filter(None, entries):
            if not index.isdecimal() or int(index) >= len(row):
                raise ValueError(f"there is no attribute {quoted(index)}")
            row[int(index)] = " ".join(words)
        return row
    if len(entries) > len(attributes) and not entries[-1]:
        entries.pop()
    row = entries[0] if len(entries) == 1 < len(attributes) else list(map(" ".join, entries))
    if len(row) != len(attributes):
        raise ValueError(f"it has {counted(len(row), 'value')}, and not {len(attributes)}")
    return row


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _strptime_format(java: str) -> str:
    def translated(part: re.Match[str]) -> str:
        return _JAVA_FORMAT.get(part[0], part[0].strip("'"))

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translated, java)
