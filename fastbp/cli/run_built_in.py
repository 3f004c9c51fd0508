"""`run` on a problem that is built in: one search, and all that a student must show of it."""

import argparse
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastbp import tables
from fastbp.base.files import write_bytes, write_text
from fastbp.cli import problem_options, running
from fastbp.cli.console import say, say_table
from fastbp.cli.setting_options import given_settings
from fastbp.reporting import telling
from fastbp.training.replay import replay
from fastbp.training.searching import Search
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal, Problem
from fastbp.workflows.solving import solve

MOST_PRINTED_WEIGHTS = 250  # of a table's model; the homework's are always printed


def main(arguments: argparse.Namespace) -> None:
    given, problem = given_settings(arguments), problem_options.built_in(arguments)
    running.carry_out(SearchSteps(problem, given), problem.name, arguments)


@dataclass
class SearchSteps:
    problem: Problem
    given: dict[str, Any]  # the settings that the user chose

    def train(self, executor: Executor | None, progress: Callable[[float], None]) -> Search:
        return solve(self.problem, executor, progress, **self.given)

    def save_model(self, found: Search, file: Path, interrupted: bool) -> None:
        network = found.best.network
        (network.but(status="interrupted") if interrupted else network).save(file)

    def score(self, found: Search) -> Outcome:
        return Outcome.score(self.problem, found)

    def write(self, outcome: Outcome, place: Path) -> None:
        network, best = outcome.network, outcome.found.best
        network.save(place / "model.json")
        curves = (curve.tolist() for curve in (best.epochs, best.train_loss, best.validation_loss))
        header = ["epoch", "train_loss", "validation_loss"]
        tables.write_csv(place / "history.csv", header, zip(*curves, strict=True))
        results = *outcome.problem.test, outcome.outputs
        tables.write_results(place / "test.csv", network.columns, network.target, *results)

    def draw(self, outcome: Outcome, place: Path, command: str) -> None:
        from fastbp.reporting import report

        pngs = {name: draw(outcome).png() for name, draw in report.FIGURES.items()}
        for name, png in pngs.items():
            write_bytes(place / name, png)
        write_text(place / "report.html", report.render(outcome, pngs, command))

    def animate(self, outcome: Outcome, file: Path) -> None:
        from fastbp.reporting import figures

        training = outcome.problem.training
        frames = replay(outcome.found.best, *training, like=outcome.network)
        figures.animate(frames, *training, file)

    def summary(self, outcome: Outcome) -> dict[str, Any]:
        return outcome.summary()

    def tell(self, outcome: Outcome, placed: dict[str, Path]) -> None:
        network = outcome.network
        say(telling.heading(outcome))
        say("\n".join(telling.choices(outcome) + telling.departures(outcome)))
        if outcome.problem.goal is not Goal.CLOSE_FIT or len(network.theta) <= MOST_PRINTED_WEIGHTS:
            say("\nWeights")
            say_table(*telling.weight_table(outcome))
            say(f"  b3 = {network.b3!r}")
        else:
            say(f"Its {len(network.theta):,} weights are in {placed['model.json'].name}.")
        header, rows = telling.output_table(outcome)
        say(f"\nOutputs, {len(rows)} of {len(outcome.outputs):,}")
        say_table(header, rows)
        say()
        say_table(*telling.loss_table(outcome))
        say("\n" + "\n".join(telling.verdict(outcome)))
