"""Training on a problem: its preset, the user's settings, and a search."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from fastbp.model.columns import input_names, numbered_columns
from fastbp.training.defaults import resolve_search
from fastbp.training.searching import Search, run_search
from fastbp.training.sets import Sets
from fastbp.workflows.problems import Problem


def solve(
    problem: Problem,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    **given: Any,
) -> Search:
    """The networks get the problem's names. Its generalization set plays no part."""
    base, options = resolve_search(given, problem.preset)
    initial = base.initial
    if initial and initial.columns not in (problem.columns, numbered_columns(initial.inputs)):
        its = ", ".join(input_names(initial.columns))
        raise ValueError(f"the initial model is for other inputs, or another order: {its}")
    sets = Sets.check(*problem.training, problem.validation, None, base.output, initial)
    names = {"columns": problem.columns, "target": problem.target}
    return run_search(replace(sets, names=sets.names | names), base, options, executor, progress)
