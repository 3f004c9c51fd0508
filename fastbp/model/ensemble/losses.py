"""A table's loss: the mean squared error, added over the targets; or for classes the log loss."""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import elementary
from fastbp.engines.vectorized import ordered_sum
from fastbp.model.ensemble.table_model import TableModel

LEAST_PROBABILITY = 1e-15  # also that of a class which the model has never seen


def row_losses(outputs: Floats, t: Floats, are_classes: bool) -> Floats:
    if are_classes:
        codes = t[:, 0].astype(int)
        own = np.where(codes >= 0, outputs[np.arange(len(t)), codes], 0.0)
        return -elementary.log(np.maximum(own, LEAST_PROBABILITY)) + 0.0
    with np.errstate(over="ignore"):
        return np.square(outputs - t).sum(axis=1)


def mean(losses: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(ordered_sum(losses)) / len(losses)


def model_loss(model: TableModel, x: Floats, t: Floats, outputs: Floats) -> float:
    """One network of probabilities is asked itself, which gives its training's very bits."""
    part = model.parts[0]
    network = part.members[0]
    if model.network_count > 1 or network.architecture.loss.squared or (t < 0).any():
        return mean(row_losses(outputs, t, bool(model.classes)))
    wanted = (t == np.arange(model.outputs)).astype(float) if network.output == "softmax" else t
    return network.loss(part.encoding.apply(x), wanted)
