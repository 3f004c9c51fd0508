"""A finished search, scored once on the generalization set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.vectorized import squared_errors
from fastbp.model.network import Network
from fastbp.model.scaling import Scaling
from fastbp.training.searching import Search
from fastbp.training.searching.fates import count_fates
from fastbp.workflows.problems import Problem


def named_network(problem: Problem, found: Search) -> Network:
    """The search's best network, with the problem's names for its columns."""
    return replace(
        found.best.network, columns=problem.columns, target=problem.target, table=problem.table
    )


@dataclass
class Outcome:
    problem: Problem
    found: Search
    network: Network
    outputs: Floats  # on the generalization set
    measures: dict[str, Any]  # what is measured there besides the loss

    @classmethod
    def score(cls, problem: Problem, found: Search) -> "Outcome":
        network, (x, t) = named_network(problem, found), problem.test
        outputs = network.outputs(x)
        loss, errors = squared_errors(outputs, t) / len(t), np.abs(outputs - t)
        if not np.isfinite(loss):
            raise ValueError("the generalization set holds values so large that the loss overflows")
        network.losses = network.losses | {"test": loss}
        measures: dict[str, Any] = {"test_rmse": loss**0.5, "largest_error": float(errors.max())}
        if below := problem.solved_below:
            measures |= {"solved": loss <= below, "starts": count_fates(found, below)}
        elif problem.whole_numbers:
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
    scaling = Scaling.measure(problem.training, "linear")
    (x, t), test = scaling.standardize(problem.training), scaling.standardize(problem.test)
    slopes = np.linalg.lstsq(x.T @ x, x.T @ t, rcond=1e-12)[0]
    errors = {"mean_rmse": test.t, "linear_rmse": test.t - test.x @ slopes}
    return {name: scaling.t_scale * float(np.mean(e * e)) ** 0.5 for name, e in errors.items()}
