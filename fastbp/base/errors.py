"""What fastbp raises and warns of. Bad input is a plain ValueError."""

import importlib
import os
import sys
import warnings
from types import ModuleType
from typing import Any


class TrainingError(RuntimeError):
    """Training gave no usable network."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` is what the call would have returned so far, or None if nothing trained."""

    def __init__(self, result: Any = None) -> None:
        super().__init__()
        self.result = result


class EditError(RuntimeError):
    """An edit to the equations cannot be run. The message, of a few lines, shows the place."""

    line: int | None = None


class CheckFailed(RuntimeError):
    """`fastbp check` found equations that differ."""


class MissingExtra(ImportError):
    """A feature needs an optional dependency."""


class FastbpWarning(UserWarning):
    """The call went on, but there is something that its user should know."""


def warn(message: str) -> None:
    """Issue a FastbpWarning that points at the first caller outside the package."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, FastbpWarning, stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"this needs fastbp's '{extra}' extra ({error}); "
            f'in the project folder, run: pip install ".[{extra}]"'
        ) from error
