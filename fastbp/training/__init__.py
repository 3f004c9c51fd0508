"""Training: all that lies between checked data and a `Run`, except the equations themselves."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from fastbp.base.errors import Interrupted
from fastbp.base.samples import Samples, as_samples, as_validation
from fastbp.training.learner import Learner
from fastbp.training.run import Run
from fastbp.training.settings import Settings, make_settings
from fastbp.training.task import Task
from fastbp.training.workers import Workers

__all__ = ["Run", "train", "train_each"]


def train(
    x: ArrayLike,
    t: ArrayLike,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Run:
    """Train one network on inputs x, D×I, and targets t, with the settings given.

    `validation` is a pair (x, t). `progress` is called now and then with the share done.
    Raises ValueError on bad input, TrainingError if the network diverges, and on Ctrl-C a
    KeyboardInterrupt whose `result` is the run so far.
    """
    chosen, training = make_settings(settings), as_samples(x, t)
    held_out = None if validation is None else as_validation(validation, training.x.shape[1])
    return train_each(training, held_out, [chosen], progress)[0].checked()


def train_each(
    training: Samples, validation: Samples | None, candidates: list[Settings],
    progress: Callable[[float], None] | None = None,
) -> list[Run]:  # fmt: skip
    """Train networks that differ only in η, λ, start and stop. Ctrl-C keeps the first one's run."""
    first = candidates[0]
    task = Task.prepare(training, validation, first)
    task.require_room(first, len(candidates))
    learners = [Learner(task, s.but(eta=s.eta or task.safe_eta(s))) for s in candidates]
    try:
        Workers(task, first.thread_count).advance(learners, first.epochs, progress)
    except KeyboardInterrupt:
        raise Interrupted(learners[0].run(task) if learners[0].usable else None) from None
    return [learner.run(task) for learner in learners]
