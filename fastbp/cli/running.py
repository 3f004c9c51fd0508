"""The course of every `run`: claim a folder, train, save, draw and tell.

Whatever goes wrong on the way, Ctrl-C included, what has been learned by then is saved.
"""

import argparse
import itertools
import json
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from fastbp.base.errors import Interrupted
from fastbp.base.files import write_bytes
from fastbp.cli import cluster, folder, interrupts
from fastbp.cli.console import note, progress_bar, say, shell_line
from fastbp.tables import write_csv
from fastbp.training.run import Diverged

# Users' own inputs often have these names. They then stay, and the results get a prefix.
OTHER_SETS = ("training.csv", "validation.csv")
# An earlier run's files of these names move aside, whichever kind of run wrote them.
RESULTS = (
    "model.json", "history.csv", "test.csv", *OTHER_SETS, "test-known.csv", "test-new.csv",
    "report.html", "training.gif",
    "loss.png", "fit.png", "network.png", "search.png", "columns.png", "effects.png",
    "losses.png", "fits.png", "gradients.png", "steps.png",
)  # fmt: skip

Trained = TypeVar("Trained")
Scored = TypeVar("Scored")


class Steps(Protocol[Trained, Scored]):
    """What differs from one kind of run to another, in the order in which it is called."""

    def train(self, executor: Executor | None, progress: Callable[[float], None]) -> Trained:
        """On Ctrl-C this raises Interrupted, whose result is what has been trained so far."""

    def save_model(self, trained: Trained, file: Path, interrupted: bool) -> None:
        """Save the model alone. This is called only if the run cannot go on."""

    def score(self, trained: Trained) -> Scored:
        """Measure the model on the generalization set."""

    def write(self, scored: Scored, place: Path) -> None:
        """Write model.json and the other results that need no drawing."""

    def draw(self, scored: Scored, place: Path, command: str) -> None:
        """Write the figures and report.html. `command` repeats the run."""

    def animate(self, scored: Scored, file: Path) -> None: ...

    def summary(self, scored: Scored) -> dict[str, Any]:
        """What --json prints."""

    def tell(self, scored: Scored, placed: dict[str, Path]) -> None:
        """Print the results. `placed` says where each file of `write` went."""

    def last_lines(self, scored: Scored) -> list[str]:
        """What to print after all else."""


def carry_out(steps: Steps[Trained, Scored], name: str, arguments: argparse.Namespace) -> None:
    with folder.claim(arguments.out, name) as out:
        sources = arguments.problem, arguments.validation, arguments.test
        for result in set(RESULTS) - set(OTHER_SETS):
            folder.refuse_to_overwrite(out / result, *sources)
        try:
            trained = _train(steps, arguments.scheduler)
        except Interrupted as interrupt:
            if interrupt.result:
                _save_model(steps, interrupt.result, out, interrupted=True)
            raise
        except Diverged as error:
            if error.result and not arguments.no_plots:
                _draw_divergence(error, out)
            raise
        stage = folder.Stage(out)  # nothing is placed yet
        try:
            scored = steps.score(trained)
            with folder.staged(out, RESULTS) as stage:
                steps.write(scored, stage.path)
        except (KeyboardInterrupt, ValueError, MemoryError):  # the model is finished all the same
            if not stage.placed:
                _save_model(steps, trained, out, interrupted=False)
            raise
        try:
            _draw(steps, scored, out, arguments)
        finally:  # neither a fault nor Ctrl-C in the drawing may cost the user the results
            if arguments.json:
                say(json.dumps(steps.summary(scored) | {"out": str(out)}))
            else:
                steps.tell(scored, stage.placed)
                model, test = (str(stage.placed[name]) for name in ("model.json", "test.csv"))
                say(f"Wrote {out}. To repeat the outputs:")
                say("  " + typed("predict", model, test))
                for line in steps.last_lines(scored):
                    say(line)


def write_history(
    place: Path, epochs: np.ndarray, train_loss: np.ndarray, validation_loss: np.ndarray
) -> None:
    """history.csv. Without a validation set, its last column stays empty."""
    columns = epochs.tolist(), train_loss.tolist(), validation_loss.tolist()
    header = ["epoch", "train_loss", "validation_loss"]
    write_csv(place / "history.csv", header, itertools.zip_longest(*columns))


def typed(*words: str) -> str:
    """One of our commands, as one would type it."""
    return shell_line(["python", "-m", "fastbp", *words])


def _train(steps: Steps[Trained, Any], scheduler: str | None) -> Trained:
    with ExitStack() as stack:
        executor = stack.enter_context(cluster.executor(scheduler)) if scheduler else None
        return steps.train(executor, stack.enter_context(progress_bar("training")))


def _save_model(steps: Steps[Trained, Any], trained: Trained, out: Path, interrupted: bool) -> None:
    """When a run is cut short only the model is saved, since the user is waiting."""
    with interrupts.postponed():
        with folder.staged(out, RESULTS) as stage:
            steps.save_model(trained, stage.path / "model.json", interrupted)
        note(f"the best model so far is in {stage.placed['model.json']}")


def _draw(
    steps: Steps[Any, Scored], scored: Scored, out: Path, arguments: argparse.Namespace
) -> None:
    if not arguments.no_plots:
        with folder.drawing(out) as stage:
            steps.draw(scored, stage.path, _command(arguments.argv))
    if arguments.animate:
        with folder.drawing(out) as stage:
            steps.animate(scored, stage.path / "training.gif")


def _draw_divergence(error: Diverged, out: Path) -> None:
    """There is no model, but the loss curves show what went wrong."""
    from fastbp.reporting import report

    with folder.staged(out, RESULTS) as stage:
        for name, picture in report.divergence_pictures(error.result).items():
            write_bytes(stage.path / name, picture.png())
    error.args = (f"{error}. See {' and '.join(map(str, stage.placed.values()))}",)


def _command(argv: list[str]) -> str:
    """The command as it was typed, less --out, so that it leaves these results where they are."""
    kept = [
        word
        for before, word in itertools.pairwise(["", *argv])
        if "--out" not in (before, word.partition("=")[0])
    ]
    return typed(*kept)
