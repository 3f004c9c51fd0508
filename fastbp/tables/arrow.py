"""Cells from Arrow's arrays: the text that it has split, and the typed columns of Parquet files,
Arrow tables, pandas and Polars.

`pa.array` and Arrow's `to_numpy` import pandas wherever it is installed, which would double the
start-up time. So arrays cross between NumPy and Arrow as bare buffers.
"""

import json
import re
import uuid
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, spread_out
from fastbp.tables.cells import SAMPLE, Cells, Declared, Distinct, StoredCells, of_objects, of_texts
from fastbp.tables.numbers import PLACEHOLDER

MANY_ROWS = 20_000  # fewer are not worth a thread
NUMBER_STARTS = np.isin(np.arange(256), list(b"0123456789+-.,"))
BYTES_A_CELL = 32  # as it is stored, as a value, and in the model's matrix
# Arrow reads only decimal points. A point that must not count as one becomes a comma, and so fails.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}
# pandas counts its periods from 1970. For each frequency: NumPy's unit, its length, and the first.
_PERIODS = {
    "Y": ("Y", 1, 0), "A": ("Y", 1, 0), "Q": ("M", 3, 0), "M": ("M", 1, 0), "W": ("D", 7, -10),
    "D": ("D", 1, 0), "h": ("h", 1, 0), "H": ("h", 1, 0), "min": ("m", 1, 0), "s": ("s", 1, 0),
}  # fmt: skip


class TextCells(Cells):
    """A column of a text file. Most hold plain numbers, and never become Python's strings."""

    def __init__(self, chunks: Sequence[pa.Array]) -> None:
        self.chunks, self.declared = chunks, Declared.NOTHING
        self._text = pa.chunked_array(chunks, pa.string())

    def __len__(self) -> int:
        return len(self._text)

    @cached_property
    def distinct(self) -> Distinct:
        chunks = pc.dictionary_encode(self._text).chunks
        codes = _joined([chunk.indices for chunk in chunks], np.int32)
        return chunks[-1].dictionary.to_pylist(), codes

    def texts(self, rows: Any) -> list[str]:
        if isinstance(rows, slice):
            return self._text[rows].to_pylist()
        return [self._text[row].as_py() for row in rows.tolist()]

    @property
    def empty(self) -> NDArray[np.bool_]:
        return np.concatenate([first_bytes(chunk) == 0 for chunk in self.chunks])

    @cached_property
    def sample(self) -> list[str]:
        if len(self) <= SAMPLE:
            return list(filter(None, self._text.to_pylist()))
        found = list(filter(None, self.texts(spread_out(len(self), SAMPLE))))
        return found if 2 * len(found) > SAMPLE else self._filled_sample()

    def floats(self, decimal: str | None, marks: Sequence[str]) -> Floats | None:
        """Correctly rounded. With no `decimal` mark, only whole numbers are plain."""
        if (first := _floats(self.chunks[0][:SAMPLE], decimal, marks, True)) is None:
            return None  # which spares the search through all the other rows
        has_gaps = bool(np.isnan(first).any())
        values, ends = np.empty(len(self)), np.cumsum([0, *map(len, self.chunks)])

        def convert(index: slice) -> bool:
            part = _floats(self.chunks[index.start], decimal, marks, has_gaps)
            values[ends[index.start] : ends[index.start + 1]] = part
            return part is not None

        with Blockwise(usable_cores() if len(self) > MANY_ROWS else 1) as pool:
            return values if all(pool.each(convert, len(self.chunks), 1)) else None


def _floats(
    text: pa.Array, decimal: str | None, marks: Sequence[str], has_gaps: bool
) -> Floats | None:
    """The quickest way comes first: no gaps, then gaps that do not start as numbers do."""
    values = None if has_gaps else _converted(text, decimal, None)
    if values is None:
        is_gap = ~NUMBER_STARTS[first_bytes(text)]
        if is_gap.any() and not _are_gaps(filtered(text, is_gap), marks).all():
            return None
        values = _converted(text, decimal, is_gap)
    if values is None:
        values = _converted(text, decimal, _are_gaps(text, marks))
    return None if values is None or np.isinf(values).any() else values


def _are_gaps(text: pa.Array, marks: Sequence[str]) -> NDArray[np.bool_]:
    matches = pc.match_substring_regex(text, PLACEHOLDER).cast(pa.uint8())
    return _joined([matches], np.bool_) | among(text, marks)


def _converted(
    text: pa.Array, decimal: str | None, is_gap: NDArray[np.bool_] | None
) -> Floats | None:
    _, offsets, characters = text.buffers()
    if decimal != ".":
        characters = pa.py_buffer(characters.to_pybytes().translate(_TO_POINTS[decimal]))
    valid = _bits(np.r_[np.ones(text.offset, bool), ~is_gap]) if is_gap is not None else None
    buffers = [valid, offsets, characters]
    text = pa.Array.from_buffers(pa.string(), len(text), buffers, offset=text.offset)
    try:
        values = np.frombuffer(text.cast(pa.float64()).buffers()[1], np.float64, len(text))
    except pa.ArrowInvalid:
        return None
    return values if is_gap is None else np.where(is_gap, np.nan, values)


def read_parquet(data: bytes) -> tuple[list[str], list[pa.ChunkedArray], list[dict[bytes, bytes]]]:
    """The names, the columns and their metadata. pandas' index comes first, as in its CSV files."""
    from pyarrow import parquet

    try:
        metadata = parquet.read_metadata(pa.BufferReader(data))
        limits.require_at_most("rows", metadata.num_rows, limits.ROWS)
        limits.require_memory("reading it", BYTES_A_CELL * metadata.num_rows * metadata.num_columns)
        # Text stays packed, since a small file may repeat one long text in every row.
        packed = [metadata.schema.column(k).path for k in range(metadata.num_columns)]
        options = {"read_dictionary": packed, "coerce_int96_timestamp_unit": "us"}
        table = parquet.ParquetFile(pa.BufferReader(data), **options).read()
        declared = metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file cannot be read: {error}") from None
    pandas = declared.pandas_metadata or {}
    kinds = {each.get("field_name"): each.get("pandas_type") for each in pandas.get("columns", ())}
    index = pandas.get("index_columns", ())
    names, columns, details = [], [], []
    for k in sorted(range(len(declared)), key=lambda k: declared[k].name not in index):
        field, column = declared[k], table.column(k)
        is_category = pa.types.is_dictionary(field.type) or kinds.get(field.name) == "categorical"
        names.append(re.sub(r"^__index_level_\d+__$", "", field.name))
        columns.append(column.dictionary_encode() if is_category else column)
        details.append((field.metadata or {}) | ({} if is_category else {b"is packed": b""}))
    return names, columns, details


def cells_of(column: Any, metadata: dict[bytes, bytes] | None = None) -> Cells:
    """Of an array or a Series. Arrow leaves types that it does not know in a field's `metadata`."""
    column = pa.array(column) if hasattr(column, "iloc") else column
    if not isinstance(column, pa.ChunkedArray):
        column = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
    metadata, kind, types = metadata or {}, column.type, pa.types
    extension = metadata.get(b"ARROW:extension:name", b"").decode()
    details = metadata.get(b"ARROW:extension:metadata", b"")
    if isinstance(kind, pa.BaseExtensionType):
        extension, details = kind.extension_name, getattr(kind, "__arrow_ext_serialize__", bytes)()
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
        kind = column.type
    if extension == "arrow.uuid":
        ids = (str(uuid.UUID(bytes=value)) if value else "" for value in column.to_pylist())
        return of_texts(ids, Declared.TEXT)
    frequency = json.loads(details)["freq"] if extension == "pandas.period" else ""
    if period := _PERIODS.get(frequency.partition("-")[0]):
        unit, length, first = period
        return _stored(column, np.int64, f"datetime64[{unit}]", length, first)
    if types.is_dictionary(kind):
        return _labels(column, Declared.TEXT if b"is packed" in metadata else Declared.CATEGORIES)
    if str(kind) in ("string", "large_string", "string_view"):
        return _labels(column.cast(pa.large_string()).dictionary_encode(), Declared.TEXT)
    if types.is_boolean(kind):
        return _labels(column.dictionary_encode(), Declared.CATEGORIES)
    if types.is_integer(kind):
        wide = "uint64" if types.is_unsigned_integer(kind) else "int64"
        return StoredCells(_joined(column.cast(wide).chunks, np.dtype(wide)), _nulls(column))
    if types.is_decimal(kind):  # through text, for the rounding that a CSV file would get
        column, kind = column.cast(pa.string()), pa.float64()
    if types.is_floating(kind):
        return StoredCells(_joined(column.cast(pa.float64()).chunks, np.float64), _nulls(column))
    if types.is_date(kind):
        return _stored(column.cast(pa.date64()), np.int64, "datetime64[ms]")
    if types.is_time(kind):
        stored = np.int32 if kind.bit_width == 32 else np.int64
        return _stored(column, stored, f"datetime64[{kind.unit}]")
    if types.is_timestamp(kind):  # it is stored in UTC, so no database of zones is needed
        found = _stored(column, np.int64, f"datetime64[{kind.unit}]")
        found.has_zone = kind.tz is not None
        return found
    if types.is_duration(kind):
        return _stored(column, np.int64, f"timedelta64[{kind.unit}]")
    return of_texts([""] * len(column), Declared.TEXT if types.is_null(kind) else Declared.NESTED)


def _stored(
    column: pa.ChunkedArray, stored: type, dtype: str, length: int = 1, first: int = 0
) -> StoredCells:
    counts = _joined(column.chunks, stored).astype(np.int64) * length + first
    counts[_nulls(column)] = np.iinfo(np.int64).min  # which is NumPy's "not a time"
    return StoredCells(counts.view(dtype))


def _labels(column: pa.ChunkedArray, declared: Declared) -> Cells:
    column = column.unify_dictionaries()
    labels = of_objects(column.chunks[0].dictionary.to_pylist() if column.num_chunks else [])
    if labels.declared is Declared.NESTED:
        return of_texts([""] * len(column), Declared.NESTED)
    texts, codes = of_texts([*labels.texts(slice(None)), ""]).distinct
    places = _joined([chunk.indices.cast(pa.int64()) for chunk in column.chunks], np.int64)
    used, codes = np.unique(codes[np.where(_nulls(column), -1, places)], return_inverse=True)
    return Cells(([texts[k] for k in used.tolist()], codes), declared)


def _nulls(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    return _joined(column.is_null().cast(pa.uint8()).chunks, np.bool_)


def _joined(chunks: Sequence[pa.Array], dtype: Any) -> NDArray:
    """A copy of the values. What stands in the place of a null is undefined."""
    filled = (chunk for chunk in chunks if len(chunk))
    parts = (np.frombuffer(c.buffers()[1], dtype, c.offset + len(c))[c.offset :] for c in filled)
    return np.concatenate([np.empty(0, dtype), *parts])


def first_bytes(text: pa.Array) -> NDArray[np.uint8]:
    """The first byte of each cell, or 0 for an empty one."""
    _, offsets, characters = text.buffers()
    starts = np.frombuffer(offsets, np.int32, text.offset + len(text) + 1)[text.offset :]
    if not characters or not characters.size:
        return np.zeros(len(text), np.uint8)
    found = np.frombuffer(characters, np.uint8).take(starts[:-1], mode="clip")
    return found * (starts[1:] > starts[:-1])


def among(text: pa.Array, wanted: Sequence[str]) -> NDArray[np.bool_]:
    return _joined([pc.is_in(text, value_set=strings(wanted)).cast(pa.uint8())], np.bool_)


def filtered(text: pa.Array, keep: NDArray[np.bool_]) -> pa.Array:
    return text.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, _bits(keep)]))


def _bits(mask: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
