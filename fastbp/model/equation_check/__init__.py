"""Holding the files of equations against the NumPy twin, a textbook and finite differences.

Each equation is judged on the values that the file itself gave it, so that one edit names one
equation and not all that follow from it. The files run as plain Python, which needs no compiling.
"""

import functools
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout

import numpy as np

from fastbp.base.errors import EditError
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.model.equation_check import entries, passes
from fastbp.model.equation_check.comparison import Comparison

CHECKS = {
    "loops.py": passes.compare_loops,
    "layers.py": passes.compare_layers,
    "activations.py": entries.compare_activations,
    "losses.py": entries.compare_losses,
    "optimizers.py": entries.compare_optimizers,
}


@functools.cache
def differences(file: str) -> list[Comparison]:
    """For each equation that the file does not follow, the first case of it."""
    with _unobserved(), edits.blamed([file]):
        found = _first_of_each(CHECKS[file]())
    # Training comes last, or it would differ from the twin's for a reason that is already named.
    if file in edits.LOOPS_FILES and not found and not differences("optimizers.py"):
        with _unobserved(), edits.blamed([file]):
            found = _first_of_each(passes.compare_training(homework=file == "loops.py"))
    return found


def equations(found: Iterable[Comparison]) -> str:
    return ", ".join(dict.fromkeys(comparison.equation for comparison in found))


def describe_edits(architecture: Architecture) -> str | None:
    """One sentence on the edited files that state this network, if there are any."""
    return "; ".join(describe(file, architecture) for file in edits.edited(architecture)) or None


def describe(file: str, architecture: Architecture) -> str:
    try:
        found = differences(file)
    except EditError as error:  # it may still run on the user's own network
        if type(error.__cause__) is NameError:  # but not this one, which Numba puts in a wrong line
            raise
        place = f" in line {error.line}" if error.line else ""
        return f"{file} is edited, and fails{place} on a network that `fastbp check` tries"
    used = {"activations.py": architecture.activation, "losses.py": architecture.output}
    if file in used:
        found = [comparison for comparison in found if comparison.entry == used[file]]
    return f"{file} is edited" + (f" and no longer follows {equations(found)}" if found else "")


def _first_of_each(comparisons: Iterable[Comparison]) -> list[Comparison]:
    found: dict[tuple[str, str], Comparison] = {}
    for comparison in comparisons:
        if not comparison.agrees:
            found.setdefault((comparison.equation, comparison.entry), comparison)
    return sorted(found.values(), key=lambda c: int(c.equation[1:].partition(")")[0]))


@contextmanager
def _unobserved() -> Iterator[None]:
    """An edit's `print` and `breakpoint()` are meant for its author's network, and not for ours."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            yield
    finally:
        sys.breakpointhook = hook
