"""`columns`: how each column of a table is read, with no training."""

import argparse
import json

from fastbp.base.errors import Question
from fastbp.cli import table_options, table_sets
from fastbp.cli.console import note, say, say_table
from fastbp.cli.parsing import add_json_option
from fastbp.reporting import table_columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="TABLE", help="its file; - is standard input")
    add_json_option(parser)
    table_options.add_training_options(parser)


def main(arguments: argparse.Namespace) -> None:
    """A column that cannot be read is shown as text, and then the command stops with the cause."""
    faults: list[ValueError] = []
    table, chosen = table_sets.columns_of(arguments, faults.append)
    if faults and arguments.json:
        raise faults[0]
    rows, notes, questions = None, list(table.notes), list[Question]()
    try:
        reading = table_sets.rows_of(table, chosen, arguments, arguments.task, questions.append)
        rows, notes = reading.rows, reading.data.notes
    except ValueError as error:
        notes += [] if faults else [f"run would stop: {error}"]
    for text in [*notes, *(f"run would ask: {question}" for question in questions)]:
        note(text)
    columns = table_columns.summaries(table, chosen, bool(rows and rows.classes))
    if arguments.json:
        say(json.dumps({"rows": len(table), "columns": columns}))
    else:
        say_table(*table_columns.listing(columns), left=table_columns.LEFT_ALIGNED)
    if faults:
        raise faults[0]
