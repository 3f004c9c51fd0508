"""`run`: train, print the results and write one folder."""

import argparse
import itertools
import json
import shlex
import warnings
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastbp import tables
from fastbp.base.errors import Interrupted, import_extra
from fastbp.base.files import write_bytes, write_text
from fastbp.cli import folder
from fastbp.cli.console import note, progress_bar, say, say_table
from fastbp.cli.parsing import add_json_option
from fastbp.cli.problem_options import add_problem_options, chosen_problem
from fastbp.cli.setting_options import add_setting_options, given_settings
from fastbp.reporting import telling
from fastbp.training.replay import replay
from fastbp.training.searching import Search, search
from fastbp.workflows.outcome import Outcome, named_network
from fastbp.workflows.problems import Problem

RESULTS = (
    "model.json", "history.csv", "test.csv", "report.html",
    "loss.png", "fit.png", "network.png", "search.png", "training.gif",
)  # fmt: skip
MOST_PRINTED_WEIGHTS = 250  # of a table's model; the homework's are always printed
SCHEDULER_SECONDS = 10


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
                _save_interrupted(problem, interrupt.result, out)
            raise
        saved = False
        try:
            outcome = Outcome.score(problem, found)
            _save(outcome, out)
            saved = True
            if not arguments.no_plots:
                _draw(outcome, out, arguments)
        except KeyboardInterrupt:
            _save_interrupted(problem, found, out, replacing=saved)
            raise
    if arguments.json:
        say(json.dumps(outcome.summary() | {"out": str(out)}))
    else:
        _print(outcome, out)


def _train(problem: Problem, given: dict[str, Any], scheduler: str | None) -> Search:
    with ExitStack() as stack:
        if scheduler:
            dask = import_extra("distributed", "dask")
            client = stack.enter_context(dask.Client(scheduler, timeout=SCHEDULER_SECONDS))
            given = given | {"executor": client.get_executor(pure=False)}
        progress = stack.enter_context(progress_bar("training"))
        settings = problem.settings(**given)
        return search(*problem.training, problem.validation, progress=progress, **settings)


def _save(outcome: Outcome, out: Path) -> None:
    network, best = outcome.network, outcome.found.best
    with folder.staged(out, RESULTS) as stage:
        network.save(stage / "model.json")
        curves = (curve.tolist() for curve in (best.epochs, best.train_loss, best.validation_loss))
        header = ["epoch", "train_loss", "validation_loss"]
        tables.write_csv(stage / "history.csv", header, zip(*curves, strict=True))
        results = *outcome.problem.test, outcome.outputs
        tables.write_results(stage / "test.csv", network.columns, network.target, *results)


def _save_interrupted(problem: Problem, found: Search, out: Path, replacing: bool = False) -> None:
    """Only the model, since the user is waiting."""
    with folder.staged(out, () if replacing else RESULTS) as stage:
        replace(named_network(problem, found), status="interrupted").save(stage / "model.json")
    note(f"the best model so far is in {out / 'model.json'}")


def _draw(outcome: Outcome, out: Path, arguments: argparse.Namespace) -> None:
    from fastbp.reporting import figures, report

    warnings.filterwarnings("ignore", "Glyph .* missing from")  # in a column's name
    pngs = {name: draw(outcome).png() for name, draw in report.FIGURES.items()}
    for name, png in pngs.items():
        write_bytes(out / name, png)
    write_text(out / "report.html", report.render(outcome, pngs, _command(arguments.argv)))
    if arguments.animate:
        training = outcome.problem.training
        frames = replay(outcome.found.best, *training, like=outcome.network)
        figures.animate(frames, *training, out / "training.gif")


def _command(argv: list[str]) -> str:
    """The command as it was typed, less --out, so that it leaves these results where they are."""
    kept = [
        word
        for before, word in itertools.pairwise(["", *argv])
        if "--out" not in (before, word.partition("=")[0])
    ]
    return _typed(*kept)


def _typed(*words: str) -> str:
    return shlex.join(["python", "-m", "fastbp", *words])


def _print(outcome: Outcome, out: Path) -> None:
    network = outcome.network
    say(telling.heading(outcome))
    say("\n".join(telling.choices(outcome) + telling.departures(outcome)))
    if outcome.problem.homework or len(network.theta) <= MOST_PRINTED_WEIGHTS:
        say("\nWeights")
        say_table(*telling.weight_table(outcome))
        say(f"  b3 = {network.b3!r}")
    else:
        say(f"Its {len(network.theta):,} weights are in model.json.")
    header, rows = telling.output_table(outcome)
    say(f"\nOutputs, {len(rows)} of {len(outcome.outputs):,}")
    say_table(header, rows)
    say()
    say_table(*telling.loss_table(outcome))
    say("\n" + "\n".join(telling.verdict(outcome)))
    say(f"Wrote {out}. To repeat the outputs:")
    say("  " + _typed("predict", str(out / "model.json"), str(out / "test.csv")))
