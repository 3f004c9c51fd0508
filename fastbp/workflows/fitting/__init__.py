"""Fitting a table: the one routine behind `run TABLE` and the estimators.

docs/fitting.md describes it. `relations.relate` comes first, and says which rows belong together.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import fields, replace
from typing import Any

from fastbp.base.errors import Interrupted
from fastbp.training.data import require_squarable
from fastbp.training.settings import checked
from fastbp.workflows.fitting import ensemble, own_network
from fastbp.workflows.fitting.result import Fit
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.trials import Wishes

__all__ = ["Fit", "Rows", "fit", "names_a_network"]


def fit(
    rows: Rows,
    given: Mapping[str, Any],
    validation: Rows | None = None,
    *,
    for_new: tuple[int, Rows] | None = None,
    keep_search: bool = False,
    executor: Executor | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Fit:
    """The default model; or, if the `given` settings describe a network, that one.

    Such a network is chosen on some held-out rows, and then trained again on all of them. With
    `keep_search` it stays as it was chosen, so that the search's losses are its own.
    `for_new` is a column, and the rows that teach the model to answer for its new values.
    On Ctrl-C the KeyboardInterrupt's `result` is the fit so far.
    """
    given = {name: value for name, value in given.items() if value is not None}
    rows = _weighty(rows).without_lone_categories()
    require_squarable(rows.ranges, rows.t)
    if validation:
        validation = validation.recoded(rows.columns)
        if rows.classes:  # a label that training never saw would mislead the choices
            validation = validation.take(validation.t[:, 0] >= 0)
        if not validation:
            raise ValueError("the validation table has none of the training table's classes")

    def one(rows: Rows, held_out: Rows | None, progress: Callable[[float], None]) -> Fit:
        if names_a_network(given):
            return own_network.fit(rows, held_out, given, not keep_search, executor, progress)
        wishes = Wishes(**{name: checked(name, value) for name, value in given.items()})
        return ensemble.fit(rows, held_out, wishes, executor, progress)

    if not for_new:
        return one(rows, validation, progress)
    c, new_rows = for_new
    of_known = validation and validation.take(validation.x[:, c] >= 0)
    of_new = validation and validation.take(~(validation.x[:, c] >= 0))
    found = one(rows, of_known or None, lambda share: progress(share / 2))
    columns = found.model.columns
    try:
        new_rows, of_new = _weighty(new_rows).recoded(columns), of_new and of_new.recoded(columns)
        found.for_new = one(new_rows, of_new or None, lambda share: progress((1 + share) / 2))
    except KeyboardInterrupt:
        raise Interrupted(found) from None
    found.model = replace(found.model, individuals=c, for_new=found.for_new.model)
    found.network, found.runs = None, None
    found.networks_trained += found.for_new.networks_trained
    return found


def _weighty(rows: Rows) -> Rows:
    return rows if rows.weight is None else rows.take(rows.weight > 0)


def names_a_network(given: Mapping[str, Any]) -> bool:
    """Whether these settings ask for a network of one's own, in place of the default model."""
    return bool(given.keys() - {field.name for field in fields(Wishes)})
