"""Finished training, scored once on the generalization set."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.network import Network
from fastbp.model.scaling import Scaling
from fastbp.tables.columns import input_names
from fastbp.training.defaults import resolve_search
from fastbp.training.searching import Search
from fastbp.training.searching.failure_causes import count_causes
from fastbp.workflows.comparing import Comparison
from fastbp.workflows.diagnosing import Changes, Experiments, has_failed, solved_below
from fastbp.workflows.problems import Goal, Problem


@dataclass
class Outcome:
    problem: Problem
    given: dict[str, Any]  # the settings that the user chose
    comparison: Comparison
    network: Network
    outputs: Floats  # on the generalization set
    measures: dict[str, Any]  # what is measured there besides the loss
    failed: bool
    remedy: Changes  # for a failed run, the changes that were seen to succeed

    @classmethod
    def score(cls, problem: Problem, given: dict[str, Any], comparison: Comparison) -> "Outcome":
        found, (x, t) = comparison.found, problem.test
        failed, network = has_failed(problem, found.best), found.best.network.but()
        # With edited equations, no setting need be at fault.
        remedy = Experiments(problem, given, found).remedy() if failed and not network.edits else {}
        outputs, loss = outputs_of(network, x), network.loss(x, t)
        if not np.isfinite(loss):
            raise ValueError("the generalization set holds values so large that the loss overflows")
        network.losses = network.losses | {"test": loss}
        measures = _measures(problem, found, network, outputs)
        return cls(problem, given, comparison, network, outputs, measures, failed, remedy)

    @property
    def found(self) -> Search:
        return self.comparison.found

    def winner_settings(self) -> dict[str, Any]:
        """What to give, on this problem, to train the best network alone and to the same bits."""
        settings = self.found.best.settings
        known = dict(settings) | vars(settings) | {"starts": 1, "average": 1}
        names = [name for name in self.given if name != "drop"]
        if "hidden" in names and not settings.hidden:
            names[names.index("hidden")] = "layers"
        names += ["eta", "lam", "start", "starts", "stop_after"]
        chosen = {name: known[name] for name in names if known[name] is not None}
        # A default may depend on the other settings, and so differ now that some are fixed.
        while True:
            base, options = resolve_search(chosen, self.problem.preset)
            now = vars(base) | {"average": options.average}
            other = {n: known[n] for n in now if n not in (*chosen, "eta") and now[n] != known[n]}
            if not other:
                return chosen
            chosen |= other

    def summary(self) -> dict[str, Any]:
        best, problem = self.found.best, self.problem
        sets = {id(samples): samples for samples in problem.sets.values()}  # XOR has only one
        return {
            "task": "numbers" if "test_accuracy" not in self.measures else "classes",
            "rows": sum(len(samples.t) for samples in sets.values()),
            "inputs": input_names(problem.columns),
            **{f"{name}_loss": loss for name, loss in self.network.losses.items()},
            **self.measures,
            **({"advice": self.remedy} if self.failed else {}),
            "best_epoch": best.best_epoch,
            "status": best.status,
            "networks": sum(len(search.runs) for search in self.comparison.searches),
            "settings": best.settings.plain() | {"average": len(self.found.members)},
        }


def outputs_of(network: Network, x: Floats) -> Floats:
    """One value for each sample: y or, for a softmax output, the likeliest label."""
    y = network.forward(x)
    return network.labels_of(y) if network.classes else y


def _measures(problem: Problem, found: Search, network: Network, outputs: Floats) -> dict[str, Any]:
    t, loss = problem.test.t, network.losses["test"]
    measures: dict[str, Any] = {}
    hits = (outputs if network.classes else outputs > 0.5) == t
    if network.architecture.loss.squared:
        measures |= {"test_rmse": loss**0.5, "largest_error": float(np.abs(outputs - t).max())}
    if problem.goal is Goal.RIGHT_CLASSES or not network.architecture.loss.squared:
        measures["test_accuracy"] = float(hits.mean())
    if problem.goal is not Goal.EXACT_SOLUTION:  # there, the generalization set is all there is
        from fastbp.workflows.fitting import intervals

        unrelated = np.arange(len(t))
        if "test_rmse" in measures:
            ends = intervals.of_mean_loss((outputs - t) ** 2, unrelated)
            measures["test_rmse_interval"] = [end**0.5 for end in ends]
        if "test_accuracy" in measures:
            measures["test_accuracy_interval"] = list(intervals.of_share(hits, unrelated))
    if problem.goal is Goal.EXACT_SOLUTION:
        limit = solved_below(found.best)
        measures |= {"solved": loss <= limit, "starts": count_causes(found, limit)}
    elif problem.goal is Goal.WHOLE_NUMBERS:
        measures["exact_share"] = float(np.mean(np.abs(outputs - t) < 0.5))
    elif problem.goal is Goal.CLOSE_FIT:
        measures |= _baselines(problem)
    return measures


def _baselines(problem: Problem) -> dict[str, float]:
    """The generalization RMSE of the training mean, and of least squares on the same inputs."""
    scaling, both = Scaling.measure(*problem.training), (problem.training, problem.test)
    (x, t), (test_x, test_t) = ((scaling.inputs(x), scaling.targets(t)) for x, t in both)
    slopes = np.linalg.lstsq(x.T @ x, x.T @ t, rcond=1e-12)[0]
    errors, unit = {"mean_rmse": test_t, "linear_rmse": test_t - test_x @ slopes}, scaling.t_scale
    return {name: unit.item() * float(np.mean(e * e)) ** 0.5 for name, e in errors.items()}
