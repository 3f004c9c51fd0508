"""For a problem with an exact solution, such as XOR: which starts found it, and how others ended.

These are the states that can be seen in a run. workflows/diagnosing.py finds out what would help.
"""

from collections import Counter

from fastbp.base.samples import Floats
from fastbp.model.diagnosis import dead_units
from fastbp.training.run import Run
from fastbp.training.searching import Search

SOLVED = "solved"
# A loss is still falling if, in the second half of a run, an epoch gains this share of it.
STILL_FALLING = 1e-4


def cause_of_failure(run: Run, x: Floats, solved_below: float) -> str:
    if run.status == "diverged":
        return "diverged"
    if run.best.validation_loss <= solved_below:
        return SOLVED
    if run.status == "dead":
        return "dead from the start" if run.dead_from_the_start else "output died"
    halfway = int(run.epochs.searchsorted(run.epochs[-1] // 2, side="right"))
    before, epochs = run.train_loss[:halfway].min(), run.epochs[-1] - run.epochs[halfway - 1]
    if run.train_loss.min() < before * (1 - STILL_FALLING) ** epochs or run.status == "dropped":
        return "still learning"
    dead = dead_units(run.architecture, run.last.theta, x)
    return "dead hidden unit" if any(layer.any() for layer in dead) else "stalled"


def count_causes(found: Search, solved_below: float) -> dict[str, int]:
    """Over the starts at the chosen layers, η and λ. SOLVED comes first, even if it is 0."""
    runs = found.starts_like_best()
    counts = Counter(cause_of_failure(run, found.training.x, solved_below) for run in runs)
    return {SOLVED: counts.pop(SOLVED, 0)} | dict(counts.most_common())
