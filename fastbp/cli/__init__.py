"""The command line. Each command is a module with `add_arguments` and `main`."""

import argparse
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from fastbp import __version__
from fastbp.base.errors import FastbpWarning, MissingExtra, TrainingError
from fastbp.cli.console import complain, note, show_log
from fastbp.cli.parsing import Parser

COMMANDS = {
    "run": "train on xor, mul or a table; print the results and write one folder",
    "predict": "the forward pass of a saved model, on a table or on typed values",
    "study": "measure per-sample against batch training on this machine",
    "explain": "take one sample through equations (1) to (12)",
    "export": "write a saved model as a C header or an ONNX model",
}
DONE, FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141


def program() -> int:
    """`main`, for a process that does nothing else."""
    # Numba and matplotlib make so many lasting objects that collecting them, as they load and
    # again at exit, would take a fifth of `run xor`.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every encoding has η
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main(sys.argv[1:])
    gc.freeze()
    return status


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit status. Every foreseen fault is one line."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", FastbpWarning)
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            show_log()
            arguments = _parse(argv)
            arguments.main(arguments)
            sys.stdout.flush()
    except KeyboardInterrupt:
        note("interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except TrainingError as error:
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


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="fastbp", description="Train a one-hidden-layer ReLU network.")
    parser.add_argument("--version", action="version", version=f"fastbp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # a command pays only for its own imports
            module = importlib.import_module(f"fastbp.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main, argv=list(argv))
    return parser.parse_args(argv or ["--help"])
