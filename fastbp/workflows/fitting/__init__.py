"""Fitting a table: the one routine behind `run TABLE` and the estimators.

docs/fitting.md describes it. `relations.relate` comes first, and says which rows belong together.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import fields
from typing import Any

import numpy as np

from fastbp.training.data import require_squarable
from fastbp.training.settings import checked
from fastbp.workflows.fitting import ensemble, own_network, wild
from fastbp.workflows.fitting.result import Fit
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.trials import Wishes

__all__ = ["Fit", "Rows", "fit", "names_a_network"]


def fit(
    rows: Rows,
    given: Mapping[str, Any],
    validation: Rows | None = None,
    *,
    keep_search: bool = False,
    executor: Executor | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Fit:
    """The default model; or, if the `given` settings describe a network, that one.

    Such a network is chosen on some held-out rows, and then trained again on all of them. With
    `keep_search` it stays as it was chosen, so that the search's losses are its own.
    On Ctrl-C the KeyboardInterrupt's `result` is the fit so far.
    """
    given = {name: value for name, value in given.items() if value is not None}
    if rows.weight is not None:
        rows = rows.take(rows.weight > 0)
    require_squarable(rows.ranges, rows.t)

    def without(left_out: np.ndarray) -> Fit:
        kept = (rows.take(~left_out) if left_out.any() else rows).with_seen_categories()
        held_out = validation and validation.recoded(kept.fields)
        if held_out:  # a label that training never saw, or a wild target, would mislead the choices
            is_wild = wild.by_size(kept.followed_by(held_out))[len(kept) :]
            is_unknown = (held_out.t[:, 0] < 0) & bool(rows.classes)
            held_out = held_out.take(~(is_wild | is_unknown))
            if not held_out:
                raise ValueError("the validation table has none of the training table's classes")
        if names_a_network(given):
            found = own_network.fit(kept, held_out, given, not keep_search, executor, progress)
        else:
            wishes = Wishes(**{name: checked(name, value) for name, value in given.items()})
            found = ensemble.fit(kept, held_out, wishes, executor, progress)
        found.left_out = rows.places[left_out].tolist()
        return found

    found = without(left_out := wild.by_size(rows))
    if found.tried and found.held_out and found.held_out_outputs is not None and not validation:
        far_off = found.held_out.places[wild.by_error(found.held_out, found.held_out_outputs)]
        if len(far_off):
            return without(left_out | np.isin(rows.places, far_off))
    return found


def names_a_network(given: Mapping[str, Any]) -> bool:
    """Whether these settings ask for a network of one's own, in place of the default model."""
    return bool(given.keys() - {field.name for field in fields(Wishes)})
