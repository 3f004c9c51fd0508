"""Choosing the problem, for `run` and `study`: one that is built in, or a table."""

import argparse
import inspect
import os
from collections.abc import Callable
from typing import Any

from fastbp.base.phrases import with_and
from fastbp.cli import table_options
from fastbp.workflows import problems
from fastbp.workflows.problems import Problem

BUILT_IN: dict[str, Callable[..., Problem]] = {
    "xor": problems.xor,
    "mul": problems.multiplication,
    "moons": problems.moons,
    "circles": problems.circles,
    "spirals": problems.spirals,
    "sine": problems.sine,
}
# A problem takes those of these options that its function has as parameters.
DATA_OPTIONS: dict[str, tuple[list[str], type, str]] = {
    "M": (["-M", "--M", "--bound"], int, "factors lie in (−M, M)"),
    "D": (["-D", "--D", "--train-size", "--size"], int, "training samples"),
    "V": (["-V", "--V", "--validation-size"], int, "validation samples"),
    "G": (["-G", "--G", "--test-size"], int, "generalization samples"),
    "noise": (["--noise"], float, "the deviation of the Gaussian noise on each sample"),
}


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a built-in problem's data")
    for name, (spellings, kind, text) in DATA_OPTIONS.items():
        defaults = ", ".join(f"{problem} {value}" for problem, value in _defaults(name).items())
        group.add_argument(*spellings, dest=name, type=kind, help=f"{text} (default: {defaults})")
    table_options.add_training_options(parser)


def names_a_table(arguments: argparse.Namespace) -> bool:
    """Whether the problem is a table. Options that belong to another problem are refused."""
    problem = arguments.problem
    for name in data_options(arguments):
        if problem not in (takers := list(_defaults(name))):
            raise ValueError(f"--{name} applies only to {with_and(takers)}")
    if problem in BUILT_IN:
        for option in table_options.given(arguments):
            raise ValueError(f"{option} applies only to a table")
    elif problem != "-" and not os.path.lexists(problem):
        raise ValueError(f"{problem} is not {', '.join(BUILT_IN)} or a file that exists")
    return problem not in BUILT_IN


def built_in(arguments: argparse.Namespace) -> Problem:
    seeded = {"seed": arguments.seed or 0} if arguments.problem in _defaults("seed") else {}
    return BUILT_IN[arguments.problem](**data_options(arguments), **seeded)


def data_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
    return {name: value for name in DATA_OPTIONS if (value := vars(arguments)[name]) is not None}


def _defaults(name: str) -> dict[str, Any]:
    """For each problem that has a parameter of this name, its default."""
    taken = {problem: inspect.signature(make).parameters for problem, make in BUILT_IN.items()}
    return {problem: own[name].default for problem, own in taken.items() if name in own}
