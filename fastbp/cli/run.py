"""`run`: train, print the results and write one folder."""

import argparse
import itertools
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fastbp import tables
from fastbp.base.errors import Interrupted
from fastbp.base.files import write_bytes, write_text
from fastbp.cli import cluster, folder, interrupts
from fastbp.cli.console import note, progress_bar, say, say_table, shell_line
from fastbp.cli.parsing import add_json_option
from fastbp.cli.problem_options import add_problem_options, chosen_problem
from fastbp.cli.setting_options import add_setting_options, given_settings
from fastbp.model.network import Network
from fastbp.reporting import telling
from fastbp.training.replay import replay
from fastbp.training.searching import Search
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal, Problem
from fastbp.workflows.solving import solve

RESULTS = (
    "model.json", "history.csv", "test.csv", "report.html",
    "loss.png", "fit.png", "network.png", "search.png", "training.gif",
)  # fmt: skip
MOST_PRINTED_WEIGHTS = 250  # of a table's model; the homework's are always printed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="xor|mul|TABLE", help="a TABLE of - is standard input")
    folder.add_out_option(parser)
    add_json_option(parser)
    drawing = parser.add_mutually_exclusive_group()
    drawing.add_argument(
        "--no-plots", action="store_true", help="skip the figures and the report (default: off)"
    )
    drawing.add_argument(
        "--animate", action="store_true", help="also write training.gif (default: off)"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="train on this Dask cluster (default: on this machine)",
    )
    add_setting_options(parser)
    add_problem_options(parser)


def main(arguments: argparse.Namespace) -> None:
    given, problem = given_settings(arguments), chosen_problem(arguments)
    with folder.claim(arguments.out, problem.name) as out:
        sources = arguments.problem, arguments.validation, arguments.test
        for name in RESULTS:
            folder.refuse_to_overwrite(out / name, *sources)
        try:
            found = _train(problem, given, arguments.scheduler)
        except Interrupted as interrupt:
            if interrupt.result:
                _save_model(interrupt.result.best.network.but(status="interrupted"), out)
            raise
        stage = folder.Stage(out)  # nothing is placed yet
        try:
            outcome = Outcome.score(problem, found)
            with folder.staged(out, RESULTS) as stage:
                _write_results(outcome, stage.path)
        except KeyboardInterrupt:  # training is over, so the model keeps its status
            if not stage.placed:
                _save_model(found.best.network, out)
            raise
        try:
            if not arguments.no_plots:
                _draw(outcome, out, arguments)
        finally:  # neither a fault nor Ctrl-C in the drawing may cost the user the results
            if arguments.json:
                say(json.dumps(outcome.summary() | {"out": str(out)}))
            else:
                _print(outcome, out, stage.placed)


def _train(problem: Problem, given: dict[str, Any], scheduler: str | None) -> Search:
    with ExitStack() as stack:
        if scheduler:
            given = given | {"executor": stack.enter_context(cluster.executor(scheduler))}
        progress = stack.enter_context(progress_bar("training"))
        return solve(problem, progress=progress, **given)


def _write_results(outcome: Outcome, place: Path) -> None:
    network, best = outcome.network, outcome.found.best
    network.save(place / "model.json")
    curves = (curve.tolist() for curve in (best.epochs, best.train_loss, best.validation_loss))
    header = ["epoch", "train_loss", "validation_loss"]
    tables.write_csv(place / "history.csv", header, zip(*curves, strict=True))
    results = *outcome.problem.test, outcome.outputs
    tables.write_results(place / "test.csv", network.columns, network.target, *results)


def _save_model(network: Network, out: Path) -> None:
    """After Ctrl-C only the model is saved, since the user is waiting."""
    with interrupts.postponed():
        with folder.staged(out, RESULTS) as stage:
            network.save(stage.path / "model.json")
        note(f"the best model so far is in {stage.placed['model.json']}")


def _draw(outcome: Outcome, out: Path, arguments: argparse.Namespace) -> None:
    with folder.drawing(out) as stage:
        from fastbp.reporting import figures, report

        pngs = {name: draw(outcome).png() for name, draw in report.FIGURES.items()}
        for name, png in pngs.items():
            write_bytes(stage.path / name, png)
        page = report.render(outcome, pngs, _command(arguments.argv))
        write_text(stage.path / "report.html", page)
    if arguments.animate:
        with folder.drawing(out) as stage:
            training = outcome.problem.training
            frames = replay(outcome.found.best, *training, like=outcome.network)
            figures.animate(frames, *training, stage.path / "training.gif")


def _command(argv: list[str]) -> str:
    """The command as it was typed, less --out, so that it leaves these results where they are."""
    kept = [
        word
        for before, word in itertools.pairwise(["", *argv])
        if "--out" not in (before, word.partition("=")[0])
    ]
    return _typed(*kept)


def _typed(*words: str) -> str:
    return shell_line(["python", "-m", "fastbp", *words])


def _print(outcome: Outcome, out: Path, placed: dict[str, Path]) -> None:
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
    say(f"Wrote {out}. To repeat the outputs:")
    say("  " + _typed("predict", str(placed["model.json"]), str(placed["test.csv"])))
