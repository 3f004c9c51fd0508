"""`predict`: the forward pass of a saved model, on a table or on typed values."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastbp import tables
from fastbp.base.phrases import counted, listed_in_quotes
from fastbp.base.samples import Floats
from fastbp.cli.console import note, say
from fastbp.cli.earlier_output import mark_as_own, require_replaceable
from fastbp.cli.parsing import add_json_option
from fastbp.cli.table_options import add_reading_options, reading_options
from fastbp.model.ensemble import outside
from fastbp.model.ensemble.losses import model_loss
from fastbp.model.ensemble.plain import as_table_model
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.loading import load
from fastbp.model.network import Network
from fastbp.reporting import predictions
from fastbp.tables import dataset
from fastbp.tables.dataset import Dataset, any_of
from fastbp.tables.writing import Results, table_text, write_blocks


class Cases(NamedTuple):
    """What there is to predict."""

    data: Dataset
    x: Floats  # in the model's categories
    answered: np.ndarray  # whether each row has all that the model needs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.json")
    parser.add_argument(
        "table", metavar="TABLE", nargs="?", help="the inputs' table; - reads standard input"
    )
    parser.add_argument(
        "--at",
        action="append",
        metavar="A,B,...",
        help="one sample's inputs, in the model's order; may be repeated (default: read TABLE)",
    )
    parser.add_argument(
        "--out", metavar="FILE", help="write the rows to this CSV file (default: print them)"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let --out replace any file (default: only an earlier output, unchanged since)",
    )
    parser.add_argument(
        "--std",
        action="store_true",
        help="also give the deviation of a new observation from each output (default: off)",
    )
    add_json_option(parser)
    add_reading_options(parser)


def main(arguments: argparse.Namespace) -> None:
    if (arguments.table is None) == (arguments.at is None):
        raise ValueError("give either a TABLE or values with --at (see fastbp predict --help)")
    if arguments.out:
        sources = [arguments.model, *([arguments.table] if arguments.table else [])]
        require_replaceable(arguments.out, sources, arguments.overwrite)
    saved = load(arguments.model)
    model = as_table_model(saved) if isinstance(saved, Network) else saved
    fills_gaps = not isinstance(saved, Network) or saved.fills_gaps
    cases = _cases(model, arguments, fills_gaps)
    y = _answers(model.forward, cases)
    deviations = _answers(model.deviations, cases) if arguments.std else None
    results = predictions.result_columns(model, y, _flags(model, cases), deviations)
    scores = _scores(model, cases, y)

    if arguments.out:
        write_blocks(arguments.out, table_text(cases.data, results))
        mark_as_own(arguments.out)
        note(f"wrote {counted(len(y), 'row')} to {arguments.out}")
    if arguments.json:
        say(json.dumps(_as_json(model, y, deviations, results) | scores))
        return
    if not arguments.out and arguments.at:
        shown = [values.tolist() for name, values in results.items() if name.startswith("output")]
        for row in zip(*shown, strict=True):
            say(",".join(map(str, row)))
    elif not arguments.out:
        sys.stdout.writelines(table_text(cases.data, results))
    if scores:  # as a note, it keeps out of the printed CSV
        (say if arguments.out else note)(_in_words(scores, model))


def _cases(model: TableModel, arguments: argparse.Namespace, fills_gaps: bool) -> Cases:
    if arguments.at:
        data = dataset.typed_in(arguments.at, model.columns, model.table)
        data.targets = model.targets  # so that no column of results takes their names
        if not fills_gaps:
            data.require_complete(model.columns)
    else:
        table = tables.read_table(
            arguments.table,
            expected=[*(column.name for column in model.columns), *model.targets],
            like=model.table,
            every_row=True,
            **reading_options(arguments),
        )
        data = dataset.matching(table, model.columns, model.targets, model.classes)
    for text in data.notes:
        note(text)
    gaps = {} if fills_gaps else data.gaps(model.columns)
    answered = ~any_of(gaps, len(data.x))
    if gaps:
        note(f"no output for {counted((~answered).sum(), 'row')}: {data.describe(gaps)}")
    if data.unseen:
        note(
            f"the model lacks the class {listed_in_quotes(data.unseen)}, whose rows count as wrong"
        )
    return Cases(data, data.x_for(model.columns), answered)


def _answers(function: Callable[[Floats], Floats], cases: Cases) -> Floats:
    """NaN for the rows that get no answer."""
    with np.errstate(all="ignore"):
        found = function(cases.x if cases.answered.all() else cases.x[cases.answered])
    y = np.full((len(cases.x), found.shape[1]), np.nan)
    y[cases.answered] = found
    if (overflowed := cases.answered & ~np.isfinite(y).all(axis=1)).any():
        raise ValueError(f"the inputs of row {overflowed.argmax() + 1} make the output overflow")
    return y


def _flags(model: TableModel, cases: Cases) -> np.ndarray:
    found = outside.find(model.columns, model.ranges, cases.x, model.had_gaps)
    causes = {cause: kept for cause, rows in found.items() if (kept := rows & cases.answered).any()}
    if causes:
        count = counted(int(any_of(causes, len(cases.x)).sum()), "row")
        note(f"extrapolating in {count}: {cases.data.describe(causes)}")
    return outside.by_row(causes, len(cases.x))


def _scores(model: TableModel, cases: Cases, y: Floats) -> dict[str, Any]:
    """Equation (6) over the rows that have an output and their targets."""
    t = cases.data.t
    if t is None or not (scored := cases.answered & ~np.isnan(t).any(axis=1)).any():
        return {}
    t, y = t[scored], y[scored]
    if math.isinf(loss := model_loss(model, cases.x[scored], t, y)):
        raise ValueError("the outputs are so far from the targets that the loss overflows")
    scores = {"loss": loss, "test_loss": loss, "rows_in_loss": len(t)}
    if model.classes:
        scores["accuracy"] = float(np.mean(y.argmax(axis=1) == t[:, 0]))
    return scores


def _in_words(scores: dict[str, Any], model: TableModel) -> str:
    beside = "cross-entropy"
    if model.classes:
        beside = f"accuracy {scores['accuracy']:.2%}"
    elif model.parts[0].members[0].architecture.loss.squared:
        beside = f"RMSE {math.sqrt(scores['loss']):.6g}"
    return f"loss {scores['loss']!r} ({beside}) on {counted(scores['rows_in_loss'], 'row')}"


def _as_json(
    model: TableModel, y: Floats, deviations: Floats | None, results: Results
) -> dict[str, Any]:
    def by_row(values: Floats) -> list[Any]:
        rows = (values[:, 0] if values.shape[1] == 1 else values).tolist()
        return [None if gap else row for row, gap in zip(rows, np.isnan(y[:, 0]), strict=True)]

    content: dict[str, Any] = {
        "outputs": results["output"].tolist() if model.classes else by_row(y)
    }
    if model.classes:
        content |= {"classes": model.classes, "probabilities": by_row(y)}
    elif len(model.targets) > 1:
        content["targets"] = model.targets
    if deviations is not None:
        content["std"] = by_row(deviations)
    return content | ({"outside": results["outside"].tolist()} if "outside" in results else {})
