"""A table as the problem of `study`, and the options that it shares with `run`."""

import argparse
from collections.abc import Sequence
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

SPLIT_OPTIONS = ("task", "group", "time", "split")


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a table's held-out rows")
    group.add_argument(
        "--validation",
        metavar="FILE",
        help="the rows that choices are made on (default: held out from TABLE)",
    )
    group.add_argument(
        "--test",
        metavar="FILE",
        help=f"the generalization set (default: {HELD_OUT_SHARE:.0%}% of the rows)",
    )
    group.add_argument(
        "--group",
        metavar="COLUMN",
        help="keep the rows that share a value in one set (default: a repeated id)",
    )
    group.add_argument(
        "--time",
        metavar="COLUMN",
        help="hold out the latest rows by these dates or numbers (default: a column of dates)",
    )
    group.add_argument(
        "--split",
        choices=["random"],
        help="hold out rows at random, even equal ones (default: keep related rows together)",
    )
    table_options.add_column_options(parser)
    table_options.add_reading_options(parser)


def options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Every option that only a table takes. Those that were not given are None."""
    own = {name: vars(arguments)[name] for name in ("validation", "test", *SPLIT_OPTIONS)}
    return table_options.reading_options(arguments) | table_options.column_options(arguments) | own


def problem_name(arguments: argparse.Namespace) -> str:
    return "stdin" if arguments.problem == "-" else Path(arguments.problem).stem


def main_table(arguments: argparse.Namespace) -> tables.Table:
    named = [arguments.target, arguments.group, arguments.time, *(arguments.inputs or [])]
    hints = [*filter(None, named), *(arguments.target or "").split(",")[1:]]
    reading = table_options.reading_options(arguments)
    return tables.read_table(arguments.problem, hints=hints, **reading)


def other_table(
    arguments: argparse.Namespace, path: str, names: Sequence[str], like: dict[str, Any]
) -> tables.Table:
    """--lines and --sheet name a place in one particular file, so they do not apply."""
    reading = table_options.reading_options(arguments)
    del reading["lines"], reading["sheet"]
    return tables.read_table(path, expected=names, like=like, **reading)


def read(arguments: argparse.Namespace) -> Problem:
    """The complete rows, as the samples of one plain network."""
    for name in SPLIT_OPTIONS:
        if vars(arguments)[name] is not None:
            raise ValueError(f"--{name} applies only to run")
    data = tables.training_data(main_table(arguments), **table_options.column_options(arguments))
    notes, sets = list(data.notes), {}
    for role in ("validation", "test"):
        if (path := vars(arguments)[role]) is not None:
            table = other_table(
                arguments, path, column_names(data.columns, data.target), data.table
            )
            other = tables.matching_samples(table, data.columns, data.target)
            sets[role] = other.samples
            notes += other.notes
    for text in notes:
        note(text)
    problem = problems.table(
        problem_name(arguments), data.samples, seed=arguments.seed or 0, **sets
    )
    return replace(problem, columns=data.columns, target=data.target)
