"""`train`: one network, from its start or from where an earlier run left it."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks
from fastbp.base.errors import Interrupted
from fastbp.base.samples import column_ranges
from fastbp.engines.protocol import Data
from fastbp.training.data import PreparedData
from fastbp.training.defaults import resolve
from fastbp.training.learner import Learner
from fastbp.training.preflight import check_job
from fastbp.training.run import Run
from fastbp.training.sets import Sets
from fastbp.training.settings import Settings
from fastbp.training.workers import Workers

Progress = Callable[[float], None] | None
CHANGEABLE = ("epochs", "stop_after", "engine", "threads")  # when a run is resumed


def train(
    x: ArrayLike,
    t: ArrayLike,
    validation: tuple[ArrayLike, ...] | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    resume: Run | None = None,
    progress: Progress = None,
    **settings: Any,
) -> Run:
    """Train one network on inputs x, D×I, and targets t: D or D×K numbers, or labels for softmax.

    `validation` is a pair (x, t). `progress` is called now and then with the share done.
    `resume` goes on with an earlier run, to the epoch `epochs`, as if it had never stopped.
    Raises ValueError on bad input, TrainingError if the network diverges, and on Ctrl-C a
    KeyboardInterrupt whose `result` is the run so far.
    """
    if resume is not None:
        checks.require(isinstance(resume, Run), "resume", resume, "a fastbp.Run")
        return _resume(resume, x, t, validation, sample_weight, settings, progress).checked()
    chosen = resolve(settings)
    sets = Sets.check(x, t, validation, sample_weight, chosen.output, chosen.initial)
    return train_each(sets, [chosen], progress)[0].checked()


def train_each(sets: Sets, candidates: list[Settings], progress: Progress = None) -> list[Run]:
    """Train networks that differ only in η, λ, start and stop. Ctrl-C keeps the first one's run."""
    data = PreparedData.prepare(sets, candidates[0])
    check_job(data, candidates[:1], len(candidates))
    complete = [one.but(eta=one.eta or one.method.safe_eta(data, one)) for one in candidates]
    return _finish(data, [Learner(data, settings) for settings in complete], progress)


def _finish(data: PreparedData, learners: list[Learner], progress: Progress) -> list[Run]:
    first = learners[0]
    try:
        Workers(data, first.settings.thread_count).advance(
            learners, first.settings.epochs, progress
        )
    except KeyboardInterrupt:
        raise Interrupted(Run.of(first, data) if first.usable else None) from None
    return [Run.of(learner, data) for learner in learners]


def _resume(
    run: Run, x: ArrayLike, t: ArrayLike, validation: Any, sample_weight: ArrayLike | None,
    given: dict[str, Any], progress: Progress,
) -> Run:  # fmt: skip
    """The run keeps its scaling. Its validation set and weights stand in for any left out."""
    settings, old_validation = _resumed_settings(run, given), run.checkpoint.validation
    if validation is not None and old_validation is None:
        raise ValueError("the run that is resumed had no validation set, so it cannot take one now")
    sets = run.sets_of(x, t, validation, sample_weight)
    # Naming the run's network as `initial` has the samples checked against its shape.
    data = PreparedData.prepare(sets, settings.but(initial=run.last), run.last.scaling)
    # Other samples than before widen the training ranges.
    ranges = column_ranges(np.concatenate([data.ranges.T, run.description["ranges"].T]))
    data = replace(data, validation=data.validation or old_validation, ranges=ranges)
    check_job(data, [settings], 1)

    learner = copy.copy(run.checkpoint.learner)
    learner.settings = settings
    if learner.status not in ("patience", "diverged") and settings.last_epoch > run.ended_at:
        learner.status, learner.record = None, learner.record_to_resume
        if data.validation and old_validation and not _is_same(data.validation, old_validation):
            # Losses on two different sets cannot be compared, so a later epoch must become T.
            outdone = learner.record.best._replace(score=math.inf)
            learner.record = learner.record._replace(best=outdone)
    return _finish(data, [learner], progress)[0]


def _is_same(one: Data, other: Data) -> bool:
    return np.array_equal(one.x, other.x) and np.array_equal(one.t, other.t)


def _resumed_settings(run: Run, given: dict[str, Any]) -> Settings:
    old = run.settings
    given = {name: value for name, value in given.items() if value is not None}
    shape = {} if given.keys() & {"hidden", "layers"} else {"layers": old.layers}
    kept = {
        name: value for name, value in vars(old).items() if name not in ("layers", "stop_after")
    }
    new = resolve(kept | shape | given)
    for name, value in vars(new).items():
        if name not in CHANGEABLE and value != old[name]:
            raise ValueError(
                f"a resumed run keeps its settings, but {name} was {old[name]!r} and is now "
                f"{value!r}; to start anew from its weights, use initial=run.last"
            )
    if new.schedule != "constant" and new.epochs != old.epochs:
        raise ValueError(
            f"the {old.schedule} schedule was laid out for {old.epochs:,} epochs; to train in "
            "parts, give each part the same epochs, and end the earlier ones with stop_after"
        )
    reached = run.checkpoint.learner.position.epoch
    if new.last_epoch != run.ended_at and new.last_epoch <= reached and run.status != "patience":
        raise ValueError(
            f"the run has already trained for {reached:,} epochs; epochs counts from its very "
            f"start, so it must be more than that, not {new.last_epoch:,}"
        )
    return new
