"""What fastbp raises and warns of. Bad input is a plain ValueError."""

import importlib
import os
import shlex
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

Fault = TypeVar("Fault", bound=ValueError)


class Answer(NamedTuple):
    """One way to settle a Question."""

    options: Sequence[str]  # as typed on the command line
    meaning: str  # goes on from "Pass OPTIONS", as in "if it is data"

    def __str__(self) -> str:
        return f"{shlex.join(self.options)} {self.meaning}"


class Question(ValueError):
    """The input can be read in more ways than one, and only its owner knows which is meant.

    `excerpt` holds the numbered lines that the question is about.
    """

    def __init__(self, text: str, *answers: Answer, excerpt: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.answers, self.excerpt = answers, excerpt

    def __str__(self) -> str:
        advice = f" Pass {', or '.join(map(str, self.answers))}" if self.answers else ""
        return "\n".join([self.args[0] + advice, *self.excerpt])


def located(error: Fault, place: str) -> Fault:
    """The same error, with its message led by the place where it arose."""
    error.args = (f"{place}: {error.args[0] if isinstance(error, Question) else error}",)
    return error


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
