"""Choosing the problem, for `run` and `study`: one that is built in, or a table."""

import argparse
import os
from collections.abc import Mapping

from fastbp.cli import table_problem
from fastbp.workflows import problems
from fastbp.workflows.problems import Problem

BUILT_IN = ("xor", "mul")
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
    table_problem.add_options(parser)


def chosen_problem(arguments: argparse.Namespace) -> Problem:
    return table_problem.read(arguments) if names_a_table(arguments) else built_in(arguments)


def names_a_table(arguments: argparse.Namespace) -> bool:
    """Whether the problem is a table. Options that belong to another problem are refused."""
    name = arguments.problem
    if name != "mul":
        _refuse(_sizes(arguments), "mul")
    if name in BUILT_IN:
        _refuse(table_problem.options(arguments), "a table")
    elif name != "-" and not os.path.lexists(name):
        raise ValueError(f"{name} is not xor, mul or a file that exists")
    return name not in BUILT_IN


def built_in(arguments: argparse.Namespace) -> Problem:
    if arguments.problem == "xor":
        return problems.xor()
    given = {symbol: size for symbol, size in _sizes(arguments).items() if size is not None}
    return problems.multiplication(**given, seed=arguments.seed or 0)


def _sizes(arguments: argparse.Namespace) -> dict[str, int | None]:
    return {symbol: vars(arguments)[symbol] for symbol in SIZES}


def _refuse(options: Mapping[str, object], owner: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"--{name} applies only to {owner}")
