"""An outcome in words and tables. The terminal and the report both tell it from here."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from fastbp.base.phrases import counted
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.reporting.wording import SYMBOLS, network_words, setting_words
from fastbp.tables.columns import input_names
from fastbp.training.run import Run
from fastbp.workflows.comparing import Comparison
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal

Table = tuple[list[str], list[list[str]]]  # a header and its rows
LOSSES = {"train": "training (3)", "validation": "validation (5)", "test": "generalization (6)"}
EXAMPLES = 12


class Section(NamedTuple):
    title: str
    table: Table
    remark: str = ""


def heading(outcome: Outcome) -> str:
    D, V, G = (len(samples.t) for samples in outcome.problem.sets.values())
    shape = network_words(outcome.network.architecture)
    return f"{outcome.problem.name}: {shape}; D = {D:,}, V = {V:,}, G = {G:,}"


def choices(outcome: Outcome) -> list[str]:
    """The chosen values, and what they were chosen from."""
    found, settings = outcome.found, outcome.found.best.settings
    runs = [run for search in outcome.comparison.searches for run in search.runs]
    chosen, tried = [], []
    for name in dict.fromkeys([*outcome.comparison.varied, *SYMBOLS]):
        values = [v for v in dict.fromkeys(run.settings[name] for run in runs) if v is not None]
        if settings[name] is not None:
            chosen.append(setting_words(name, settings[name]) + " (fixed)" * (len(values) == 1))
        if len(values) > 1 and name in SYMBOLS:
            tried.append(f"{SYMBOLS[name]} in {{{', '.join(f'{v:g}' for v in sorted(values))}}}")
        elif len(values) > 1:
            tried.append(" or ".join(setting_words(name, value) for value in values))
    starts = len(found.starts_like_best())
    chosen.append(f"T = {found.best.best_epoch:,} of {counted(settings.last_epoch, 'epoch')}")
    chosen += [f"start {settings.start}"] * (starts > 1)
    tried.append(f"{counted(starts, 'start')} each")
    ended = Counter(run.status for run in runs)
    tried += [f"{ended[status]} {status}" for status in ("dropped", "diverged") if ended[status]]
    shared = [name for name in ("optimizer", "batch_size") if name not in outcome.comparison.varied]
    method = ", ".join([*(setting_words(name, settings[name]) for name in shared), settings.dtype])
    lines = [
        f"Chosen on the validation set: {', '.join(chosen)}.",
        f"Trained {counted(len(runs), 'network')} ({method}): {'; '.join(tried)}.",
    ]
    if len(found.members) > 1:
        lines.append(
            f"The model is the mean of the {len(found.members)} best. "
            "η, λ, T and the loss graph are those of the very best."
        )
    return lines


def contenders(comparison: Comparison) -> dict[str, Run]:
    """The best run for each combination of the values that the user listed, by name."""

    def name_of(run: Run) -> str:
        return ", ".join(setting_words(name, run.settings[name]) for name in comparison.varied)

    return {name_of(run): run for run in comparison.contenders()}


def contender_table(comparison: Comparison) -> Table:
    def row(run: Run) -> list[str]:
        if run.status == "diverged":
            return ["", "", f"diverged at epoch {run.ended_at:,}"]
        last = f"{run.validation_loss[-1]:.4g}" + " (dropped)" * (run.status == "dropped")
        return [f"{run.best_epoch:,}", f"{run.best.validation_loss:.4g}", last]

    rows = [[name, *row(run)] for name, run in contenders(comparison).items()]
    return ["", "T", "validation loss at T", "at the last epoch"], rows


def loss_table(outcome: Outcome) -> Table:
    # A mean of networks has no one λ, and so no loss (3).
    names = LOSSES | ({"train": "training, no penalty"} if len(outcome.found.members) > 1 else {})
    losses = outcome.network.losses.items()
    if not outcome.network.architecture.loss.squared:
        return ["", "cross-entropy"], [[names[name], repr(loss)] for name, loss in losses]
    return ["", "loss", "its root"], [[names[n], repr(e), f"{e**0.5:.4g}"] for n, e in losses]


def weight_tables(architecture: Architecture, theta: Floats, inputs: list[str]) -> list[Section]:
    """Every weight with every digit, a row for each unit."""

    def numbered(*columns: Floats) -> list[list[str]]:
        rows = np.column_stack(columns).tolist()
        return [[str(j), *map(repr, row)] for j, row in enumerate(rows, start=1)]

    layers = architecture.split(theta)
    if len(layers) == 2 and architecture.outputs == 1:  # the homework has names for these
        (w1, b2), (w2, b3) = layers
        header = ["j", *(f"w1[j, {name}]" for name in inputs), "b2[j]", "w2[j]"]
        return [Section("Weights", (header, numbered(w1, b2, w2[0])), f"b3 = {b3.item()!r}")]
    tables = []
    for l, (w, b) in enumerate(layers, start=1):
        below = inputs if l == 1 else range(1, w.shape[1] + 1)
        header = ["j", *(f"w[j, {name}]" for name in below), "b[j]"]
        title = "the output layer" if l == len(layers) else f"hidden layer {l}"
        tables.append(Section(f"Weights of {title}", (header, numbered(w, b))))
    return tables


def output_table(outcome: Outcome) -> Table:
    """Some of the generalization set: for products, with factors of 0, of 1 and of either sign."""
    (x, t), network = outcome.problem.test, outcome.network
    rows = list(range(min(len(t), EXAMPLES)))
    if outcome.problem.goal is Goal.WHOLE_NUMBERS:
        kinds = (x == 0).any(1), (x == 1).any(1), (x < 0).all(1), t < 0, (x > 1).all(1)
        rows = list(dict.fromkeys(int(d) for kind in kinds for d in np.flatnonzero(kind)[:2]))
    header = [*input_names(network.columns), network.target, "output"]
    columns = [x[rows], t[rows], outcome.outputs[rows]]
    if network.classes:
        header.append("its probability")
        columns.append(network.forward(x[rows]).max(axis=1))
    return header, [[f"{value:.10g}" for value in row] for row in np.column_stack(columns) + 0.0]
