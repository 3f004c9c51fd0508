"""A finished search, scored once on the generalization set."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.network import Network
from fastbp.model.scaling import Scaling
from fastbp.training.searching import Search
from fastbp.training.searching.failure_causes import count_causes
from fastbp.workflows.problems import Goal, Problem

SOLVED_BELOW = 1e-6  # the loss that counts as an exact solution


@dataclass
class Outcome:
    problem: Problem
    found: Search
    network: Network
    outputs: Floats  # on the generalization set
    measures: dict[str, Any]  # what is measured there besides the loss

    @classmethod
    def score(cls, problem: Problem, found: Search) -> "Outcome":
        network, (x, t) = found.best.network.but(), problem.test
        outputs, loss = network.forward(x), network.loss(x, t)
        errors = np.abs(outputs - t)
        if not np.isfinite(loss):
            raise ValueError("the generalization set holds values so large that the loss overflows")
        network.losses = network.losses | {"test": loss}
        measures: dict[str, Any] = {"test_rmse": loss**0.5, "largest_error": float(errors.max())}
        if problem.goal is Goal.EXACT_SOLUTION:
            measures |= {
                "solved": loss <= SOLVED_BELOW,
                "starts": count_causes(found, SOLVED_BELOW),
            }
        elif problem.goal is Goal.WHOLE_NUMBERS:
            measures |= {"exact_share": float(np.mean(errors < 0.5))}
        else:
            measures |= _baselines(problem)
        return cls(problem, found, network, outputs, measures)

    def summary(self) -> dict[str, Any]:
        best = self.found.best
        return {
            **{f"{name}_loss": loss for name, loss in self.network.losses.items()},
            **self.measures,
            "best_epoch": best.best_epoch,
            "status": best.status,
            "networks": len(self.found.runs),
            "settings": best.settings.plain() | {"average": len(self.found.members)},
        }


def _baselines(problem: Problem) -> dict[str, float]:
    """The generalization RMSE of the training mean, and of least squares on the same inputs."""
    scaling, both = Scaling.measure(*problem.training), (problem.training, problem.test)
    (x, t), (test_x, test_t) = ((scaling.inputs(x), scaling.targets(t)) for x, t in both)
    slopes = np.linalg.lstsq(x.T @ x, x.T @ t, rcond=1e-12)[0]
    errors, unit = {"mean_rmse": test_t, "linear_rmse": test_t - test_x @ slopes}, scaling.t_scale
    return {name: unit.item() * float(np.mean(e * e)) ** 0.5 for name, e in errors.items()}
