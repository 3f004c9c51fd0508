"""A Parquet file as CSV text, so that it is read by the same rules as any other table."""

import io
import re
from mmap import mmap

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from fastbp.base import limits
from fastbp.base.phrases import listed_in_quotes

MEMORY_PER_CELL = 80  # as a value, as text, and as a cell again


def parquet_as_csv(data: bytes | mmap) -> tuple[bytes, str]:
    """The text, and what to say about it."""
    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(pa.py_buffer(data)))
        limits.require_at_most("rows", file.metadata.num_rows, limits.ROWS)
        cells = file.metadata.num_rows * file.metadata.num_columns
        limits.require_memory("reading it", MEMORY_PER_CELL * cells)
        table = file.read()
        unusable = [field.name for field in table.schema if not _fits_a_cell(field.type)]
        text = io.BytesIO()
        pa.csv.write_csv(_capitalized_truths(_index_first(table.drop_columns(unusable))), text)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file cannot be read: {error}") from None
    without = f" without the nested or binary {listed_in_quotes(unusable)}" if unusable else ""
    return text.getvalue(), "Parquet" + without


def _fits_a_cell(kind: pa.DataType) -> bool:
    is_binary = kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)
    return not is_binary and not pa.types.is_nested(kind)


def _capitalized_truths(table: pa.Table) -> pa.Table:
    """`True` and `False`, so that the categories are those of a workbook or of pandas' CSV."""
    columns = [
        pc.utf8_capitalize(column.cast(pa.string())) if column.type == pa.bool_() else column
        for column in table.columns
    ]
    return pa.Table.from_arrays(columns, table.column_names)


def _index_first(table: pa.Table) -> pa.Table:
    """pandas stores its index last, where it would become the target. Its CSV has it first."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda k: names[k] not in index)
    renamed = [re.sub(r"^__index_level_\d+__$", "", names[k]) for k in order]
    return table.select(order).rename_columns(renamed)
