"""Users' tables: any source → `Table` → a model's matrix, and results back to CSV.

    reading.py, frames.py     a file, or Python's data, becomes a Table (table.py) of Cells
    grid.py → layout.py       in text or a sheet, where the table lies
    rules.py → roles.py       what each column holds, and what it is for
    dataset.py                its inputs and targets as numbers

docs/tables.md is the manual. Importing this is cheap, since Arrow is loaded only when it is needed.
"""

from fastbp.tables.reading import read_table
from fastbp.tables.samples import TableData, matching_samples, training_data
from fastbp.tables.table import Table
from fastbp.tables.writing import write_csv, write_results

__all__ = [
    "Table",
    "TableData",
    "matching_samples",
    "read_table",
    "training_data",
    "write_csv",
    "write_results",
]
