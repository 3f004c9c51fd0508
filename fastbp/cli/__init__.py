"""The command line. Each command is a module with `add_arguments` and `main`.

This file imports next to nothing, so that Ctrl-C is handled before anything slow begins.
"""

import gc
import sys

from fastbp.cli import interrupts

COMMANDS = {
    "run": "train on a built-in problem or a table; print the results and write one folder",
    "columns": "show how each column of a table is read: its type, role, gaps and range",
    "predict": "the forward pass of a saved model, on a table or on typed values",
    "study": "measure per-sample against batch training on this machine",
    "explain": "take one sample through the equations, with the numbers put in",
    "check": "hold loops.py and layers.py against finite differences and their NumPy twin",
    "export": "write a saved model as a C header or an ONNX model",
}


def program() -> int:
    """`main`, for a process that does nothing else."""
    interrupts.take_over()
    # Numba and matplotlib make so many lasting objects that collecting them, as they load and
    # again at exit, would take a fifth of `run xor`.
    gc.set_threshold(500_000)
    from fastbp.cli.console import choose_encodings

    choose_encodings()
    status = main(sys.argv[1:])
    gc.freeze()
    return status


def main(argv: list[str]) -> int:
    """Run one command and return its exit status."""
    from fastbp.cli.dispatch import run_command

    return run_command(argv)
