"""Writing a file so that it is either whole or as it was before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]
MOST_LINKS = 40  # as many as Linux follows in a row


class NotRenamed(OSError):
    """Something was written whole, but could not take its name. The message says where it is."""


def is_stream(path: StrPath) -> bool:
    """Whether writing to `path` replaces nothing: it is a pipe, a device, or like /dev/stdout."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once all of it is on the disk."""
    if is_stream(path):
        # Opening /dev/stdout anew would empty the file behind it, even if the shell appends to it.
        descriptor = _descriptor(path)
        with _naming(path), open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with _naming(path), open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    try:
        os.replace(draft, target)
    except OSError as error:  # as on Windows, while another program has the target open
        cause = f"{error.strerror or error}; what was to be written there is kept in {draft}"
        raise NotRenamed(error.errno, cause, os.fspath(path)) from error


def write_bytes(path: StrPath, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_text(path: StrPath, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """Make errors name the user's file, not the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error


def _descriptor(path: StrPath) -> int | None:
    """The number of the already open file that `path` leads to, such as 1 for /dev/stdout."""
    link = Path(path)
    for _ in range(MOST_LINKS):
        if link.name.isdecimal() and os.path.realpath(link.parent) == os.path.realpath("/dev/fd"):
            return int(link.name)
        if not os.path.islink(link):
            break
        link = link.parent / link.readlink()
    return None
