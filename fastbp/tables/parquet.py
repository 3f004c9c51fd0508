"""A Parquet file as CSV text, so that it is read by the same rules as any other table."""

import io
import re
from mmap import mmap

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from fastbp.base import limits
from fastbp.tables.names import listed_in_quotes

MEMORY_PER_CELL = 80  # as a value, as text, and as a cell again


def parquet_as_csv(data: bytes | mmap) -> tuple[bytes, str]:
    """The text, and what to say about it."""
    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(pa.py_buffer(data)))
        limits.require_at_most("rows", file.metadata.num_rows, limits.ROWS)
        cells = file.metadata.num_rows * file.metadata.num_columns
        limits.require_memory("reading it", MEMORY_PER_CELL * cells)
        table = file.read()
        nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        text = io.BytesIO()
        pa.csv.write_csv(_index_first(table.drop_columns(nested)), text)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file cannot be read: {error}") from None
    without = f" without the nested {listed_in_quotes(nested)}" if nested else ""
    return text.getvalue(), "Parquet" + without


def _index_first(table: pa.Table) -> pa.Table:
    """pandas stores its index last, where it would become the target. Its CSV has it first."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda k: names[k] not in index)
    renamed = [re.sub(r"^__index_level_\d+__$", "", names[k]) for k in order]
    return table.select(order).rename_columns(renamed)
