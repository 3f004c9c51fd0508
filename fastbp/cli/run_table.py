"""`run` on a table."""

import argparse
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastbp.base.files import write_bytes, write_text
from fastbp.base.phrases import counted, on_lines
from fastbp.cli import running, table_sets
from fastbp.cli.console import note, say, say_table
from fastbp.cli.setting_options import given_settings
from fastbp.reporting import predictions, table_telling
from fastbp.tables.writing import rows_text, write_blocks
from fastbp.training.replay import replay
from fastbp.workflows import fitting
from fastbp.workflows.fitting import Fit
from fastbp.workflows.fitting.assessment import Assessment
from fastbp.workflows.fitting.sets import TableSets


def main(arguments: argparse.Namespace) -> None:
    given = given_settings(arguments)
    sets = table_sets.read(arguments, given)
    if arguments.animate and not fitting.names_a_network(given):
        note("--animate follows one network, so that is trained in place of the default model")
        given["average"] = 1
    for text in sets.notes:
        note(text)
    running.carry_out(TableSteps(sets, given), sets.name, arguments)


@dataclass
class TableSteps:
    sets: TableSets
    given: dict[str, Any]  # the settings that the user chose

    def train(self, executor: Executor | None, progress: Callable[[float], None]) -> Fit:
        sets = self.sets
        fit = fitting.fit(
            sets.training, self.given, sets.validation, keep_search=True, executor=executor,
            progress=progress,
        )  # fmt: skip
        if fit.left_out:
            note(table_telling.left_out(fit))
        return fit

    def save_model(self, fit: Fit, file: Path, interrupted: bool) -> None:
        fit.saved.table = self.sets.memory
        if interrupted:
            fit.saved.status = "interrupted"
        fit.saved.save(file)

    def score(self, fit: Fit) -> Assessment:
        found = Assessment.of(fit, self.sets)
        if found.wild_rows.any():
            lines = on_lines(found.test.places[found.wild_rows])
            note(f"in the test rows, the target {lines} is far from all others; check it")
        if flagged := int(np.count_nonzero(found.flags)):
            rows = counted(flagged, "test row")
            note(f"the training data does not cover {rows}; see the column 'outside' in test.csv")
        return found

    def write(self, found: Assessment, place: Path) -> None:
        self.save_model(found.fit, place / "model.json", interrupted=False)
        running.write_history(place, *found.fit.curve[:3])
        test, keys, model = self.sets.test, self.sets.keys, found.model
        t = [predictions.labels(model, test.t[:, 0])] if model.classes else test.t.T
        text = rows_text(
            [*keys, *test.fields],
            np.column_stack([*keys.values(), test.x]),
            dict(zip(test.targets, t, strict=True)),
            predictions.result_columns(model, found.outputs, found.flags),
        )
        write_blocks(place / "test.csv", text)

    def draw(self, found: Assessment, place: Path, command: str) -> None:
        from fastbp.reporting import table_report
        from fastbp.reporting.figures import style

        pngs = style.pngs(table_report.pictures(found))
        for name, png in pngs.items():
            write_bytes(place / name, png)
        write_text(place / "report.html", table_report.render(found, self.sets, pngs, command))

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
            "rows": self.sets.row_count - len(fit.left_out),
            "inputs": names,
            "split": self.sets.method if found.is_held_out else None,
            **{f"{name}_loss": loss for name, loss in model.losses.items()},
            **found.measures,
            "importances": dict(zip(names, found.importances.tolist(), strict=True)),
            "wild_lines": sorted([*fit.left_out, *found.test.places[found.wild_rows].tolist()]),
            "best_epoch": max(round(fit.curve.best_epoch), fit.curve.best_epoch > 0),
            "status": model.status,
            "networks": fit.networks_trained,
            "kinds": [tried.plain() for tried in fit.tried],
            "settings": fit.settings.plain() | {"average": fit.averaged},
        }

    def tell(self, found: Assessment, placed: dict[str, Path]) -> None:
        say(table_telling.heading(found, self.sets))
        say("\n".join(table_telling.choices(found, self.sets)))
        for title, table, remark in table_telling.printed_tables(found):
            say("\n" + title)
            say_table(*table)
            if remark:
                say("  " + remark)
        say("\n" + "\n".join(table_telling.verdict(found)))
