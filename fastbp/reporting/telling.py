"""An outcome in words and tables. The terminal and the report both tell it from here."""

from collections import Counter

import numpy as np

from fastbp.model.columns import input_names
from fastbp.model.equation_check import describe_edits
from fastbp.tables.names import counted
from fastbp.training.searching.failure_causes import CAUSES, SOLVED, cause_of_failure
from fastbp.workflows.outcome import SOLVED_BELOW, Outcome
from fastbp.workflows.problems import Goal

Table = tuple[list[str], list[list[str]]]  # a header and its rows
SYMBOLS = {"hidden": "N", "eta": "η", "lam": "λ"}
LOSSES = {"train": "training (3)", "validation": "validation (5)", "test": "generalization (6)"}
EXAMPLES = 12


def heading(outcome: Outcome) -> str:
    problem, network = outcome.problem, outcome.network
    D, V, G = (len(samples.t) for samples in (problem.training, problem.validation, problem.test))
    shape = f"{network.inputs}-{network.hidden}-1 network, {network.output} output"
    return f"{problem.name}: {shape}; D = {D:,}, V = {V:,}, G = {G:,}"


def choices(outcome: Outcome) -> list[str]:
    """The chosen values, and what they were chosen from."""
    found, settings = outcome.found, outcome.found.best.settings
    chosen, tried = [], []
    for name, symbol in SYMBOLS.items():
        values = sorted({run.settings[name] for run in found.runs})
        if len(values) > 1:
            chosen.append(f"{symbol} = {settings[name]:g}")
            tried.append(f"{symbol} in {{{', '.join(f'{value:g}' for value in values)}}}")
        elif name != "hidden" and settings[name] is not None:
            chosen.append(f"{symbol} = {settings[name]:g} (given)")
    chosen.append(f"T = {found.best.best_epoch:,} of {counted(settings.last_epoch, 'epoch')}")
    tried.append(f"{counted(len(found.starts_like_best()), 'start')} each")
    ended = Counter(run.status for run in found.runs)
    tried += [f"{ended[status]} {status}" for status in ("dropped", "diverged") if ended[status]]
    method = f"{settings.optimizer}, batch size {settings.batch_size}"
    lines = [
        f"Chosen on the validation set: {', '.join(chosen)}.",
        f"Trained {counted(len(found.runs), 'network')} ({method}): {'; '.join(tried)}.",
    ]
    if len(found.members) > 1:
        lines.append(
            f"The model is the mean of the {len(found.members)} best, of {settings.hidden} units "
            "each. η, λ, T and the loss graph are those of the very best."
        )
    return lines


def departures(outcome: Outcome) -> list[str]:
    """Where the run leaves the homework, each with the option that turns it off."""
    found, settings = outcome.found, outcome.found.best.settings
    applies = {
        "a linear output (--output relu)": settings.output == "linear",
        "scaling (--no-scale)": settings.scale,
        "shuffling (--no-shuffle)": settings.shuffle and settings.batch_size != "full",
        "many starts (--starts 1)": len(found.starts_like_best()) > 1,
        f"{settings.optimizer} (--optimizer gd)": settings.optimizer != "gd",
        "a falling η (--schedule constant)": settings.schedule != "constant",
        "averaging (--average 1)": len(found.members) > 1,
    }
    taken = ", ".join(text for text in applies if applies[text])
    homework = outcome.problem.goal is not Goal.CLOSE_FIT
    return [f"Departs from the homework by {taken}."] if taken and homework else []


def verdict(outcome: Outcome) -> list[str]:
    """How good the result is."""
    edited = [f"{describe_edits(outcome.network.architecture)}."] if outcome.network.edits else []
    if outcome.problem.goal is Goal.EXACT_SOLUTION:
        return [*edited, _exact_solution(outcome)]
    templates = ["Generalization RMSE {test_rmse:.4g}, largest error {largest_error:.4g}."]
    if outcome.problem.goal is Goal.WHOLE_NUMBERS:
        templates += ["{exact_share:.1%} of the outputs are right after rounding."]
    else:
        templates += [
            "The mean has an RMSE of {mean_rmse:.4g}, and a linear fit {linear_rmse:.4g}."
        ]
    return edited + [template.format_map(outcome.measures) for template in templates]


def _exact_solution(outcome: Outcome) -> str:
    causes = outcome.measures["starts"]
    if outcome.measures["solved"]:
        others = ", ".join(f"{name}: {count}" for name, count in causes.items() if name != SOLVED)
        share = f"{causes[SOLVED]} of {counted(sum(causes.values()), 'start')}"
        return f"Solved by {share} at the chosen η and λ" + (f" ({others})." if others else ".")
    if outcome.network.edits:  # the usual causes are those of the homework's equations
        return "No solution with the edited equations. `fastbp check` shows how they differ."
    best = cause_of_failure(outcome.found.best, outcome.problem.training.x, SOLVED_BELOW)
    if best == SOLVED:
        return "No solution: the average takes in starts that stalled. Try --average 1."
    if best == "still learning":
        return f"No solution yet, because {CAUSES[best]}. Try more --epochs."
    return f"No solution: the best start stalled, because {CAUSES[best]}. Try more --starts."


def loss_table(outcome: Outcome) -> Table:
    # A mean of networks has no one λ, and so no loss (3).
    names = LOSSES | ({"train": "training, no penalty"} if len(outcome.found.members) > 1 else {})
    losses = outcome.network.losses.items()
    return ["", "loss", "its root"], [[names[n], repr(e), f"{e**0.5:.4g}"] for n, e in losses]


def weight_table(outcome: Outcome) -> Table:
    """w1, b2 and w2 with every digit, a row for each hidden unit."""
    network = outcome.network
    w1 = [f"w1[j, {name}]" for name in input_names(network.columns)]
    rows = enumerate(np.column_stack([network.w1, network.b2, network.w2]).tolist(), 1)
    return ["j", *w1, "b2[j]", "w2[j]"], [[str(j), *map(repr, row)] for j, row in rows]


def output_table(outcome: Outcome) -> Table:
    """Some of the generalization set: for products, with factors of 0, of 1 and of either sign."""
    (x, t), network = outcome.problem.test, outcome.network
    rows = list(range(min(len(t), EXAMPLES)))
    if outcome.problem.goal is Goal.WHOLE_NUMBERS:
        kinds = (x == 0).any(1), (x == 1).any(1), (x < 0).all(1), t < 0, (x > 1).all(1)
        rows = list(dict.fromkeys(int(d) for kind in kinds for d in np.flatnonzero(kind)[:2]))
    header = [*input_names(network.columns), network.target, "output"]
    values = np.column_stack([x[rows], t[rows], outcome.outputs[rows]]) + 0.0
    return header, [[f"{value:.10g}" for value in row] for row in values]
