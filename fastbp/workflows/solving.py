"""Training on a problem: its preset, the user's settings, and a search."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from fastbp.training.defaults import resolve_search
from fastbp.training.searching import Search, run_search
from fastbp.training.sets import Sets, require_same_inputs
from fastbp.workflows.problems import Problem


def solve(
    problem: Problem,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    **given: Any,
) -> Search:
    """The networks get the problem's names. Its generalization set plays no part."""
    base, options = resolve_search(given, problem.preset)
    require_same_inputs(base.initial, problem.columns)
    sets = Sets.check(*problem.training, problem.validation, None, base.output, base.initial)
    names = {"columns": problem.columns, "target": problem.target}
    return run_search(replace(sets, names=sets.names | names), base, options, executor, progress)
