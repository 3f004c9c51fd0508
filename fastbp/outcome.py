"""A finished search, scored once on the generalization set and put into words.

The terminal, the JSON and the report all tell it from here, so they cannot disagree.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbp.columns import input_names
from fastbp.engines.vectorized import add_squared_errors
from fastbp.network import Network
from fastbp.problems import Problem
from fastbp.samples import Floats
from fastbp.scaling import Scaling
from fastbp.searching import Search
from fastbp.searching.fates import CAUSES, SOLVED, count_fates, fate

Table = tuple[list[str], list[list[str]]]  # a header and its rows
EXAMPLES = 12


def named_network(problem: Problem, found: Search) -> Network:
    """The search's best network, with the problem's names for its columns."""
    return replace(found.best.network, columns=problem.columns, target=problem.target)


@dataclass
class Outcome:
    problem: Problem
    found: Search
    network: Network
    outputs: Floats  # on the generalization set

    @classmethod
    def score(cls, problem: Problem, found: Search) -> "Outcome":
        network, (x, t) = named_network(problem, found), problem.test
        outputs = network.predict(x)
        test_loss = add_squared_errors(0.0, outputs, t) / len(t)
        network.losses = network.losses | {"test": test_loss}
        return cls(problem, found, network, outputs)

    @cached_property
    def fates(self) -> dict[str, int]:
        below = self.problem.solved_below
        return count_fates(self.found, below) if below else {}

    @cached_property
    def measures(self) -> dict[str, Any]:
        """What is measured on the generalization set, besides the loss."""
        loss, errors = self.network.losses["test"], np.abs(self.outputs - self.problem.test.t)
        measures = {"test_rmse": loss**0.5, "largest_error": float(errors.max())}
        if below := self.problem.solved_below:
            return measures | {"solved": loss <= below, "starts": self.fates}
        if self.problem.whole_numbers:
            return measures | {"exact_share": float(np.mean(errors < 0.5))}
        return measures | _baselines(self.problem)

    def summary(self) -> dict[str, Any]:
        losses = {f"{name}_loss": loss for name, loss in self.network.losses.items()}
        best = self.found.best
        return losses | self.measures | {
            "best_epoch": best.best_epoch,
            "status": best.status,
            "networks": len(self.found.runs),
            "settings": best.settings.plain() | {"average": len(self.found.members)},
        }  # fmt: skip

    def heading(self) -> str:
        problem, network = self.problem, self.network
        D, V, G = (
            len(samples.t) for samples in (problem.training, problem.validation, problem.test)
        )
        return (
            f"{problem.name}: a {network.inputs}-{network.hidden}-1 network with a "
            f"{network.output} output; D = {D:,}, V = {V:,}, G = {G:,}"
        )

    def choices(self) -> list[str]:
        """The chosen values, and how they were chosen."""
        found, best = self.found, self.found.best
        chosen = [f"T = {best.best_epoch:,} of {best.settings.last_epoch:,} epochs"]
        tried = []
        for name, symbol in (("lam", "λ"), ("eta", "η"), ("hidden", "N")):
            values = sorted({run.settings[name] for run in found.runs} - {None})
            if len(values) > 1:
                tried.insert(0, f"{symbol} in {{{', '.join(f'{value:g}' for value in values)}}}")
            if values and (name != "hidden" or len(values) > 1):
                chosen.insert(
                    0, f"{symbol} = {best.settings[name]:g}" + " (given)" * (len(values) == 1)
                )
        tried.append(f"{len(found.starts_like_best())} start(s) each")
        ended = [run.status for run in found.runs]
        tried += [
            f"{ended.count(end)} {end} early" for end in ("dropped", "diverged") if end in ended
        ]
        lines = [
            f"Chosen on the validation set: {', '.join(chosen)}.",
            f"Trained {len(found.runs):,} network(s) with {best.settings.optimizer}, batch size "
            f"{best.settings.batch_size}: {'; '.join(tried)}.",
        ]
        if len(found.members) > 1:
            lines.append(
                f"The model is the mean of {len(found.members)} of them; "
                "η, λ, T and the loss graph are those of the best one."
            )
        return lines

    def departures(self) -> list[str]:
        """Where the run leaves the homework, each with the option that turns it off."""
        settings, starts = self.found.best.settings, len(self.found.starts_like_best())
        departures = {
            "a linear output (--output relu)": settings.output == "linear",
            "scaling (--no-scale)": settings.scale,
            "shuffling (--no-shuffle)": settings.shuffle and settings.batch_size != "full",
            "many starts (--starts 1)": starts > 1,
            f"{settings.optimizer} (--optimizer gd)": settings.optimizer != "gd",
            "a falling η (--schedule constant)": settings.schedule != "constant",
            "averaging (--average 1)": len(self.found.members) > 1,
        }
        taken = ", ".join(text for text, applies in departures.items() if applies)
        return [f"Departs from the homework by {taken}."] if taken and self.problem.homework else []

    def loss_table(self) -> Table:
        names = {
            "train": "training (3)",
            "validation": "validation (5)",
            "test": "generalization (6)",
        }
        rows = [
            [names[name], repr(loss), f"{loss**0.5:.4g}"]
            for name, loss in self.network.losses.items()
        ]
        return ["", "loss", "its root"], rows

    def verdict(self) -> list[str]:
        """How good the result is."""
        measures = self.measures
        if below := self.problem.solved_below:
            others = ", ".join(f"{name}: {n}" for name, n in self.fates.items() if name != SOLVED)
            if measures["solved"]:
                count = f"{self.fates[SOLVED]} of {sum(self.fates.values())} starts"
                return [
                    f"Solved by {count} at the chosen η and λ" + f" ({others})" * bool(others) + "."
                ]
            cause = CAUSES.get(
                fate(self.found.best, self.problem.training.x, below), "of averaging"
            )
            return [
                f"No solution: the best start stalled, because {cause}. Try more --starts or --epochs."
            ]
        text = f"Generalization RMSE {measures['test_rmse']:.4g}, largest error {measures['largest_error']:.4g}"
        if self.problem.whole_numbers:
            return [
                f"{text}; {measures['exact_share']:.1%} of the outputs are right after rounding."
            ]
        return [
            f"{text}.",
            f"For comparison, the RMSE of the training mean is {measures['mean_rmse']:.4g}, "
            f"and that of a linear fit {measures['linear_rmse']:.4g}.",
        ]

    def weight_table(self) -> Table:
        """w1, b2 and w2 with every digit, a row for each hidden unit."""
        network = self.network
        header = [
            "j",
            *(f"w1[j, {name}]" for name in input_names(network.columns)),
            "b2[j]",
            "w2[j]",
        ]
        rows = np.column_stack([network.w1, network.b2, network.w2]).tolist()
        return header, [[str(j), *map(repr, row)] for j, row in enumerate(rows, 1)]

    def output_table(self) -> Table:
        """Some of the generalization set: for products, with factors of 0, 1 and below 0."""
        x, t = self.problem.test
        rows = np.arange(min(len(t), EXAMPLES))
        if self.problem.whole_numbers:
            kinds = [
                (x == 0).any(axis=1),
                (x == 1).any(axis=1),
                (x < 0).all(axis=1),
                t < 0,
                (x > 1).all(axis=1),
            ]
            rows = np.array(
                list(dict.fromkeys(d for kind in kinds for d in np.flatnonzero(kind)[:2]))
            )
        header = [*input_names(self.network.columns), self.network.target, "output"]
        values = np.column_stack([x[rows], t[rows], self.outputs[rows]]) + 0.0
        return header, [[f"{value:.10g}" for value in row] for row in values]


def _baselines(problem: Problem) -> dict[str, float]:
    """The generalization RMSE of the training mean, and of least squares on the same inputs."""
    scaling = Scaling.measure(problem.training, "linear")
    (x, t), test = scaling.standardize(problem.training), scaling.standardize(problem.test)
    slopes = np.linalg.lstsq(x.T @ x, x.T @ t, rcond=1e-12)[0]
    errors = {"mean_rmse": test.t, "linear_rmse": test.t - test.x @ slopes}
    return {
        name: scaling.t_scale * float(np.mean(np.square(e))) ** 0.5 for name, e in errors.items()
    }
