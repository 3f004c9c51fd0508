"""`predict`: the forward pass of a saved model, on a table or on typed values."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from fastbp import tables
from fastbp.base.samples import Floats
from fastbp.cli.console import note, say
from fastbp.cli.earlier_output import mark_as_own, require_replaceable
from fastbp.cli.parsing import add_json_option
from fastbp.cli.table_options import add_reading_options, reading_options
from fastbp.engines.vectorized import ordered_sum
from fastbp.model.columns import column_names
from fastbp.model.loading import load_network
from fastbp.model.network import Network
from fastbp.tables.names import counted
from fastbp.tables.writing import Results, samples_text, table_text, write_blocks


class Cases(NamedTuple):
    """What there is to predict, and how to write it out again beside the results."""

    x: Floats
    t: Floats | None
    as_csv: Callable[[Results], Iterator[str]]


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
    add_json_option(parser)
    add_reading_options(parser)


def main(arguments: argparse.Namespace) -> None:
    if (arguments.table is None) == (arguments.at is None):
        raise ValueError("give either a TABLE or values with --at (see fastbp predict --help)")
    if arguments.out:
        sources = [arguments.model, *([arguments.table] if arguments.table else [])]
        require_replaceable(arguments.out, sources, arguments.overwrite)
    network = load_network(arguments.model, "predict")
    x, t, as_csv = _typed(network, arguments) if arguments.at else _read(network, arguments)
    y = _outputs(network, x)
    loss, scored = _loss(y, t)
    results = {"output": y}  # the columns that are added to each row

    if arguments.out:
        write_blocks(arguments.out, as_csv(results))
        mark_as_own(arguments.out)
        note(f"wrote {counted(len(y), 'row')} to {arguments.out}")
    if arguments.json:
        outputs = [None if math.isnan(value) else value for value in y.tolist()]
        losses = {"loss": loss, "test_loss": loss, "rows_in_loss": scored} if scored else {}
        say(json.dumps({"outputs": outputs, **losses}))
        return
    if not arguments.out and arguments.at:
        for value in y.tolist():
            say(repr(value))
    elif not arguments.out:
        sys.stdout.writelines(as_csv(results))
    if scored:  # as a note, it keeps out of the printed CSV
        report = say if arguments.out else note
        report(f"loss {loss!r} (RMSE {math.sqrt(loss):.6g}) on {counted(scored, 'row')}")


def _typed(network: Network, arguments: argparse.Namespace) -> Cases:
    x = np.array([tables.typed_inputs(at, network.columns) for at in arguments.at])
    return Cases(x, None, partial(samples_text, network.columns, network.target, x, None))


def _read(network: Network, arguments: argparse.Namespace) -> Cases:
    table = tables.read_table(
        arguments.table,
        expected=column_names(network.columns, network.target),
        like=network.table,
        every_row=True,
        **reading_options(arguments),
    )
    rows = tables.matching_rows(table, network.columns, network.target)
    for text in rows.notes:
        note(text)
    if rows.gaps:
        note(f"no output for {counted((~rows.complete).sum(), 'row')}: {rows.describe_gaps()}")
    return Cases(rows.x, rows.t, partial(table_text, rows, network.target))


def _outputs(network: Network, x: Floats) -> Floats:
    """NaN for the rows that lack an input."""
    complete = ~np.isnan(x).any(axis=1)
    y = np.full(len(x), np.nan)
    y[complete] = network.predict(x[complete])
    if (overflowed := complete & ~np.isfinite(y)).any():
        raise ValueError(f"the inputs of row {overflowed.argmax() + 1} make the output overflow")
    return y


def _loss(y: Floats, t: Floats | None) -> tuple[float, int]:
    """Equation (6) over the rows that have an output and a target, and how many those are."""
    if t is None or not (scored := ~np.isnan(y) & ~np.isnan(t)).any():
        return math.nan, 0
    count = int(scored.sum())
    with np.errstate(over="ignore"):
        loss = float(ordered_sum(np.square(y[scored] - t[scored]))) / count
    if math.isinf(loss):
        raise ValueError("the outputs are so far from the targets that the loss overflows")
    return loss, count
