"""A table as the problem of `run` or `study`: its options, and reading its sets."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastbp import tables
from fastbp.cli import table_options
from fastbp.cli.console import note
from fastbp.model.columns import column_names
from fastbp.workflows import problems
from fastbp.workflows.problems import Problem
from fastbp.workflows.problems.table import HELD_OUT_SHARE


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a table's other sets")
    for name, text in (("validation", "validation"), ("test", "generalization")):
        group.add_argument(
            f"--{name}",
            metavar="FILE",
            help=f"the {text} set (default: {HELD_OUT_SHARE:.0%}% of the rows)",
        )
    table_options.add_column_options(parser)
    table_options.add_reading_options(parser)


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Every option that only a table takes. Those that were not given are None."""
    files = {"validation": arguments.validation, "test": arguments.test}
    return (
        table_options.reading_options(arguments) | table_options.column_options(arguments) | files
    )


def read(arguments: argparse.Namespace) -> Problem:
    name, seed = arguments.problem, arguments.seed or 0
    reading = table_options.reading_options(arguments)
    columns = table_options.column_options(arguments)
    files = {"validation": arguments.validation, "test": arguments.test}
    mentioned = [*([arguments.target] if arguments.target else []), *(arguments.inputs or [])]
    data = tables.training_data(tables.read_table(name, hints=mentioned, **reading), **columns)
    notes, sets = list(data.notes), {}
    reading |= {"lines": None, "sheet": None}  # these two name a place in one particular file
    for role, path in files.items():
        if path is not None:
            names = column_names(data.columns, data.target)
            table = tables.read_table(path, expected=names, like=data.table, **reading)
            other = tables.matching_samples(table, data.columns, data.target)
            sets[role] = other.samples
            notes += other.notes
    for text in notes:
        note(text)
    problem = problems.table(
        "stdin" if name == "-" else Path(name).stem, data.samples, seed=seed, **sets
    )
    return replace(problem, columns=data.columns, target=data.target, table=data.table, notes=notes)
