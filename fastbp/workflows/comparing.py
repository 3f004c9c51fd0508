"""Comparing settings on one problem.

A single search varies the layers, η and λ. Other settings change how networks train side by side,
so each combination of those gets a search of its own.
"""

import itertools
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from fastbp.base.errors import Interrupted
from fastbp.engines.losses import LOSSES
from fastbp.training.defaults import resolve_search
from fastbp.training.run import Diverged, Run
from fastbp.training.searching import Search
from fastbp.workflows.problems import Goal, Problem
from fastbp.workflows.solving import solve

SEARCHED_APART = ("activation", "optimizer", "batch_size")
QUANTITIES = (Goal.WHOLE_NUMBERS, Goal.CLOSE_FIT)


@dataclass
class Comparison:
    searches: list[Search]
    varied: tuple[str, ...]  # the settings of which the user listed several values

    @property
    def found(self) -> Search:
        """The search whose best network is the best of all on validation."""
        return min(self.searches, key=lambda search: search.best.rank)

    def contenders(self) -> list[Run]:
        """The best run for each combination of the listed values, in the order of the lists."""
        groups: dict[tuple[Any, ...], list[Run]] = {}
        for search in self.searches:
            for run in search.runs:
                groups.setdefault(tuple(run.settings[name] for name in self.varied), []).append(run)
        return [min(runs, key=lambda run: run.rank) for runs in groups.values()]


def compare(
    problem: Problem, executor: Executor | None = None,
    progress: Callable[[float], None] | None = None, **given: Any,
) -> Comparison:  # fmt: skip
    """Like `solve`, but the settings in SEARCHED_APART may be lists too."""
    lists = {name: values for name, values in given.items() if isinstance(values, list)}
    apart = {name: dict.fromkeys(lists[name]) for name in SEARCHED_APART if name in lists}
    cases = [
        given | dict(zip(apart, row, strict=True)) for row in itertools.product(*apart.values())
    ]
    for case in cases:  # a bad combination is refused before any training
        output = resolve_search(case, problem.preset)[0].output
        if problem.goal in QUANTITIES and not LOSSES[output].squared:
            raise ValueError(
                f"a {output} output is for classes, and the targets of {problem.name} are "
                "quantities; use the linear output"
            )
    varied = ("layers" if name == "hidden" else name for name in lists if len(set(lists[name])) > 1)
    comparison = Comparison([], tuple(varied))

    def report(share: float) -> None:
        if progress:
            progress((len(comparison.searches) + share) / len(cases))

    for case in cases:
        try:
            comparison.searches.append(solve(problem, executor, report, **case))
        except Diverged as error:
            comparison.searches.append(error.result)
        except Interrupted as interrupt:
            comparison.searches += [interrupt.result] if interrupt.result else []
            usable = any(search.best.status != "diverged" for search in comparison.searches)
            raise Interrupted(comparison if usable else None) from None
    if (best := comparison.found.best).status == "diverged":
        best.checked(comparison)
    return comparison
