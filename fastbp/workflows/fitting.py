"""A good model of a table with nothing to tune: the routine behind the estimator."""

import statistics
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.training.defaults import resolve_search
from fastbp.training.run import Run, averaged, require_averageable
from fastbp.training.searching import Search, run_search
from fastbp.training.sets import Sets
from fastbp.training.settings import SearchOptions, Settings
from fastbp.training.single import train_each
from fastbp.workflows.problems.table import preset


def fit_all_rows(x: ArrayLike, t: ArrayLike, **given: Any) -> Run:
    """Choose the settings on a fifth of the rows, then train the model anew on all of them."""
    base, options = resolve_search(given, preset(*np.shape(x)))
    sets = Sets.check(x, t, None, None, base.output, base.initial)
    chosen = _without_choice(base, options) or _best_settings(run_search(sets, base, options))
    runs = train_each(sets, chosen)
    sound = [run for run in runs if run.status != "diverged"]
    return averaged(sound or runs[:1], sets).checked()


def _without_choice(base: Settings, options: SearchOptions) -> list[Settings]:
    """The networks to train if the settings leave nothing to choose; else none."""
    axes = {"lam": options.lam} | ({"eta": options.eta} if base.method.USES_ETA else {})
    several = any(axis.estimated or len(axis.values) > 1 for axis in axes.values())
    if several or len(options.layers) > 1 or base.patience:
        return []
    if options.average_of(options.starts) < options.starts:
        return []
    require_averageable(base, options.starts)
    cell = {name: axis.values[0] for name, axis in axes.items()}
    return [base.but(start=base.start + start, **cell) for start in range(options.starts)]


def _best_settings(found: Search) -> list[Settings]:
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
        return float(np.mean(np.abs(np.mean(outputs, axis=0) - t)))

    chosen = []
    for runs in sorted(cells.values(), key=error):
        end = best.stop_after if to_the_end else statistics.median_high(r.best_epoch for r in runs)
        runs.sort(key=lambda run: run.best.score)
        chosen += [run.settings.but(patience=None, stop_after=end) for run in runs]
    return chosen[: len(found.members)] or [best.but(patience=None)]
