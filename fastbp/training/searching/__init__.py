"""Training many networks at once, and choosing among them on the validation set."""

import itertools
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from fastbp.base.errors import Interrupted, warn
from fastbp.base.samples import Samples
from fastbp.training.averaging import averaged, require_averageable
from fastbp.training.data import PreparedData
from fastbp.training.defaults import resolve_search
from fastbp.training.learner import Learner
from fastbp.training.run import Run
from fastbp.training.searching.grid import Grid
from fastbp.training.searching.race import Race, ranking
from fastbp.training.sets import Sets
from fastbp.training.settings import SearchOptions, Settings
from fastbp.training.workers import Workers


@dataclass(eq=False, repr=False)
class Search:
    members: list[Run]  # the `average` best ones on validation, the best first
    best: Run  # the first member; with `average`, its `network` is the mean of all members
    sets: Sets
    _data: PreparedData
    _learners: list[Learner]

    @property
    def training(self) -> Samples:
        return self.sets.training

    @property
    def validation(self) -> Samples:
        assert self.sets.validation
        return self.sets.validation

    @cached_property
    def runs(self) -> list[Run]:
        """Every network that was tried. Made on first use, so that Ctrl-C need not wait for it."""
        made = {run.checkpoint.learner: run for run in self.members}
        return [made.get(learner) or Run.of(learner, self._data) for learner in self._learners]

    def starts_like_best(self) -> list[Run]:
        """The runs that have the best one's layers, η and λ."""
        return [run for run in self.runs if run.settings.cell == self.best.settings.cell]

    def __repr__(self) -> str:
        return f"<Search of {len(self._learners):,} runs, best {self.best!r}>"


def search(
    x: ArrayLike,
    t: ArrayLike,
    validation: tuple[ArrayLike, ...] | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Search:
    """Train every combination of `hidden` or `layers`, `eta` and `lam`, from `starts` starts.

    Each of those may be a list. An η or λ that is left out is estimated; then, unless `drop` is
    False, networks that fall behind are dropped early. `average` makes the result the mean of that
    many best networks. Without a validation set, a fifth of the rows is split off. The other
    settings are those of `train`. On Ctrl-C the KeyboardInterrupt's `result` is the search so far.
    """
    base, options = resolve_search(settings)
    sets = Sets.check(x, t, validation, sample_weight, base.output, base.initial)
    return run_search(sets, base, options, executor, progress)


def run_search(
    sets: Sets, base: Settings, options: SearchOptions, executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
) -> Search:  # fmt: skip
    require_averageable(base, options.average)
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError("executor must be a concurrent.futures.Executor (Dask: get_executor())")
    sets = sets.with_validation(base.seed)
    data = PreparedData.prepare(sets, base)
    grid = Grid.lay_out(data, base, options)
    average = options.average_of(grid.networks_of_a_shape)
    drop = bool(grid.estimated) if options.drop is None else options.drop
    race = Race(Workers(data, base.thread_count, executor), grid, drop, average, progress)

    def result(measured_on: Sets | None) -> Search:
        began = [learner for learner in race.learners if learner.began]
        leader, *others = ranking(began)
        alike = (m for m in others if m.usable and m.settings.layers == leader.settings.layers)
        members = [Run.of(m, data) for m in (leader, *itertools.islice(alike, average - 1))]
        return Search(members, averaged(members, measured_on), sets, data, began)

    try:
        race.run()
    except KeyboardInterrupt:
        raise Interrupted(result(None) if any(m.usable for m in race.learners) else None) from None
    found = result(sets)
    found.best.checked(found)
    if len(found.members) < average:
        warn(f"only {len(found.members)} networks did not diverge, so only those are averaged")
    return found
