"""Training a run once more, to see its network on the way."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from fastbp.model.network import Network
from fastbp.training.data import PreparedData
from fastbp.training.learner import Learner
from fastbp.training.run import Run
from fastbp.training.sets import Sets
from fastbp.training.workers import Workers


def replay(
    run: Run, x: ArrayLike, t: ArrayLike, frames: int = 40, like: Network | None = None
) -> Iterator[tuple[int, Network]]:
    """(epoch, network) from the start to T, at growing gaps.

    x and t are the run's training set. The networks take their column names from `like`.
    """
    names = {name: getattr(like, name) for name in ("columns", "target", "targets") if like}
    settings = run.settings.but(patience=None)
    sets = Sets.check(x, t, None, run.checkpoint.sample_weight, settings.output, run.last)
    data = PreparedData.prepare(sets, settings)
    learner, workers = Learner(data, settings), Workers(data, settings.thread_count)
    epochs = np.unique(np.geomspace(1, run.best_epoch + 1, frames).round() - 1).astype(int)
    for epoch in epochs.tolist():
        workers.advance([learner], epoch, None)
        yield epoch, run.network_at(learner.position.theta, **names)
