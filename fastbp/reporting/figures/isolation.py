"""Keeping the user's matplotlib settings out of our figures, and leaving them as they were."""

import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# These choose a window or describe a file format. They matter only to a caller who shows a figure
# or saves it in a format of their own, so they stay the caller's.
CALLERS_SETTINGS = ("backend", "interactive", "pdf.", "pgf.", "ps.", "svg.", "webagg.")
_drawing = threading.RLock()  # matplotlib has one set of settings for all threads


def _import_matplotlib() -> None:
    """Import it even if MPLBACKEND names a backend that it lacks, as a notebook's often does.

    Our figures need no backend. A name that is valid still takes effect, for the caller's figures.
    """
    backend = os.environ.pop("MPLBACKEND")
    try:
        module = importlib.import_module("matplotlib")
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        module.rcParams["backend"] = backend


if os.environ.get("MPLBACKEND") and "matplotlib" not in sys.modules:
    _import_matplotlib()


@contextmanager
def default_settings() -> Iterator[None]:
    """A block, or as a decorator a function, in which matplotlib has its factory settings."""
    from matplotlib import rc_context, rcParams, rcParamsDefault

    with _drawing:
        names = [name for name in rcParamsDefault if not name.startswith(CALLERS_SETTINGS)]
        changed = [name for name in names if rcParams[name] != rcParamsDefault[name]]
        with rc_context({name: rcParamsDefault[name] for name in changed}):
            yield
