"""Ctrl-C, and SIGTERM, with which `kill`, `timeout`, Docker and batch schedulers end a program.

Both act alike. Before and after a command's work they end the process at once, since there is
nothing to save. During the work they raise KeyboardInterrupt, so that the command can save.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

STATUS = 130
# `timeout` and launchers such as `uv run` can deliver one request twice, and people press twice.
# A second KeyboardInterrupt would cut short the saving that the first one began.
REPEAT_SECONDS = 2.0


class _Handler:
    def __init__(self) -> None:
        self.working = self.postponing = self.waiting = False
        self.raised_at: float | None = None

    def __call__(self, *_: object) -> None:
        if self.raised_at is not None and time.monotonic() < self.raised_at + REPEAT_SECONDS:
            return
        if not self.working:
            os._exit(STATUS)
        if self.postponing:
            self.waiting = True
            return
        self.raised_at = time.monotonic()
        raise KeyboardInterrupt


_handler = _Handler()


def take_over() -> None:
    """Handle both signals from now on, unless whoever started the process chose to ignore them."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _handler)
    sys.unraisablehook = _repeat_if_lost


@contextmanager
def raised() -> Iterator[None]:
    """In this block a signal raises KeyboardInterrupt, and no library can disguise that."""
    _handler.working = True
    try:
        yield
    except Exception as error:
        # An interrupted import of a C extension, for one, comes out as an ImportError. A file that
        # could not be saved after the interrupt is a fault of its own.
        if _handler.raised_at is None or isinstance(error, OSError):
            raise
        raise KeyboardInterrupt from error
    finally:
        _handler.working = False


@contextmanager
def postponed() -> Iterator[None]:
    """A signal that comes during this block takes effect at its end."""
    before, _handler.postponing = _handler.postponing, True
    try:
        yield
    finally:
        _handler.postponing = before
    if _handler.waiting:
        _handler.waiting = False
        _handler()


def _repeat_if_lost(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops an exception that lands in a finalizer, so ask again in a moment."""
    if not isinstance(unraisable.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)
        return
    import threading

    number = signal.SIGINT if signal.getsignal(signal.SIGINT) is _handler else signal.SIGTERM
    _handler.raised_at = None
    threading.Timer(0.01, signal.raise_signal, [number]).start()
