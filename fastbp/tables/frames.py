"""Python's data as a Table: DataFrames, Arrow tables, dicts, lists of named rows, and arrays.

pandas and Polars are used through their objects' own methods, so neither library is imported.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Floats, as_floats, refuse_masked
from fastbp.tables import cells, dataset
from fastbp.tables.cells import Cells, Declared
from fastbp.tables.columns import Column, find_columns, numbered_columns, one_hot_inputs, tidied
from fastbp.tables.numbers import Notation
from fastbp.tables.options import Memory, Options
from fastbp.tables.table import Table


def is_frame(x: Any) -> bool:
    """Whether x has named columns. A dict, or a Series with text labels, is one named row."""
    if type(x) is np.ndarray:
        return False
    if isinstance(x, list | tuple):
        return len(x) > 0 and _is_row(x[0])
    is_one_column = getattr(x, "ndim", 2) == 1 or hasattr(x, "dtype") or hasattr(x, "type")
    is_table = hasattr(x, "__arrow_c_stream__") or (hasattr(x, "columns") and hasattr(x, "dtypes"))
    return _is_row(x) or (is_table and not is_one_column)


def as_table(x: Any, like: dict[str, Any] | None = None) -> Table:
    """`like` is a model's memory of its training table."""
    labels, columns, count = _columns(x) if is_frame(x) else _array_columns(x)
    header = [str(label) for label in labels]
    has_names = any(isinstance(label, str) for label in labels)
    names = list(map(tidied, header)) if has_names else _numbered(len(labels))
    memory = Memory.from_dict(like or {})
    source = "the DataFrame" if hasattr(x, "dtypes") else "x"
    table = Table(
        source, names, _OnDemand(columns), np.arange(count), header if has_names else None,
        Options(like=memory), Notation(memory.decimal or None, memory.thousands), is_typed_in=False,
    )  # fmt: skip
    table.take_marks()
    return table


def training_table(x: Any) -> Table:
    table = as_table(x)
    limits.require_at_most("inputs", len(table.names), limits.INPUTS)
    for name, uses in Counter(table.names).most_common(1):
        if uses > 1:
            raise ValueError(f"{table.source} has {uses} columns named {name!r}")
    return table


def frame_columns(frame: Any) -> tuple[Column, ...] | None:
    """The columns of a frame of numbers to train on, or None if it has no text names."""
    if _is_series(frame) or not (table := training_table(frame)).has_header:
        return None
    return tuple(map(Column, table.names))


def matrix(x: Any, columns: Sequence[Column], like: dict[str, Any] | None = None) -> Floats:
    """A model's matrix, as columns.py describes it. Named columns are matched by their names."""
    columns, names = tuple(columns), [column.name for column in columns]
    if _is_series(x) and len(names) == 1 and not find_columns(names, [*map(str, x.index)], "x"):
        x = x.to_frame(names[0])  # its labels name rows, and not columns
    if not is_frame(x):
        x = _as_array(x)
        if x.ndim < 2 and len(names) in (1, x.size):  # one column's values, or one row
            x = x.reshape(-1, len(names))
        if x.ndim != 2 or x.shape[1] != len(names):
            raise ValueError(f"x has shape {x.shape}, but the model takes (rows, {len(names)})")
        has_marks = any(key.startswith("missing") for key in like or ())
        are_plain = not has_marks and columns == tuple(map(Column, names))
        if are_plain and x.dtype.kind in "iuf" and not np.isinf(x).any():
            return as_floats(x, "x", finite=False)
    table = as_table(x, like)
    labels = list(map(str, getattr(x, "columns", ()))) if not table.has_header else []
    if labels and len(find_columns(names, labels, table.source)) == len(names):
        table.names = table.header = labels  # such as years
        table.take_marks()
    return dataset.matching(table, columns).x_for(columns)


def network_inputs(x: Any, columns: Sequence[Column], like: dict[str, Any] | None) -> Floats:
    """`matrix` for a plain network, which has a 0/1 input for each category."""
    return one_hot_inputs(matrix(x, columns, like), columns)


class _OnDemand(Sequence[Cells]):
    """A column that no model needs is never converted, so it may hold anything."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self._columns, self._cells = columns, cache(lambda k: _cells_of(columns[k]))

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, k: Any) -> Any:
        return self._cells(k)


def _is_series(x: Any) -> bool:
    return hasattr(type(x), "iloc") and x.ndim == 1


def _is_row(x: Any) -> bool:
    if _is_series(x):
        return len(x) > 0 and isinstance(x.index[0], str)
    return isinstance(x, Mapping) and not hasattr(x, "toarray")


def _numbered(count: int) -> list[str]:
    return [column.name for column in numbered_columns(count)]


def _columns(x: Any) -> tuple[list[Any], list[Any], int]:
    """The labels, the columns in any form that `_cells_of` takes, and the number of rows."""
    if isinstance(x, Mapping) and all(map(_has_rows, x.values())):
        if len(lengths := {len(values) for values in x.values()}) > 1:
            raise ValueError(f"the columns of x have different lengths: {sorted(lengths)}")
        return list(x), list(x.values()), max(lengths, default=0)
    if _is_row(x) or isinstance(x, list | tuple):
        rows = [dict(row.items()) for row in ([x] if _is_row(x) else x) if _is_row(row)]
        if not _is_row(x) and len(rows) < len(x):
            raise ValueError("some rows of x name their columns, and others do not")
        labels = list(dict.fromkeys(label for row in rows for label in row))
        return labels, [[row.get(label) for row in rows] for label in labels], len(rows)
    if hasattr(x, "iloc"):
        return list(x.columns), [values for _, values in x.items()], len(x)
    import pyarrow

    table = pyarrow.table(x)
    return table.column_names, table.columns, len(table)


def _has_rows(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes)


def _array_columns(x: Any) -> tuple[list[Any], list[Any], int]:
    x = _as_array(x)
    if x.ndim != 2:
        raise ValueError(f"x has shape {x.shape}, but it must be (rows, columns)")
    # An array of text declares nothing, since NumPy makes text of the numbers beside it.
    columns = [cells.of_array(values, Declared.NOTHING) for values in x.T]
    return list(range(x.shape[1])), columns, len(x)


def _as_array(x: Any) -> np.ndarray:
    refuse_masked(x, "x")
    if hasattr(x, "toarray"):
        limits.require_memory("the sparse matrix, written out in full,", 9 * np.prod(x.shape))
        x = x.toarray()
    array = np.asarray(x)
    if array.dtype.kind == "b":
        return array.astype(float)
    return np.asarray(x, object) if array.dtype.kind in "US" else array  # numbers stay numbers


def _cells_of(values: Any) -> Cells:
    if isinstance(values, Cells):
        return values
    if isinstance(values, list | tuple | range):
        return cells.of_objects(values)
    if isinstance(getattr(values, "dtype", None), np.dtype) or hasattr(values, "sparse"):
        refuse_masked(values, "x")
        return cells.of_array(np.asarray(values))
    from fastbp.tables import arrow

    return arrow.cells_of(values)
