"""A network of the user's own: the named settings, and a search for whatever they leave open."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from fastbp.base.errors import Interrupted
from fastbp.model.ensemble import plain
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.tables.columns import numbered_columns
from fastbp.training.averaging import averaged
from fastbp.training.defaults import Preset, When, resolve_search
from fastbp.training.run import Run
from fastbp.training.searching import Search, run_search
from fastbp.training.settings import Layers, SearchOptions, Settings
from fastbp.training.single import train_each
from fastbp.workflows.fitting import deviation, splitting
from fastbp.workflows.fitting.own_defaults import preset
from fastbp.workflows.fitting.own_inputs import Inputs
from fastbp.workflows.fitting.result import ON_TRAINING_ROWS, Curve, Fit
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.sets import TableSets
from fastbp.workflows.problems import Goal, Problem

VALIDATION_SHARE = 0.2


def fit(
    rows: Rows, validation: Rows | None, given: Mapping[str, Any], train_again: bool,
    executor: Executor | None, progress: Callable[[float], None],
) -> Fit:  # fmt: skip
    """`train_again` lets the chosen networks learn the rows that were split off to choose them."""
    inputs = Inputs.of(rows)
    base, options = resolve_search(given, defaults(rows, len(inputs.encoding)))
    train_again = train_again and validation is None
    if train_again and (chosen := _without_choice(base, options)):
        return _train_all(inputs, chosen, progress)

    method, everything = "on the validation table", inputs
    if validation is None:
        split = splitting.validation_split(rows, VALIDATION_SHARE, base.seed)
        training, validation = rows.take(split.training), rows.take(split.held_out)
        method = ON_TRAINING_ROWS
        if len(training) < len(rows):
            method = f"on {len(validation):,} held-out rows"
            inputs = Inputs.of(training)
    searched, can_merge = options, _can_merge(base, options.layers)
    if not can_merge:  # a search averages only what it can make one network of
        searched = replace(options, average=1, drop=options.drop and options.average == 1)

    def result(found: Search) -> Fit:
        best = found.best if can_merge else _best_runs(found, options)
        whole = _result(inputs, best, validation, len(found.runs), method)
        whole.search = found
        return whole

    try:
        found = run_search(inputs.sets(base, validation), base, searched, executor, progress)
    except Interrupted as interrupt:
        raise Interrupted(interrupt.result and result(interrupt.result)) from None
    first = result(found)
    if not train_again:
        return first
    final = _train_all(everything, _best_settings(found, first.averaged), lambda share: None)
    final.model.deviation = first.model.deviation
    return final


def as_problem(table: TableSets, output: str | None, seed: int) -> Problem:
    """The samples that such a network would get, for the study."""
    sets = table.for_new or table.sets
    training, validation = sets.training, table.validation
    if validation is None:
        split = splitting.validation_split(training, VALIDATION_SHARE, seed)
        training, validation = map(training.take, split)
    inputs = Inputs.of(training.with_seen_categories())
    output = output or ("softmax" if training.classes else "linear")
    first, second, third = (
        inputs.samples(rows.recoded(inputs.rows.columns), output)
        for rows in (training, validation, sets.test)
    )
    columns = numbered_columns(len(inputs.encoding))
    own = defaults(training, len(columns))
    return Problem(
        table.name, first, second, third, Goal.CLOSE_FIT, own, columns, training.targets[0]
    )


def defaults(rows: Rows, inputs: int) -> Preset:
    for_classes = (When().use(output="softmax"),) if rows.classes else ()
    return *for_classes, *preset(len(rows), inputs)


def _can_merge(base: Settings, shapes: Sequence[Layers]) -> bool:
    """The mean of deeper networks would hold mostly zeros, between one's units and another's."""
    return base.output == "linear" and max(map(len, shapes)) <= 1


def _best_runs(found: Search, options: SearchOptions) -> list[Run]:
    alike = [run for run in found.runs if run.settings.layers == found.best.settings.layers]
    sound = [run for run in alike if run.status != "diverged"]
    return sorted(sound, key=lambda run: run.best.score)[: options.average_of(len(alike))]


def _train_all(inputs: Inputs, chosen: list[Settings], progress: Callable[[float], None]) -> Fit:
    sets = inputs.sets(first := chosen[0])
    try:
        runs = train_each(sets, chosen, progress)
    except Interrupted as interrupt:
        raise Interrupted(interrupt.result and _result(inputs, interrupt.result)) from None
    sound = [run for run in runs if run.status != "diverged"] or runs[:1]
    sound[0].checked()
    best = averaged(sound, sets) if _can_merge(first, [first.layers]) else sound
    return _result(inputs, best, None, len(runs))


def _result(
    inputs: Inputs, best: Run | list[Run], validation: Rows | None = None, trained: int = 1,
    method: str = "",
) -> Fit:  # fmt: skip
    runs, rows = best if isinstance(best, list) else [best], inputs.rows
    leader, network = runs[0], runs[0].network
    has_own_labels = network.output == "sigmoid" and rows.classes not in (None, (0, 1))
    is_plain = inputs.is_plain and len(runs) == 1 and not has_own_labels
    if is_plain:
        model = replace(plain.as_table_model(network), classes=rows.classes)
    else:
        model = TableModel(
            **rows.description(),
            parts=(Part("own", inputs.encoding, tuple(run.network for run in runs)),),
            settings=network.settings | ({"average": len(runs)} if len(runs) > 1 else {}),
            losses=network.losses if len(runs) == 1 else {},
            status=network.status,
            edits=network.edits,
        )
    found = Fit(
        model=model,
        network=network if is_plain else None,
        settings=leader.settings,
        curve=Curve(leader.epochs, leader.train_loss, leader.validation_loss, leader.best_epoch),
        networks_trained=trained,
        runs=[runs] if "average" not in network.settings and not validation else None,
        method=method,
    )
    if validation and method != ON_TRAINING_ROWS:
        found.held_out, found.held_out_outputs = validation, model.forward(validation.x)
        model.losses.setdefault("validation", validation.loss(found.held_out_outputs))
        if not (rows.classes or (is_plain and model.deviation)):
            model.deviation = deviation.same_for_all(validation, found.held_out_outputs)
    elif validation:
        model.deviation = None
        model.losses.pop("validation", None)
        found.curve = found.curve._replace(validation_loss=np.empty(0))
    return found


def _without_choice(base: Settings, options: SearchOptions) -> list[Settings]:
    """The networks to train if the settings leave nothing to choose; else none."""
    axes = {"lam": options.lam} | ({"eta": options.eta} if base.method.USES_ETA else {})
    several = any(axis.estimated or len(axis.values) > 1 for axis in axes.values())
    if several or len(options.layers) > 1 or base.patience:
        return []
    if options.average_of(options.starts) < options.starts:
        return []
    cell = {name: axis.values[0] for name, axis in axes.items()}
    return [base.but(start=base.start + start, **cell) for start in range(options.starts)]


def _best_settings(found: Search, count: int) -> list[Settings]:
    """The starts of those cells of the grid whose mean network is best on validation.

    A cell is judged by its mean because that is how it is used: averaging cancels much of the
    overfitting that makes a small λ look bad in a single network. And it is judged by absolute
    errors, because on a small validation set one or two rows would decide the squared ones.
    """
    best = found.best.settings
    # Training anew has no validation loss to stop it. A falling η is best run to its end.
    to_the_end = best.schedule == "cosine" and not best.patience
    cells = defaultdict(list)
    for run in found.runs:
        if run.settings.layers == best.layers and run.status not in ("diverged", "dropped"):
            cells[run.settings.cell].append(run)

    def error(runs: list[Run]) -> float:
        x, t = found.validation
        outputs = [(run.last if to_the_end else run.network).forward(x) for run in runs]
        return float(np.mean(np.abs(np.mean(outputs, axis=0).reshape(t.shape) - t)))

    chosen = []
    for runs in sorted(cells.values(), key=error):
        end = best.stop_after if to_the_end else statistics.median_high(r.best_epoch for r in runs)
        runs.sort(key=lambda run: run.best.score)
        chosen += [run.settings.but(patience=None, stop_after=end) for run in runs]
    return chosen[:count] or [best.but(patience=None)]
