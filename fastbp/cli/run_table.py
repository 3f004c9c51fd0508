"""`run` on a table."""

import argparse
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastbp.base.files import write_bytes, write_text
from fastbp.base.phrases import counted
from fastbp.cli import running, table_sets
from fastbp.cli.console import note, say, say_table
from fastbp.cli.setting_options import given_settings
from fastbp.reporting import predictions, table_telling
from fastbp.tables.writing import rows_text, write_blocks
from fastbp.training.replay import replay
from fastbp.workflows import fitting
from fastbp.workflows.fitting import Fit, doubts
from fastbp.workflows.fitting.assessment import Assessment
from fastbp.workflows.fitting.sets import TableSets


def main(arguments: argparse.Namespace) -> None:
    given = given_settings(arguments)
    sets = table_sets.read(arguments, given)
    if arguments.animate and not fitting.names_a_network(given):
        note("--animate follows one network, so that is trained in place of the default model")
        given["average"] = 1
    steps = TableSteps(
        sets, given, doubts.far_off(sets.whole), doubts.giveaways(sets.sets.training)
    )
    if len(steps.far_off):
        sets.notes.append(table_telling.far_off(sets.whole, steps.far_off))
        note(sets.notes[-1])
    running.carry_out(steps, sets.name, arguments)


@dataclass
class TableSteps:
    sets: TableSets
    given: dict[str, Any]  # the settings that the user chose
    far_off: np.ndarray  # the lines of targets that lie far from all others
    giveaways: list[str]  # the columns that each explain the target alone

    def train(self, executor: Executor | None, progress: Callable[[float], None]) -> Fit:
        table, for_new = self.sets, None
        if table.for_new and table.individuals is not None:
            for_new = table.individuals, table.for_new.training
        return fitting.fit(
            table.sets.training, self.given, table.validation, for_new=for_new, keep_search=True,
            executor=executor, progress=progress,
        )  # fmt: skip

    def save_model(self, fit: Fit, file: Path, interrupted: bool) -> None:
        fit.saved.table = self.sets.memory
        if interrupted:
            fit.saved.status = "interrupted"
        fit.saved.save(file)

    def score(self, fit: Fit) -> Assessment:
        found = Assessment.of(fit, self.sets)
        flagged = int(np.count_nonzero(found.flags))
        if flagged and found.values != "new":  # new individuals are all flagged, as they should be
            rows = counted(flagged, "test row")
            note(f"the training data does not cover {rows}; see the column 'outside' in test.csv")
        return found

    def write(self, found: Assessment, place: Path) -> None:
        self.save_model(found.fit, place / "model.json", interrupted=False)
        running.write_history(place, *found.fit.curve[:3])
        self._write_rows(found, place / "test.csv")
        if found.other:
            self._write_rows(found.other, place / f"test-{found.other.values}.csv")

    def _write_rows(self, found: Assessment, file: Path) -> None:
        test = found.test
        t = [predictions.true_labels(test)] if test.classes else test.t.T
        targets = dict(zip(test.targets, t, strict=True))
        results = predictions.result_columns(found.model, found.outputs, found.flags)
        write_blocks(file, rows_text(*self.sets.as_read(test), targets, results))

    def draw(self, found: Assessment, place: Path, command: str) -> None:
        from fastbp.reporting import table_report
        from fastbp.reporting.figures import style

        pngs = style.pngs(table_report.pictures(found))
        for name, png in pngs.items():
            write_bytes(place / name, png)
        page = table_report.render(found, self.sets, self.giveaways, pngs, command)
        write_text(place / "report.html", page)

    def animate(self, found: Assessment, file: Path) -> None:
        from fastbp.reporting import figures

        search = found.fit.search
        assert search
        figures.animate(replay(search.best, *search.training), *search.training, file)

    def summary(self, found: Assessment) -> dict[str, Any]:
        fit, model = found.fit, found.model
        names = [column.name for column in model.columns]
        return {
            "task": "classes" if model.classes else "numbers",
            "rows": self.sets.row_count,
            "inputs": names,
            "split": found.sets.method if found.is_held_out else None,
            **{f"{name}_loss": loss for name, loss in model.losses.items()},
            **found.measures,
            "importances": dict(zip(names, found.importances.tolist(), strict=True)),
            "wild_lines": self.far_off.tolist(),
            "giveaways": self.giveaways,
            **({"group": names[c]} if (c := self.sets.individuals) is not None else {}),
            "best_epoch": max(round(fit.curve.best_epoch), fit.curve.best_epoch > 0),
            "status": model.status,
            "networks": fit.networks_trained,
            "kinds": [tried.plain() for tried in fit.tried],
            "settings": fit.settings.plain() | {"average": fit.averaged},
        }

    def tell(self, found: Assessment, placed: dict[str, Path]) -> None:
        say(table_telling.heading(found, self.sets))
        say("\n".join(table_telling.choices(found)))
        for title, table, remark in table_telling.printed_tables(found):
            say("\n" + title)
            say_table(*table)
            if remark:
                say("  " + remark)
        say("\n" + "\n".join(table_telling.verdict(found, self.giveaways)))

    def last_lines(self, found: Assessment) -> list[str]:
        return table_telling.both_errors(found)
