"""A file or standard input as text, whether it is plain, gzipped, a workbook or Parquet."""

import codecs
import gzip
import io
import json
import mmap
import os
import re
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from fastbp.base import limits
from fastbp.base.files import StrPath
from fastbp.tables.lines import PIECE_BYTES, Text

MEMORY_PER_BYTE = 6  # the bytes, their decoded copy and the columns, with some to spare
GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _read_as_cp1252(error: Any) -> tuple[str, int]:
    """For bytes that are not UTF-8. It serves for a whole Windows file and for one stray byte."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("fastbp.cp1252", _read_as_cp1252)


@dataclass
class Source:
    """A table's text. A format that has cells of its own also settles how to read that text."""

    text: Text
    description: str = ""  # for the note on what was read
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None


def open_source(
    path: StrPath, encoding: str | None, decimal: str | None, sheet: str | None, usual_sheet: str
) -> Source:
    """The format is known from the first bytes, so it need not be in the name."""
    data = _read_file(path)
    if data[:2] == GZIP:
        try:
            data = _read_stream(gzip.open(io.BytesIO(data)))  # type: ignore[arg-type]  # noqa: SIM115
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"the gzip file is damaged: {error}") from None
    if data[:4] in WORKBOOKS:
        from fastbp.tables.workbooks import sheet_as_csv

        found = sheet_as_csv(data[:], sheet, usual_sheet, decimal or ".")
        text = Text(found.text.encode())
        return Source(text, found.description, ",", found.decimal, sheet=found.name)
    if sheet is not None:
        raise ValueError("--sheet applies only to a workbook")
    if data[:4] == PARQUET:
        from fastbp.tables.parquet import parquet_as_csv

        content, description = parquet_as_csv(data)
        return Source(Text(_with_line_ends(content)), description, ",", ".", header=1)
    data, description = _as_utf8(data, encoding)
    return Source(Text(_with_line_ends(data)), description)


def _as_utf8(data: bytes | mmap.mmap, encoding: str | None) -> tuple[bytes | mmap.mmap, str]:
    """The text, and what to say about its encoding."""
    is_ascii = np.frombuffer(data, np.uint8).max(initial=0) < 128 and b"\0" not in data[:1000]
    if is_ascii and not encoding:
        return data, ""
    codec = encoding or json.detect_encoding(data[:4])  # UTF-8, 16 or 32, from the first bytes
    try:
        text = str(data, codec, "strict" if encoding else "fastbp.cp1252")
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise ValueError(f"line {line}: the byte {data[error.start]:#x} is not {codec}") from None
    if len(re.findall(r"[\0-\x08\x0e-\x19]", text[:1000])) > len(text[:1000]) / 20:
        raise ValueError("this is not text in a usual encoding; save it as CSV, or pass --encoding")
    utf8 = text.encode(errors="replace")
    if not encoding and codec.startswith("utf-8"):
        unchanged = data[:].endswith(utf8)
        codec = "" if unchanged else "cp1252 where it is not UTF-8 (see --encoding)"
    return utf8.removeprefix(codecs.BOM_UTF8), codec and f"encoded as {codec}"


def _with_line_ends(data: bytes | mmap.mmap) -> bytes | mmap.mmap:
    if _has_lone_return(data):
        data = re.sub(rb"\r\r\n|\r\n?", b"\n", data)
    return data if data[-1:] == b"\n" else b"".join([data, b"\n"])


def _has_lone_return(data: bytes | mmap.mmap) -> bool:
    """Whether a CR stands without an LF. A regular expression is slow on a large Windows file."""
    if data.find(b"\r", 0) < 0:
        return False
    array = np.frombuffer(data, np.uint8)
    pieces = (array[start : start + PIECE_BYTES + 1] for start in range(0, len(data), PIECE_BYTES))
    return data[-1:] == b"\r" or any(
        ((piece[:-1] == ord("\r")) & (piece[1:] != ord("\n"))).any() for piece in pieces
    )


def _read_file(path: StrPath) -> bytes | mmap.mmap:
    if path == "-":
        return _read_stream(sys.stdin.buffer)
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        _require_room(size)
        if size < 1 << 24:  # a pipe is among these, since it does not tell its size
            return _read_stream(file)
        # Filling fresh memory is several times faster in large pages, which `bytes` never gets.
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        with suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        count = file.readinto(memory)
        return memory if count == size else memory[:count]


def _read_stream(stream: IO[bytes]) -> bytes:
    blocks, size = [], 0
    while block := stream.read(1 << 24):
        blocks.append(block)
        size += len(block)
        _require_room(size)
    return b"".join(blocks)


def _require_room(size: int) -> None:
    limits.require_at_most("bytes in a table", size, limits.TABLE_BYTES)
    limits.require_memory("reading it", MEMORY_PER_BYTE * size)
