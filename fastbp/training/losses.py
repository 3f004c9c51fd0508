"""The recorded losses, for many sets of weights at once."""

import numpy as np

from fastbp import engines
from fastbp.base.blockwise import BLOCK_TERMS, FEWEST_BLOCK_ROWS, Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.protocol import Data, Engine
from fastbp.training.data import PreparedData
from fastbp.training.history import Point
from fastbp.training.settings import Settings


def mean_errors(
    engine: Engine, architecture: Architecture, thetas: Floats, data: Data, pool: Blockwise
) -> Floats:
    """For each θ and output. A block's size depends on the network's, not on how many there are."""

    def of_block(rows: slice) -> Floats:
        return engine.errors(architecture, thetas, data.take(rows))

    return pool.mean(of_block, len(data.x), max(FEWEST_BLOCK_ROWS, BLOCK_TERMS // thetas.shape[1]))


def measure_points(
    data: PreparedData,
    group: list[Settings],
    epochs: np.ndarray,
    snapshots: Floats,
    pool: Blockwise,
) -> Floats:
    """The fields of a Point for each of the snapshots, epochs × networks."""
    architecture, units = data.architecture(group[0]), data.loss_units
    S, count, P = snapshots.shape
    engine = engines.get(group[0].engine, architecture)
    thetas, lams = np.ascontiguousarray(snapshots).reshape(-1, P), [one.lam for one in group] * S
    errors = mean_errors(engine, architecture, thetas, data.training, pool)
    penalties = engine.penalties(
        architecture, thetas.astype(np.float64, copy=False), np.array(lams)
    )

    points = np.zeros((S * count, len(Point._fields)))
    epoch, train_loss, validation_loss, score = points.T
    epoch[:] = epochs.repeat(count)
    train_loss[:] = ((errors + penalties[:, None] / len(units)) * units).sum(axis=1)
    if data.validation:
        errors = mean_errors(engine, architecture, thetas, data.validation, pool)
        validation_loss[:] = (errors * units).sum(axis=1)
        score[:] = errors.sum(axis=1) * units.mean()
    return points.reshape(S, count, -1)
