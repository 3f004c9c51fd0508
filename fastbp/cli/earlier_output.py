"""Telling `predict`'s own earlier output from a user's file, which may look just like it.

CSV has no place for a signature. So the finest digits of the file's modification time are set to
a checksum of its content. Editing the file breaks that match, and so does a file system with a
coarse clock; the file then counts as the user's, which is the safe way to be wrong.
"""

import os
import sys
import zlib
from contextlib import suppress

from fastbp.base.files import is_stream

TICK_NS = 100  # Windows keeps no finer times
TICKS = 100_000  # so the time moves by less than a hundredth of a second


def require_replaceable(out: str, sources: list[str], overwrite: bool) -> None:
    """Refuse an --out that would destroy one of the command's `sources` or a file of the user's."""
    if is_stream(out) or not os.path.exists(out):
        return
    for source in sources:
        if _is_same_file(out, source):
            name = "standard input's file" if source == "-" else source
            raise ValueError(f"the results would overwrite {name}; choose another --out")
    if not overwrite and os.path.getsize(out) and not _is_marked(out):
        raise ValueError(
            f"the results would overwrite {out}, which is not as `fastbp predict --out` left it; "
            "choose another --out, or pass --overwrite"
        )


def mark_as_own(path: str) -> None:
    if not is_stream(path):
        with suppress(OSError):  # the rows are written; only the next --out would have to ask
            status = os.stat(path)
            start = status.st_mtime_ns - status.st_mtime_ns % (TICK_NS * TICKS)
            os.utime(path, ns=(status.st_atime_ns, start + _mark(path)))


def _is_marked(path: str) -> bool:
    return os.stat(path).st_mtime_ns % (TICK_NS * TICKS) == _mark(path)


def _mark(path: str) -> int:
    """Nanoseconds. The count of ticks is odd, which a coarse clock never gives."""
    checksum = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return TICK_NS * (checksum % TICKS | 1)


def _is_same_file(path: str, source: str) -> bool:
    with suppress(OSError):
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(os.stat(path), status)
    return False
