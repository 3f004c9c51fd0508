"""`explain`: one sample through the equations, with the numbers put in."""

import argparse
import json
from typing import Any

from fastbp.base.phrases import listed, quoted
from fastbp.cli.console import say
from fastbp.cli.parsing import add_json_option
from fastbp.model.explanation import DEFAULT_ETA, explain_row
from fastbp.model.loading import Model, load
from fastbp.model.network import Network
from fastbp.tables.columns import Vocabulary, one_hot_inputs
from fastbp.tables.dataset import typed_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.json")
    parser.add_argument("--at", required=True, metavar="A,B,...", help="the inputs x (required)")
    parser.add_argument(
        "--target",
        metavar="T",
        help="the target t: a number for each output, or a class's label (required for a network)",
    )
    parser.add_argument(
        "--start",
        action="store_true",
        help="use the weights that training began with (default: the trained ones)",
    )
    parser.add_argument(
        "--eta",
        type=float,
        help=f"learning rate η of (7) (default: the model's, if gd trained it; else {DEFAULT_ETA})",
    )
    parser.add_argument("--lam", type=float, help="penalty λ of (4) (default: the model's)")
    parser.add_argument(
        "--member",
        type=int,
        metavar="N",
        help="take network N of a table's model forward and back (default: show how all of them "
        "make the prediction)",
    )
    parser.add_argument(
        "--all", action="store_true", help="work out every unit (default: a few of a large layer)"
    )
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> None:
    model = load(arguments.model)
    data = typed_in([arguments.at], model.columns, model.table)
    x = data.x_for(model.columns)
    if isinstance(model, Network):
        data.require_complete(model.columns)
        x = one_hot_inputs(x, model.columns)
    t = None if arguments.target is None else _typed_target(arguments.target, model)
    options = arguments.eta, arguments.lam, arguments.start, arguments.member
    found = explain_row(model, x, t, *options)
    say(json.dumps(found.plain()) if arguments.json else found.text(arguments.all))


def _typed_target(text: str, model: Model) -> Any:
    if model.classes:
        labels = list(map(str, model.classes))
        if (k := Vocabulary(labels).find(text)) is None:
            raise ValueError(f"--target {quoted(text)} is not one of the classes {listed(labels)}")
        return model.classes[k]
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise ValueError(f"--target {quoted(text)} must be a number for each output") from None
