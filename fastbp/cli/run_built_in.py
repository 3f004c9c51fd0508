"""`run` on a problem that is built in: its searches, and all that a student must show of them."""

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
from fastbp.reporting import departures, telling
from fastbp.reporting.verdict import verdict
from fastbp.reporting.wording import as_options
from fastbp.tables.columns import input_names
from fastbp.training.replay import replay
from fastbp.training.run import Diverged
from fastbp.workflows.comparing import Comparison, compare
from fastbp.workflows.diagnosing import with_tried_eta
from fastbp.workflows.outcome import Outcome, outputs_of
from fastbp.workflows.problems import Problem

MOST_PRINTED_WEIGHTS = 120  # but those of a network of the homework's shape are always printed


def main(arguments: argparse.Namespace) -> None:
    given, problem = given_settings(arguments), problem_options.built_in(arguments)
    data = as_options(problem_options.data_options(arguments))
    steps = SearchSteps(problem, given, [arguments.problem, *data], arguments.initial)
    running.carry_out(steps, problem.name, arguments)


@dataclass
class SearchSteps:
    problem: Problem
    given: dict[str, Any]  # the settings that the user chose
    problem_words: list[str]  # what names the problem and its data
    initial_file: str | None

    def train(self, executor: Executor | None, progress: Callable[[float], None]) -> Comparison:
        try:
            return compare(self.problem, executor, progress, **self.given)
        except Diverged as error:
            raise with_tried_eta(error, self.problem, self.given) from None

    def save_model(self, comparison: Comparison, file: Path, interrupted: bool) -> None:
        network = comparison.found.best.network
        (network.but(status="interrupted") if interrupted else network).save(file)

    def score(self, comparison: Comparison) -> Outcome:
        return Outcome.score(self.problem, self.given, comparison)

    def write(self, outcome: Outcome, place: Path) -> None:
        network, best = outcome.network, outcome.found.best
        network.save(place / "model.json")
        running.write_history(place, best.epochs, best.train_loss, best.validation_loss)
        for name, (x, t) in self.problem.sets.items():
            y = outcome.outputs if name == "test" else outputs_of(network, x)
            tables.write_results(place / f"{name}.csv", network.columns, network.target, x, t, y)

    def draw(self, outcome: Outcome, place: Path, command: str) -> None:
        from fastbp.reporting import report
        from fastbp.reporting.figures import style

        pngs = style.pngs(report.pictures(outcome))
        for name, png in pngs.items():
            write_bytes(place / name, png)
        commands = {"run": command, "winner": self._winner_command(outcome)}
        write_text(place / "report.html", report.render(outcome, pngs, commands))

    def animate(self, outcome: Outcome, file: Path) -> None:
        from fastbp.reporting import figures

        training = self.problem.training
        figures.animate(replay(outcome.found.best, *training), *training, file)

    def summary(self, outcome: Outcome) -> dict[str, Any]:
        diagnosis = {"diagnosis": " ".join(verdict(outcome))} if outcome.failed else {}
        return outcome.summary() | diagnosis | {"winner_command": self._winner_command(outcome)}

    def last_lines(self, outcome: Outcome) -> list[str]:
        return []

    def tell(self, outcome: Outcome, placed: dict[str, Path]) -> None:
        network = outcome.network
        say(telling.heading(outcome))
        say("\n".join(telling.choices(outcome) + departures.in_brief(outcome)))
        if network.architecture.is_homework or len(network.theta) <= MOST_PRINTED_WEIGHTS:
            inputs = input_names(network.columns)
            for part in telling.weight_tables(network.architecture, network.theta, inputs):
                say("\n" + part.title)
                say_table(*part.table)
                if part.remark:
                    say("  " + part.remark)
        else:
            say(f"Its {len(network.theta):,} weights are in {placed['model.json'].name}.")
        header, rows = telling.output_table(outcome)
        say(f"\nOutputs, {len(rows)} of {len(outcome.outputs):,}")
        say_table(header, rows)
        if outcome.comparison.varied:
            say()
            say_table(*telling.contender_table(outcome.comparison))
        say()
        say_table(*telling.loss_table(outcome))
        say("\n" + "\n".join(verdict(outcome)))
        say("To train the best network alone, to the same bits:")
        say("  " + self._winner_command(outcome))

    def _winner_command(self, outcome: Outcome) -> str:
        settings = outcome.winner_settings()
        if "initial" in settings:
            settings["initial"] = self.initial_file
        return running.typed("run", *self.problem_words, *as_options(settings))
