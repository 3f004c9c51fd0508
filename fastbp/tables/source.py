"""A file or standard input, as UTF-8."""

import os
import re
import sys
from contextlib import nullcontext

from fastbp.base import limits
from fastbp.base.files import StrPath

NOT_TEXT = "this is not text in a usual encoding; save the table as CSV, or pass --encoding"
MEMORY_PER_BYTE = 6  # the bytes, their decoded copy and Arrow's columns, with some to spare


def read_text(source: StrPath, encoding: str | None) -> tuple[bytes, str]:
    """The text, with LF or CRLF after every line, and the encoding that it had."""
    from bs4 import UnicodeDammit

    data = _read_bytes(source) or b"\n"
    if encoding:
        text = _decoded_as_told(data, encoding)
    else:  # a byte-order mark comes first; a table has too few words to tell code pages apart
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if text and decoded.contains_replacement_characters:
            raise ValueError(NOT_TEXT)
    if text.count("\0", 0, 1000) > len(text[:1000]) / 20:
        raise ValueError(NOT_TEXT)
    if not (text.isascii() and len(text) == len(data)):
        data = text.removeprefix("\ufeff").encode()
    del text
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n", encoding


def _decoded_as_told(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line}: the byte {data[error.start]:#x} is not {encoding}"
        ) from None


def _read_bytes(source: StrPath) -> bytes:
    size = 0 if source == "-" else os.stat(source).st_size
    _require_room(size)
    with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
        blocks, total = [], 0
        while block := file.read(max(size - total, 1 << 24)):  # a pipe does not tell its size
            blocks.append(block)
            total += len(block)
            if total > size:
                _require_room(total)
    return b"".join(blocks)


def _require_room(size: int) -> None:
    limits.require_at_most("bytes in a table", size, limits.TABLE_BYTES)
    limits.require_memory("reading it", MEMORY_PER_BYTE * size)
