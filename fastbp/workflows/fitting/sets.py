"""From the rows of a user's files to the sets that `run` fits and tests on."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats
from fastbp.model.targets import as_labels
from fastbp.tables.columns import Column
from fastbp.tables.dataset import Dataset
from fastbp.workflows.fitting import splitting
from fastbp.workflows.fitting.relations import Relation
from fastbp.workflows.fitting.rows import Index, Rows


@dataclass(frozen=True)
class Sets:
    training: Rows
    test: Rows
    method: str  # of the split: "random", "group", "time" or "file"
    description: str
    is_held_out: bool = True  # False if the rows are so few that `test` is the training rows
    # Rows in neither set: "earlier" ones of the test groups, and "later" ones of the other groups.
    between: dict[str, Rows] = field(default_factory=dict)


@dataclass(frozen=True)
class TableSets:
    name: str
    row_count: int
    sets: Sets
    validation: Rows | None
    # Where the error differs between known and new values of the column `individuals`, `sets`
    # are for its known values, and these for new ones.
    for_new: Sets | None
    individuals: int | None
    whole: Rows  # the main table as it was read, led by any column that only splits it
    memory: dict[str, Any]  # how the table was written
    columns: list[dict[str, Any]]  # how each of them was read
    notes: list[str]

    def as_read(self, test: Rows) -> tuple[tuple[Column, ...], Floats]:
        """These test rows' columns and values, as the table has them.

        Where the model had to take a value for a new one, that is written as `17 (new)`. So the
        saved model, which may know 17 by now, gives the same outputs for these rows again.
        """
        if self.sets.method == "file":
            return self.sets.test.columns, self.sets.test.x
        columns = list(self.whole.columns)
        x = self.whole.x[np.searchsorted(self.whole.places, test.places)]
        if (c := self.individuals) is not None and not (test.x[:, c] >= 0).any():
            c += len(columns) - len(test.columns)
            values, codes = np.unique(x[:, c], return_inverse=True)
            labels = (columns[c].shown(v) if columns[c].categories else f"{v:.0f}" for v in values)
            columns[c] = Column(columns[c].name, tuple(f"{label} (new)" for label in labels))
            x[:, c] = np.where(np.isnan(x[:, c]), np.nan, codes)
        return tuple(columns), x


def split(relation: Relation, test: Rows | None, seed: int) -> tuple[Sets, Sets | None]:
    """The sets, and those for new values if the relation has any."""
    new = relation.for_new
    if test:
        by_file = Sets(relation.rows, test, "file", "by the files")
        return by_file, replace(by_file, training=new.rows) if new else None
    sets = _sets(relation, splitting.test_split(relation.rows, seed))
    if new is None:
        return sets, None
    return sets, _sets(new, splitting.split_for_new_values(new.rows, seed))


def _sets(relation: Relation, split: splitting.Split) -> Sets:
    rows, (kept, held_out) = relation.rows, split
    return Sets(
        rows.take(kept), rows.take(held_out), relation.method, relation.description,
        len(kept) < len(rows), _between(rows, kept, held_out),
    )  # fmt: skip


def _between(rows: Rows, kept: Index, held_out: Index) -> dict[str, Rows]:
    if rows.groups is None:
        return {}
    spare = np.ones(len(rows), bool)
    spare[kept] = spare[held_out] = False
    of_test_groups = np.isin(rows.groups, rows.groups[held_out])
    found = {"earlier": spare & of_test_groups, "later": spare & ~of_test_groups}
    return {name: rows.take(which) for name, which in found.items() if which.any()}


def rows_of(data: Dataset, keep: np.ndarray) -> Rows:
    assert data.t is not None
    rows = Rows(
        data.columns, data.x, data.t, data.targets, data.table.lines, data.classes,
        unseen=data.unseen,
    )  # fmt: skip
    return rows if keep.all() else rows.take(keep)


def with_present_classes(rows: Rows) -> Rows:
    if rows.classes is None:
        return rows
    present, codes = np.unique(rows.t[:, 0], return_inverse=True)
    if len(present) < 2:
        raise ValueError(f"the target, {quoted(rows.targets[0])}, has only one class")
    classes = as_labels([rows.classes[int(code)] for code in present])
    return replace(rows, t=codes[:, None].astype(float), classes=classes)
