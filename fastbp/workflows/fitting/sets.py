"""From the rows of a user's files to the sets that `run` fits and tests on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats
from fastbp.model.ensemble.fields import Field
from fastbp.model.targets import as_labels
from fastbp.tables import inputs as tables
from fastbp.tables.sentinels import refuse_sentinels
from fastbp.workflows.fitting import splitting
from fastbp.workflows.fitting.relations import Relation
from fastbp.workflows.fitting.rows import Index, Rows
from fastbp.workflows.fitting.task import why_classes


@dataclass(frozen=True)
class TableSets:
    name: str
    training: Rows
    validation: Rows | None
    test: Rows
    is_held_out: bool  # False if there were too few rows, so that `test` is the training rows
    method: str  # of the split: "random", "group", "time" or "file"
    description: str
    keys: dict[Field, Floats]  # for the test rows, what they were split by if that is no input
    memory: dict[str, Any]  # how the table was written
    notes: list[str]
    # Rows in neither set: "earlier" ones of the test groups, and "later" ones of the other groups.
    between: dict[str, Rows]

    @property
    def row_count(self) -> int:
        sets = [self.training, self.validation or (), *self.between.values()]
        return sum(map(len, sets)) + len(self.test) * self.is_held_out

    @classmethod
    def split(
        cls, name: str, read: tables.Rows, relation: Relation, validation: Rows | None,
        test: Rows | None, keys: dict[Field, Floats], seed: int,
    ) -> "TableSets":  # fmt: skip
        """`keys` have a value for each of the relation's rows."""
        rows, notes = relation.rows, read.notes
        if test:
            method, description = "file", "by the files"
            return cls(
                name, rows, validation, test, True, method, description, {}, read.memory, notes, {}
            )
        kept, held_out = splitting.test_split(rows, seed)
        keys = {field: values[held_out] for field, values in keys.items()}
        return cls(
            name, rows.take(kept), validation, rows.take(held_out), len(kept) < len(rows),
            relation.method, relation.description, keys, read.memory, notes,
            _between(rows, kept, held_out),
        )  # fmt: skip


def _between(rows: Rows, kept: Index, held_out: Index) -> dict[str, Rows]:
    if rows.groups is None:
        return {}
    spare = np.ones(len(rows), bool)
    spare[kept] = spare[held_out] = False
    of_test_groups = np.isin(rows.groups, rows.groups[held_out])
    found = {"earlier": spare & of_test_groups, "later": spare & ~of_test_groups}
    return {name: rows.take(which) for name, which in found.items() if which.any()}


def usable_rows(read: tables.Rows) -> tuple[Rows, np.ndarray]:
    """Those with a target, and which of the table's they are."""
    refuse_sentinels(read)
    keep = read.usable()
    assert read.t is not None
    rows = Rows(read.fields, read.x, read.t, read.targets, read.table.lines, read.classes)
    return rows if keep.all() else rows.take(keep), keep


def with_task(rows: Rows, task: str | None) -> tuple[Rows, str | None]:
    """The rows with a numeric target turned into classes if it means them, and a note on that."""
    name, note = quoted(rows.targets[0]), None
    if not rows.classes and len(rows.targets) == 1 and task != "numbers":
        why = "that was asked for" if task else why_classes(rows)
        values, codes = np.unique(rows.t[:, 0], return_inverse=True)
        if why:
            rows = replace(rows, t=codes[:, None].astype(float), classes=as_labels(values.tolist()))
            note = f"{name} is taken for classes, because {why}; --task numbers fits a quantity"
        elif 2 < len(values) <= min(20, len(rows) / 2):
            note = f"{name} is taken for a quantity; --task classes fits its values as classes"
    if rows.classes:
        present, codes = np.unique(rows.t[:, 0], return_inverse=True)
        if len(present) < 2:
            raise ValueError(f"the target, {name}, has only one class")
        classes = as_labels([rows.classes[int(code)] for code in present])
        rows = replace(rows, t=codes[:, None].astype(float), classes=classes)
    return rows, None if task else note
