"""Users' tables: text → `Table` → samples, and results back to CSV. docs/tables.md has the rules.

Importing this is cheap: Arrow is loaded by the first `read_table`, and Numba by a large table.
"""

from fastbp.tables.inputs import typed_inputs
from fastbp.tables.matching import matching_rows
from fastbp.tables.reading import read_table
from fastbp.tables.samples import TableData, matching_samples, training_data
from fastbp.tables.table import Table
from fastbp.tables.writing import write_csv, write_results

__all__ = [
    "Table",
    "TableData",
    "matching_rows",
    "matching_samples",
    "read_table",
    "training_data",
    "typed_inputs",
    "write_csv",
    "write_results",
]
