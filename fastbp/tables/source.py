"""A file or standard input, as UTF-8 with one kind of line end."""

import os
import sys
from contextlib import nullcontext

from fastbp import limits
from fastbp.files import StrPath

# A table has too few words to tell more code pages apart; `encoding` names the others.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251")
MEMORY_PER_BYTE = 6


def read_text(source: StrPath, encoding: str | None) -> tuple[bytes, str]:
    """The text, ending in a line end, and the encoding that it had."""
    import chardet

    data = _read_bytes(source)
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=("ascii", *ENCODINGS))[
            "encoding"
        ]
    )
    if not encoding:
        raise ValueError("this is not text; save the table as CSV, or pass --encoding")
    try:
        data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line}: the byte {data[error.start]:#x} is not {encoding}; pass --encoding"
        ) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n", encoding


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
