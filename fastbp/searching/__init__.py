"""Training many networks at once, and choosing among them on the validation set."""

import copy
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp import randomness
from fastbp.errors import Interrupted, warn
from fastbp.network import mean_network
from fastbp.samples import Samples, as_samples, as_validation
from fastbp.searching.grid import Grid
from fastbp.searching.race import Race
from fastbp.settings import checked, make_settings
from fastbp.training import Run
from fastbp.training.task import Task
from fastbp.training.workers import Workers

DEFAULT_STARTS, DEFAULT_LM_STARTS = 8, 2
VALIDATION_SHARE, FEWEST_ROWS_TO_SPLIT = 0.2, 10


@dataclass(eq=False, repr=False)
class Search:
    runs: list[Run]  # every network that was tried
    members: list[Run]  # the `average` best ones on validation, the best first
    best: Run  # the first member; with `average`, its `network` is the mean of all members
    training: Samples
    validation: Samples
    estimated: tuple[str, ...]  # which of "eta" and "lam" fastbp chose the values for

    def __repr__(self) -> str:
        return f"<Search of {len(self.runs):,} runs, best {self.best!r}>"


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
    lists = {name: _values(name, value) for name, value in given.items() if value is not None}
    base = make_settings(settings | {name: max(values) for name, values in lists.items()})
    if base.initial and len(lists.get("hidden", [])) > 1:
        raise ValueError("initial sets the number of hidden units, so hidden cannot be a list")
    if starts is None:  # every start from an initial network would be the same
        starts = (
            1 if base.initial else DEFAULT_LM_STARTS if base.optimizer == "lm" else DEFAULT_STARTS
        )
    starts, average = checked("starts", starts), checked("average", average)
    if average > 1 and base.output != "linear":
        raise ValueError("only networks with a linear output can be averaged into one")
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError("executor must be a concurrent.futures.Executor (Dask: get_executor())")

    training = as_samples(x, t)
    if validation is None:
        training, held_out = split_off_validation(training, base.seed)
    else:
        held_out = as_validation(validation, training.x.shape[1])
    task = Task.prepare(training, held_out, base)
    grid = Grid.lay_out(task, base, lists, starts)
    if average > (count := starts * len(grid.etas) * len(grid.lams)):
        raise ValueError(f"average is {average}, but only {count} networks train; add starts")
    workers = Workers(task, base.thread_count, executor=executor)
    race = Race(workers, grid, bool(grid.estimated) if drop is None else drop, average, progress)

    def result() -> Search:
        runs = {learner: learner.run(task) for learner in race.learners if learner.began}
        ranked = [runs[learner] for learner in race.ranking(runs)]
        members = [run for run in ranked if run.settings.hidden == ranked[0].settings.hidden]
        members = [run for run in members if run.status != "diverged"][:average] or ranked[:1]
        best = _averaged(members, training, held_out)
        return Search(list(runs.values()), members, best, training, held_out, grid.estimated)

    try:
        race.run()
    except KeyboardInterrupt:
        raise Interrupted(result() if any(m.usable for m in race.learners) else None) from None
    found = result()
    found.best.checked()
    if len(found.members) < average:
        warn(f"only {len(found.members)} networks did not diverge, so only those are averaged")
    return found


def split_off_validation(samples: Samples, seed: int) -> tuple[Samples, Samples]:
    D = len(samples.t)
    if D < FEWEST_ROWS_TO_SPLIT:
        warn(f"{D} rows are too few to split, so validation uses the training rows")
        return samples, samples
    return randomness.split(samples, VALIDATION_SHARE, seed)


def _values(name: str, value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str) and np.ndim(value) != 0
    values = list(dict.fromkeys(checked(name, one) for one in (value if several else [value])))
    if not values:
        raise ValueError(f"{name} is an empty list; give values, or leave it out")
    return values


def _averaged(members: list[Run], training: Samples, validation: Samples) -> Run:
    if len(members) == 1:
        return members[0]
    best = copy.copy(members[0])
    network = best.network = mean_network([run.network for run in members])
    network.losses = {"train": network.loss(*training), "validation": network.loss(*validation)}
    return best
