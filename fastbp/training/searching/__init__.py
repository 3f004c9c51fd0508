"""Training many networks at once, and choosing among them on the validation set."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base.errors import Interrupted, warn
from fastbp.base.randomness import split_off
from fastbp.base.samples import Samples, as_samples, as_validation
from fastbp.training import Run
from fastbp.training.learner import Learner
from fastbp.training.run import averaged, require_averageable
from fastbp.training.searching.grid import FirstGuesses, Grid
from fastbp.training.searching.race import Race
from fastbp.training.settings import checked, make_settings
from fastbp.training.task import Task
from fastbp.training.workers import Workers

DEFAULT_STARTS, DEFAULT_LM_STARTS = 8, 2
VALIDATION_SHARE = 0.2


@dataclass(eq=False, repr=False)
class Search:
    members: list[Run]  # the `average` best ones on validation, the best first
    best: Run  # the first member; with `average`, its `network` is the mean of all members
    training: Samples
    validation: Samples
    _task: Task
    _learners: list[Learner]

    @cached_property
    def runs(self) -> list[Run]:
        """Every network that was tried. Made on first use, so that Ctrl-C need not wait for it."""
        return [learner.run(self._task) for learner in self._learners]

    def starts_like_best(self) -> list[Run]:
        """The runs that have the best one's N, η and λ."""
        return [run for run in self.runs if run.settings.cell == self.best.settings.cell]

    def __repr__(self) -> str:
        return f"<Search of {len(self._learners):,} runs, best {self.best!r}>"


def search(
    x: ArrayLike,
    t: ArrayLike,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    starts: int | None = None,
    eta: float | Iterable[float] | None = None,
    lam: float | Iterable[float] | None = None,
    hidden: int | Iterable[int] | None = None,
    average: int = 1,
    drop: bool | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Search:
    """Train every combination of `hidden`, `eta` and `lam` from `starts` random starts.

    An η or λ that is left out is estimated; then, unless `drop` is False, networks that fall behind
    are dropped early. Without a validation set, a fifth of the rows is split off. The other
    settings are those of `train`. On Ctrl-C the KeyboardInterrupt's `result` is the search so far.
    """
    given = {"hidden": hidden, "eta": eta, "lam": lam}
    lists = {name: listed(name, value) for name, value in given.items() if value is not None}
    base = make_settings(settings | {name: max(values) for name, values in lists.items()})
    if base.initial and len(lists.get("hidden", [])) > 1:
        raise ValueError("initial sets the number of hidden units, so hidden cannot be a list")
    if starts is None:  # every start from an initial network would be the same
        starts = (
            1 if base.initial else DEFAULT_LM_STARTS if base.optimizer == "lm" else DEFAULT_STARTS
        )
    starts, average = checked("starts", starts), checked("average", average)
    require_averageable(base, average)
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError("executor must be a concurrent.futures.Executor (Dask: get_executor())")

    training = as_samples(x, t)
    if validation is None:
        count = VALIDATION_SHARE * len(training.t)
        training, held_out = split_off(training, count, base.seed, "validation")
    else:
        held_out = as_validation(validation, training.x.shape[1])
    task = Task.prepare(training, held_out, base)
    grid = Grid.lay_out(task, base, lists, starts)
    if average > (count := starts * len(grid.etas) * len(grid.lams)):
        raise ValueError(f"average is {average}, but only {count} networks train; add starts")
    workers = Workers(task, base.thread_count, executor=executor)
    race = Race(workers, grid, bool(grid.estimated) if drop is None else drop, average, progress)

    def result(**sets: Samples) -> Search:
        began = [learner for learner in race.learners if learner.began]
        leader, *others = race.ranking(began)
        alike = (m for m in others if m.usable and m.settings.hidden == leader.settings.hidden)
        members = [m.run(task) for m in (leader, *itertools.islice(alike, average - 1))]
        best = averaged(members, **sets)
        return Search(members, best, training, held_out, task, began)

    try:
        race.run()
    except KeyboardInterrupt:
        raise Interrupted(result() if any(m.usable for m in race.learners) else None) from None
    found = result(train=training, validation=held_out)
    found.best.checked()
    if len(found.members) < average:
        warn(f"only {len(found.members)} networks did not diverge, so only those are averaged")
    return found


def listed(name: str, value: Any) -> Sequence[Any]:
    """One value or several, as checked values without repeats."""
    if isinstance(value, FirstGuesses):
        return value
    several = np.iterable(value) and not isinstance(value, str)
    values = list(dict.fromkeys(checked(name, one) for one in (value if several else [value])))
    if not values:
        raise ValueError(f"{name} is an empty list; give values, or leave it out")
    return values
