"""The checks of activations.py, losses.py and optimizers.py, entry by entry.

An entry that someone has added is not in the textbook, so only its slopes are judged.
"""

from collections.abc import Iterator

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import optimizers
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.job import Job, Slice
from fastbp.engines.losses import LOSSES, Loss
from fastbp.model.equation_check import textbook
from fastbp.model.equation_check.comparison import SLOPES, STEP, TEXTBOOK, Comparison, slopes

# Large and small, of either sign, and none a round number, where a kink is likely to lie.
POINTS = np.array([0.37, -0.71, 1.93, -2.41, 0.013, -0.027, 7.3, -6.1, 3.9, -1.3, 23.1, -21.7])
TARGETS = np.array([0.15, 0.6, 0.25])


def compare_activations() -> Iterator[Comparison]:
    for name, (value, slope, _) in ACTIVATIONS.items():
        for u in POINTS:
            if formula := textbook.ACTIVATIONS.get(name):
                yield Comparison("(14)", f"f({u})", TEXTBOOK, value(u), formula(u), name)
            rise = (value(u + STEP) - value(u - STEP)) / (2 * STEP)
            yield Comparison("(18)", f"f′({u})", SLOPES, slope(u, value(u)), rise, name)


def compare_losses() -> Iterator[Comparison]:
    for name, loss in LOSSES.items():
        for o in POINTS[:9].reshape(3, -1):
            yield from (found._replace(entry=name) for found in _compare_loss(name, loss, o))


def _compare_loss(name: str, loss: Loss, o: Floats) -> Iterator[Comparison]:
    K, t = len(o), TARGETS

    def output(o: Floats) -> Floats:
        loss.output(o, y := np.zeros(K), K)
        return y

    def error(o: Floats) -> float:
        loss.error(o, t, shares := np.zeros(K), K)
        return shares.sum()

    y = output(o)
    if name in textbook.OUTPUTS:
        usual_y = textbook.OUTPUTS[name](o)
        yield Comparison("(15)", "y", TEXTBOOK, y, usual_y)
        usual_error = textbook.ERRORS[name](usual_y, t).sum()
        yield Comparison("(16)", "the error", TEXTBOOK, error(o), usual_error)
    yield Comparison("(17)", "δ", SLOPES, [*map(loss.delta, o, y, t)], slopes(error, o))
    own_slopes = [[loss.slope(o, y, k, m) for k in range(K)] for m in range(K)]
    yield Comparison("(15)", "∂y/∂o", SLOPES, own_slopes, slopes(output, o))


def compare_optimizers(beta2: float = 0.9, decay: float = 0.1) -> Iterator[Comparison]:
    theta, gradients = POINTS, np.array([np.roll(POINTS, n) * 10.0**-n for n in range(-1, 3)])
    gradients[:, 0] *= 1e-8  # so small that Adam's ε shows
    nothing = np.zeros((0, 0))
    epochs = Slice(1, nothing, np.ones(1), nothing, np.zeros(1, bool), beta2, decay)  # type: ignore[arg-type]
    for name in ("gd", "momentum", "adam"):
        job = Job(epochs, nothing, np.zeros((optimizers.MOMENTS[name], len(theta))), np.zeros(2))
        usual = textbook.directions(name, theta, gradients, beta2, decay)
        for gradient, expected in zip(gradients, usual, strict=True):
            optimizers.apply_optimizer(job, theta, direction := gradient.copy())
            yield Comparison("(7)", "the direction", TEXTBOOK, direction, expected, name)
