"""Choosing a command, running it, and turning its faults into messages and an exit status."""

import argparse
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from fastbp import __version__
from fastbp.base.errors import (
    CheckFailed,
    EditError,
    FastbpWarning,
    MissingExtra,
    Question,
    TrainingError,
)
from fastbp.cli import COMMANDS, asking, interrupts
from fastbp.cli.console import complain, note, show_log
from fastbp.cli.parsing import Parser

DONE, FAILED, BAD_INPUT, PIPE_CLOSED = 0, 1, 2, 141


def run_command(argv: Sequence[str]) -> int:
    """Run one command and return its exit status. Every foreseen fault is one line."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", FastbpWarning)
            note_once = functools.cache(note)
            warnings.showwarning = lambda message, *_, **__: note_once(str(message))
            show_log()
            _run_with_answers(list(argv))
            sys.stdout.flush()
    except KeyboardInterrupt:
        note("interrupted")
        return interrupts.STATUS
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except SyntaxError as error:  # in equations that someone has edited
        place = f"{error.filename}, line {error.lineno}, is not valid Python:"
        complain(place, f"    {(error.text or '').strip()}", error.msg)
        return BAD_INPUT
    except (EditError, Question) as error:
        complain(*str(error).splitlines())
        return BAD_INPUT
    except (TrainingError, CheckFailed) as error:
        complain(str(error))
        return FAILED
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return BAD_INPUT
    except MemoryError:
        complain("out of memory; try fewer rows, hidden units or starts")
        return BAD_INPUT
    except (ValueError, MissingExtra) as error:
        complain(str(error))
        return BAD_INPUT
    return DONE


def _run_with_answers(argv: list[str]) -> None:
    """Each question about a table comes before any work, so the command can simply start again."""
    while True:
        arguments = _parse(argv)
        with interrupts.raised():
            try:
                arguments.main(arguments)
                return
            except Question as question:
                if not (question.answers and asking.can_ask(arguments)):
                    raise
                argv += asking.ask(question)


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="fastbp", description="Train a small neural network.")
    parser.add_argument("--version", action="version", version=f"fastbp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # a command pays only for its own imports
            module = importlib.import_module(f"fastbp.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main, argv=list(argv))
    return parser.parse_args(argv or ["--help"])
