"""Results go to standard output; notes, errors and progress go to standard error."""

import io
import logging
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from fastbp.base.phrases import aligned

# Users' names must not be able to move the cursor or recolour the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:=+/\\-]+")


def choose_encodings() -> None:
    """Files and pipes get UTF-8, as all our files do. A terminal gets what it can show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def shell_line(words: Iterable[str]) -> str:
    """A command as one would type it on this system."""
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """cmd.exe knows only double quotes. Backslashes just before the closing one are doubled."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'


def say(text: str = "") -> None:
    _write(sys.stdout, text)


def tell(text: str) -> None:
    """For the user, and no part of the results."""
    _write(sys.stderr, text)


def note(text: str) -> None:
    tell("note: " + text)


def complain(text: str, *more_lines: str) -> None:
    tell("\n".join(["error: " + " ".join(text.splitlines()), *more_lines]))


class _Notes(logging.Handler):
    """Passes on each of the library's messages, such as that it is compiling, once."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self.seen:
            self.seen.add(text)
            note(text)


def show_log() -> None:
    log = logging.getLogger("fastbp")
    log.setLevel(logging.INFO)
    log.handlers = [_Notes()]
    # Its remarks are about the user's matplotlibrc and fonts, on which our figures do not rely.
    logging.getLogger("matplotlib").handlers = [logging.NullHandler()]


def say_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = ()
) -> None:
    say("\n".join(aligned(header, rows, left)))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done, 0 to 1. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)


def _write(stream: TextIO, text: str) -> None:
    print(_CONTROL.sub(" ", text), file=stream)
