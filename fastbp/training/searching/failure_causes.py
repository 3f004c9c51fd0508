"""For a problem with an exact solution, such as XOR: which starts found it, and why not."""

from collections import Counter

from fastbp.base.samples import Floats
from fastbp.model.diagnosis import dead_units
from fastbp.training.run import Run
from fastbp.training.searching import Search

SOLVED = "solved"
CAUSES = {
    "dead output": "the output relu is off on every sample, so no gradient flows",
    "dead hidden unit": "a hidden unit is off on every sample, and too few are left",
    "local minimum": "the loss has stopped falling in a local minimum",
    "still learning": "the loss was still falling when the epochs ran out",
    "diverged": "it diverged",
}
STILL_FALLING = 0.9  # the last loss, as a share of the one halfway through


def cause_of_failure(run: Run, x: Floats, solved_below: float) -> str:
    """SOLVED, or a key of CAUSES."""
    if run.status == "diverged":
        return "diverged"
    if run.best.validation_loss <= solved_below:
        return SOLVED
    if run.status == "dead":
        return "dead output"
    halfway = run.train_loss[run.epochs.searchsorted(run.epochs[-1] // 2)]
    if run.train_loss[-1] < STILL_FALLING * halfway or run.status == "dropped":
        return "still learning"
    dead = dead_units(run.architecture, run.last.theta, x)
    return "dead hidden unit" if any(layer.any() for layer in dead) else "local minimum"


def count_causes(found: Search, solved_below: float) -> dict[str, int]:
    """Over the starts at the chosen layers, η and λ. SOLVED comes first, even if it is 0."""
    runs = found.starts_like_best()
    counts = Counter(cause_of_failure(run, found.training.x, solved_below) for run in runs)
    return {SOLVED: counts.pop(SOLVED, 0)} | dict(counts.most_common())
