"""Training: all that lies between checked data and a `Run`, except the equations themselves."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from fastbp.errors import Interrupted
from fastbp.samples import as_samples, as_validation
from fastbp.settings import make_settings
from fastbp.training.learner import Learner
from fastbp.training.run import Run
from fastbp.training.task import Task
from fastbp.training.workers import Workers

__all__ = ["Run", "train"]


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
    task = Task.prepare(training, held_out, chosen)
    task.require_room(chosen, networks=1)
    learner = Learner(task, chosen.but(eta=chosen.eta or task.safe_eta(chosen)))
    try:
        Workers(task, chosen.thread_count).advance([learner], chosen.last_epoch, progress)
    except KeyboardInterrupt:
        raise Interrupted(learner.run(task) if learner.usable else None) from None
    return learner.run(task).checked()
