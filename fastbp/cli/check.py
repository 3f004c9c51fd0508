"""`check`: the five files of equations, each against judges that share no code with it."""

import argparse
import io
import warnings
from contextlib import redirect_stdout

import numpy as np

from fastbp.base.errors import CheckFailed
from fastbp.cli.console import say
from fastbp.engines import edits
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.losses import LOSSES
from fastbp.model import equation_check
from fastbp.model.equation_check.comparison import SLOPES

AGREEMENT = {
    "loops.py": "Equations (1) to (12) agree with the NumPy twin and finite differences.",
    "layers.py": "Equations (7) and (13) to (20) agree with the NumPy twin and finite differences.",
    "activations.py": "Equations (14) and (18) agree with the textbook and finite differences.",
    "losses.py": "Equations (15) to (17) agree with the textbook and finite differences.",
    "optimizers.py": "The directions that equation (7) takes agree with the textbook.",
}
# Between them, these networks call all that is in the file.
NETWORKS: dict[str, list[dict]] = {
    "loops.py": [{"layers": (2,)}],
    "layers.py": [{"layers": (2, 2)}],
    "activations.py": [{"layers": (2, 2), "activation": name} for name in ACTIVATIONS],
    "losses.py": [{"layers": (), "output": name} for name in LOSSES],
    "optimizers.py": [{"layers": (2,), "optimizer": "adam"}],
}
SLOPES_ARE_JUDGED = ("loops.py", "activations.py", "losses.py")  # by the file's own values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def main(arguments: argparse.Namespace) -> None:
    failed = []
    for name, agreement in AGREEMENT.items():
        say(f"{edits.FOLDER / name} ({'edited' if name in edits.EDITED else 'as shipped'})")
        differences = equation_check.differences(name)
        for line in [*map(str, differences)] or [agreement]:
            say(f"  {line}")
        if differences:
            failed += [f"{name} no longer follows {equation_check.equations(differences)}"]
            if name in SLOPES_ARE_JUDGED and all(d.judge != SLOPES for d in differences):
                say("  Its slopes still fit its own values, so its gradients are right.")
        if name in edits.EDITED:
            _try_out(name)
    if failed:
        raise CheckFailed("; ".join(failed))


def _try_out(name: str) -> None:
    from fastbp.engines.compiler import jit
    from fastbp.training.single import train

    if jit.DISABLED:
        return
    for settings in NETWORKS[name]:
        t = np.eye(2) if settings.get("output") == "softmax" else np.arange(2.0)
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            train(np.eye(2), t, epochs=1, eta=1e-9, **settings)
    say("  Numba compiles it.")
