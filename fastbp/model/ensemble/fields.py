"""A table's columns as one matrix, with a single number for each cell.

A number stands for itself, a date for its days since 1970, and a category for its place in the
column's list. A gap is NaN, and a category that is not in the list is UNSEEN.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastbp.base import limits
from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats, by_column
from fastbp.model.columns import Column, Vocabulary, input_spans, tidied
from fastbp.model.ensemble import dates

UNSEEN = -1.0
CACHED_ROWS = 4096  # few enough to stay in the cache while they are filled column by column
_TRUTH_VALUES = {"0": "false", "1": "true"}


@dataclass(frozen=True)
class Field(Column):
    date_order: str = ""  # for a column of dates, one of dates.ORDERS

    @classmethod
    def of_categories(cls, name: str, texts: Iterable[str]) -> "Field":
        return cls(name, tuple(sorted({tidied(text) for text in texts} - {""})))

    def read(self, texts: Sequence[str]) -> Floats:
        """The values of categories or dates, from their texts. An empty text is a gap."""
        if self.date_order:
            return dates.days(texts, self.date_order)
        known = Vocabulary(self.categories if texts else ())
        if {category.lower() for category in self.categories} <= set(_TRUTH_VALUES.values()):
            texts = [_TRUTH_VALUES.get(text.removesuffix(".0"), text) for text in texts]
        found = (known.find(text) if text.strip() else np.nan for text in texts)
        return np.array([UNSEEN if code is None else code for code in found], float)

    def shown(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.categories:
            return "(unseen)" if value == UNSEEN else self.categories[int(value)]
        return dates.shown(value) if self.date_order else f"{value + 0.0:.10g}"


def as_fields(columns: Sequence[Column]) -> tuple[Field, ...]:
    return tuple(c if isinstance(c, Field) else Field(c.name, c.categories) for c in columns)


def one_hot_inputs(x: Floats, columns: Sequence[Column]) -> Floats:
    """The inputs of a plain network, from rows that have no gaps and no unseen categories."""
    if not any(column.categories for column in columns):
        return x
    spans = input_spans(columns)
    limits.require_memory("the categories, as inputs,", 8 * len(x) * spans[-1].stop)
    inputs = np.zeros((len(x), spans[-1].stop))
    for rows in blocks(len(x), CACHED_ROWS):
        part = inputs[rows]
        for values, column, span in zip(x[rows].T, columns, spans, strict=True):
            if column.categories:
                part[np.arange(len(part)), span.start + values.astype(int)] = 1.0
            else:
                part[:, span.start] = values
    return inputs


def with_seen_categories(fields: Sequence[Field], x: Floats) -> tuple[Field, ...]:
    """The fields with only those categories that x has."""
    narrowed = list(fields)
    for c, field in enumerate(fields):
        if field.categories and len(seen := np.unique(x[x[:, c] >= 0, c].astype(int))):
            narrowed[c] = replace(field, categories=tuple(field.categories[k] for k in seen))
    return tuple(narrowed)


def recoded(x: Floats, old: Sequence[Field], new: Sequence[Field]) -> Floats:
    """x, for the same columns with other lists of categories."""
    changed = [c for c, field in enumerate(new) if field.categories != old[c].categories]
    x = x.copy() if changed else x
    for c in changed:
        known = x[:, c] >= 0
        x[known, c] = new[c].read(old[c].categories)[x[known, c].astype(int)]
    return x


def ranges_of(x: Floats) -> Floats:
    """Each column's least and greatest value, C×2. Both are 0 for a column of nothing but gaps."""
    return np.nan_to_num(np.stack([by_column(np.fmin, x), by_column(np.fmax, x)], axis=1))
