"""Loss (3) of a finished network taken apart, so that a reader can work it out again."""

from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.reporting.telling import Table
from fastbp.tables.columns import input_names
from fastbp.workflows.outcome import Outcome


class Parts(NamedTuple):
    terms: Table
    scaling: Table | None
    theta: Floats  # in the units of training, on which the penalty acts


def parts(outcome: Outcome) -> Parts | None:
    """None for a mean of networks, which has no loss (3), and for edited equations."""
    best, network, scaling = outcome.found.best, outcome.network, outcome.network.scaling
    if len(outcome.found.members) > 1 or network.edits:
        return None
    theta = best.checkpoint.learner.record.best_theta.astype(np.float64)
    error, squares = network.loss(*outcome.problem.training), float(np.square(theta).sum())
    terms = {"mean error on training.csv": error, "λ": best.settings.lam, "|θ|²": squares}
    factor, rows = 1.0, []
    if scaling:
        factor = terms["the target's scale, squared"] = float(scaling.t_scale[0] ** 2)
        names = [*input_names(network.columns), network.target]
        shifts = [*scaling.x_shift.tolist(), scaling.t_shift[0].item()]
        scales = [*scaling.x_scale.tolist(), scaling.t_scale[0].item()]
        rows = [[n, repr(a), repr(b)] for n, a, b in zip(names, shifts, scales, strict=True)]
    total = "mean error + λ · |θ|²" + " · scale²" * bool(scaling)
    terms[total] = error + best.settings.lam * squares * factor
    table = ["", "value"], [[name, repr(value)] for name, value in terms.items()]
    return Parts(table, (["", "shift", "scale"], rows) if scaling else None, theta)
