"""A table's rows as fitting takes them, wherever they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbp.base.samples import Floats, spread_out
from fastbp.model.ensemble import losses
from fastbp.model.targets import Classes
from fastbp.tables.columns import Column, category_counts, ranges_of, recoded, with_seen_categories

Index = np.ndarray  # of rows
MANY_CATEGORIES = 16
_ARRAYS = ("x", "t", "places", "weight", "groups", "times")  # that have an entry for each row


@dataclass(frozen=True, eq=False)
class Rows:
    columns: tuple[Column, ...]
    x: Floats  # rows × columns, as tables/columns.py describes
    t: Floats  # rows × targets; for classes, one column with each row's place among them
    targets: tuple[str, ...]
    places: np.ndarray  # how messages call each row: its line in a file, or its index in an array
    classes: Classes | None = None
    weight: Floats | None = None
    groups: np.ndarray | None = None  # rows with the same number here stay in one set
    times: Floats | None = None  # if there are any, it is the latest rows that are held out
    are_dated: bool = False  # whether the times are days since 1970, and so have seasons
    unseen: tuple[str, ...] = ()  # labels that are none of the classes; in t they are −1, −2, …

    def __len__(self) -> int:
        return len(self.x)

    @property
    def outputs(self) -> int:
        return len(self.classes or self.targets)

    @property
    def labels(self) -> Classes:
        """The classes, and then any labels that are none of them."""
        return (*(self.classes or ()), *self.unseen)

    @property
    def label_places(self) -> np.ndarray:
        """Each row's place among the `labels`."""
        codes = self.t[:, 0].astype(int)
        return np.where(codes >= 0, codes, self.outputs - 1 - codes)

    @cached_property
    def ranges(self) -> Floats:
        return ranges_of(self.x)

    def take(self, rows: Index | slice) -> "Rows":
        arrays = {name: values for name in _ARRAYS if (values := getattr(self, name)) is not None}
        return replace(self, **{name: values[rows] for name, values in arrays.items()})

    def followed_by(self, other: "Rows") -> "Rows":
        """Weights, groups and times are kept if both have them."""
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in _ARRAYS}
        joined: dict[str, Any] = {
            name: None if pair[0] is None or pair[1] is None else np.concatenate(pair)
            for name, pair in pairs.items()
        }
        return replace(self, **joined)

    def description(self) -> dict[str, Any]:
        """What a model that is trained on these rows knows of them."""
        return {
            "columns": self.columns, "targets": self.targets, "classes": self.classes,
            "ranges": self.ranges, "had_gaps": np.isnan(self.x).any(axis=0),
        }  # fmt: skip

    def with_columns(self, columns: Sequence[int]) -> "Rows":
        if list(columns) == list(range(len(self.columns))):
            return self
        kept = tuple(self.columns[c] for c in columns)
        return replace(self, columns=kept, x=self.x.take(columns, axis=1))

    def with_seen_categories(self) -> "Rows":
        return self.recoded(with_seen_categories(self.columns, self.x))

    def without_lone_categories(self) -> "Rows":
        """Among many categories, one that a single row has counts as unseen.

        The model can learn nothing of it, but it does learn what to make of a category that is new.
        """
        columns = list(with_seen_categories(self.columns, self.x))
        for c, column in enumerate(self.columns):
            if len(columns[c].categories) >= MANY_CATEGORIES:
                counts = category_counts(column, self.x[:, c])
                kept = np.flatnonzero(counts > 1) if counts.max() > 1 else [counts.argmax()]
                columns[c] = replace(column, categories=tuple(column.categories[k] for k in kept))
        return self.recoded(tuple(columns))

    def recoded(self, columns: tuple[Column, ...]) -> "Rows":
        if columns == self.columns:
            return self
        return replace(self, columns=columns, x=recoded(self.x, self.columns, columns))

    def thinned(self, most: int) -> "Rows":
        """At most that many rows, from all over the table."""
        return self if len(self) <= most else self.take(spread_out(len(self), most))

    @cached_property
    def wanted(self) -> Floats:
        """Rows × outputs: the targets, or for classes a 1 at each row's own."""
        return (self.t == np.arange(self.outputs)).astype(float) if self.classes else self.t

    def row_losses(self, outputs: Floats) -> Floats:
        return losses.row_losses(outputs, self.t, bool(self.classes))

    def loss(self, outputs: Floats) -> float:
        return float(self.mean(self.row_losses(outputs)))

    def mean(self, values: Floats) -> Floats:
        """Over the rows, by their weights."""
        return np.average(values, axis=0, weights=self.weight)
