"""Where a run of XOR or multiplication leaves the homework, and why."""

from typing import Any, NamedTuple

from fastbp.base.phrases import with_and
from fastbp.reporting.wording import as_options
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal

HOMEWORK_UNITS = {Goal.EXACT_SOLUTION: 2, Goal.WHOLE_NUMBERS: 20}
# The reasons.
ASKED = "That follows from the options that the run was given."
NEGATIVE_TARGETS = "An output relu cannot be negative, and about half of the products are."
SCALING = (
    "Large inputs and targets make the gradients so uneven that no one η suits all weights. "
    "The scaling is folded back into the listed weights."
)
ORDER = "In a fixed order, the same samples would have the last word in every epoch."
STARTS = (
    "Some random starting weights lead to dead units or a local minimum. "
    "The best start is chosen on the validation set."
)


class Departure(NamedTuple):
    what: str
    why: str
    undone_by: dict[str, Any]

    @property
    def options(self) -> str:
        return " ".join(as_options(self.undone_by))


def departures(outcome: Outcome) -> list[Departure]:
    if outcome.problem.goal not in HOMEWORK_UNITS:
        return []
    found, settings = outcome.found, outcome.found.best.settings
    N = HOMEWORK_UNITS[outcome.problem.goal]
    output = f"a {settings.output} output"
    why_output = NEGATIVE_TARGETS if outcome.problem.training.t.min() < 0 else ""
    # Each is listed with whether the run takes it.
    candidates: list[tuple[bool, str, str, dict[str, Any]]] = [
        (settings.layers != (N,), f"other layers than one of {N} units", "", {"layers": N}),
        (settings.activation != "relu", f"{settings.activation} units", "", {"activation": "relu"}),
        (settings.output != "relu", output, why_output, {"output": "relu"}),
        (settings.scale, "scaling", SCALING, {"scale": False}),
        (
            settings.shuffle and settings.batch_size != "full",
            "shuffling",
            ORDER,
            {"shuffle": False},
        ),
        (len(found.starts_like_best()) > 1, "many starts", STARTS, {"starts": 1}),
        (settings.optimizer != "gd", settings.optimizer, "", {"optimizer": "gd"}),
        (settings.schedule != "constant", "a falling η", "", {"schedule": "constant"}),
        (len(found.members) > 1, "averaging", "", {"average": 1}),
    ]
    return [Departure(what, why or ASKED, undo) for taken, what, why, undo in candidates if taken]


def in_brief(outcome: Outcome) -> list[str]:
    if not (taken := departures(outcome)):
        return []
    return [
        f"Departs from the homework by using {with_and([each.what for each in taken])}.",
        f"To do without, give {' '.join(each.options for each in taken)}",
    ]
