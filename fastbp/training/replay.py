"""Training a run once more, to see its network on the way."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base.samples import as_samples
from fastbp.model.network import Network
from fastbp.training.learner import Learner
from fastbp.training.run import Run
from fastbp.training.task import Task
from fastbp.training.workers import Workers


def replay(
    run: Run, x: ArrayLike, t: ArrayLike, frames: int = 40, like: Network | None = None
) -> Iterator[tuple[int, Network]]:
    """(epoch, network) from the start to T, at growing gaps.

    x and t are the run's training set. The networks take their column names from `like`.
    """
    names = {"columns": like.columns, "target": like.target} if like else {}
    settings = run.settings.but(patience=None)
    task = Task.prepare(as_samples(x, t), None, settings)
    learner, workers = Learner(task, settings), Workers(task, settings.thread_count)
    for epoch in (
        np.unique(np.geomspace(1, run.best_epoch + 1, frames).round() - 1).astype(int).tolist()
    ):
        workers.advance([learner], epoch, None)
        theta = task.scaling.fold(learner.theta) if task.scaling else learner.theta
        yield epoch, Network.from_theta(theta, task.inputs, settings.output, **names)
