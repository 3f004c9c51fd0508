"""`check`: loops.py and layers.py against finite differences and their NumPy twin."""

import argparse
import io
import warnings
from contextlib import redirect_stdout

import numpy as np

from fastbp.base.errors import CheckFailed
from fastbp.cli.console import say
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.model import equation_check

FILES = {
    "loops.py": (Architecture((2, 3, 1)), "(1) to (12)"),
    "layers.py": (Architecture((2, 3, 3, 2), "tanh"), "(7) and (13) to (20)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def main(arguments: argparse.Namespace) -> None:
    failed = []
    for name, (architecture, equations) in FILES.items():
        edited = list(edits.edited(architecture))
        state = f"edited: {', '.join(edited)}" if edited else "as shipped"
        say(f"{edits.FOLDER / name} ({state})")
        if differences := equation_check.differences(architecture.is_homework):
            failed += [f"{name} no longer follows {', '.join(d.equation for d in differences)}"]
            for difference in differences:
                say(f"  {difference}")
        else:
            say(f"  Equations {equations} agree with finite differences and the NumPy twin.")
        if differences and all(d.judge != equation_check.SLOPES for d in differences):
            say("  Its backward pass is still the gradient of its own forward pass and loss.")
        if edited:
            _compile(architecture)
            say("  Numba compiles it.")
    if failed:
        raise CheckFailed("; ".join(failed))


def _compile(architecture: Architecture) -> None:
    from fastbp.training.single import train

    settings = {"layers": architecture.layers, "activation": architecture.activation}
    x, t = np.eye(architecture.inputs), np.ones((architecture.inputs, architecture.outputs))
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        train(x, t, epochs=1, eta=1e-9, engine="loops", **settings)  # type: ignore[arg-type]
