"""Choosing the problem, for `run` and `study`: xor, mul or a table."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from fastbp import tables
from fastbp.cli import table_options
from fastbp.cli.console import note
from fastbp.model.columns import column_names
from fastbp.workflows import problems
from fastbp.workflows.problems import Problem

SIZES = {
    "M": ("--bound", "factors lie in (−M, M) (default: 100)"),
    "D": ("--train-size", "training samples (default: 1000)"),
    "V": ("--validation-size", "validation samples (default: 200)"),
    "G": ("--test-size", "generalization samples (default: 4000)"),
}


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("mul's data")
    for symbol, (long_name, text) in SIZES.items():
        group.add_argument(
            f"-{symbol}", f"--{symbol}", long_name, type=int, metavar=symbol, help=text
        )
    group = parser.add_argument_group("a table's other sets")
    for name, text in (("validation", "validation"), ("test", "generalization")):
        group.add_argument(
            f"--{name}",
            metavar="FILE",
            help=f"the {text} set (default: {problems.HELD_OUT_SHARE:.0%}% of the rows)",
        )
    table_options.add_column_options(parser)
    table_options.add_reading_options(parser)


def chosen_problem(arguments: argparse.Namespace) -> Problem:
    name, seed = arguments.problem, arguments.seed or 0
    sizes = {symbol: vars(arguments)[symbol] for symbol in SIZES}
    reading = table_options.reading_options(arguments)
    columns = table_options.column_options(arguments)
    files = {"validation": arguments.validation, "test": arguments.test}
    if name != "mul":
        _refuse(sizes, "mul")
    if name in ("xor", "mul"):
        _refuse(reading | columns | files, "a table")
        given = {symbol: size for symbol, size in sizes.items() if size is not None}
        return problems.xor() if name == "xor" else problems.multiplication(**given, seed=seed)
    if name != "-" and not os.path.lexists(name):
        raise ValueError(f"{name} is not xor, mul or a file that exists")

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


def _refuse(options: dict[str, object], owner: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"--{name} applies only to {owner}")
