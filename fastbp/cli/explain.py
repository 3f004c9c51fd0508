"""`explain`: one sample through equations (1) to (12)."""

import argparse
import json
from typing import Any

import numpy as np

from fastbp import tables
from fastbp.cli.console import say, say_table
from fastbp.cli.parsing import add_json_option
from fastbp.engines.architecture import Weights
from fastbp.model.columns import input_names
from fastbp.model.explanation import DEFAULT_ETA, Explanation, explain
from fastbp.model.network import Network, load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.json")
    parser.add_argument("--at", required=True, metavar="A,B,...", help="the inputs x (required)")
    parser.add_argument("--target", required=True, type=float, help="the target t (required)")
    parser.add_argument(
        "--eta",
        type=float,
        help=f"learning rate η of (7) (default: the model's, if gd trained it; else {DEFAULT_ETA})",
    )
    parser.add_argument("--lam", type=float, help="penalty λ of (4) (default: the model's)")
    add_json_option(parser)


def main(arguments: argparse.Namespace) -> None:
    network = load(arguments.model)
    x = tables.typed_inputs(arguments.at, network.columns)
    steps = explain(network, x, arguments.target, arguments.eta, arguments.lam)
    if arguments.json:
        say(json.dumps({name: _plain(value) for name, value in vars(steps).items()}))
    else:
        _print(steps, network)


def _plain(value: Any) -> Any:
    if isinstance(value, Weights):
        return {name: _plain(part) for name, part in value._asdict().items()} | {"b3": value.b3[0]}
    return np.asarray(value).tolist()


def _print(steps: Explanation, network: Network) -> None:
    names, relu_output = input_names(network.columns), network.output == "relu"
    if steps.standardized:
        say("This model was trained with scaling. Values are in the standardized units it used.")
    inputs = [f"{name} = {_text(value)}" for name, value in zip(names, steps.x, strict=True)]
    say(f"{', '.join(inputs)}; t = {_text(steps.t)}; η = {steps.eta:g}, λ = {steps.lam:g}")

    _say_weights("The weights", steps.weights, names, "{}")
    say("\nForward: o1[j] = b2[j] + Σ_i w1[j,i]·x[i], and h[j] = relu(o1[j])")
    _say_units(["o1[j] (1)", "h[j] (1)"], steps.o1, steps.h)
    say(f"  (2)  o2 = b3 + Σ_j w2[j]·h[j] = {_text(steps.o2)}")
    raw = f", which is {_text(steps.output)} in the units of {network.target}" * steps.standardized
    say(f"  (2)  y = {'relu(o2)' if relu_output else 'o2'} = {_text(steps.y)}{raw}")
    terms = f"{_text(steps.squared_error)} + {_text(steps.penalty)}"
    total = _text(steps.squared_error + steps.penalty)
    say(f"  (4)  loss E_d = (y − t)² + λ|θ|² = {terms} = {total}")

    gate = " if o2 ≥ 0, else 0" * relu_output
    say(f"\nBackward, for (8) to (12): δ = 2(y − t){gate}, so δ = {_text(steps.delta)}")
    _say_weights(
        "The gradients", steps.gradient, names, "∂E_d/∂{}", (" (10, 11)", " (12)", " (8)", " (9)")
    )
    _say_weights("The weights after one step of (7), θ ← θ − η·∂E_d/∂θ", steps.stepped, names, "{}")


def _say_weights(
    title: str,
    weights: Weights,
    names: list[str],
    form: str,
    equations: tuple[str, ...] = ("",) * 4,
) -> None:
    w1, b2, w2, b3 = (form + equation for equation in equations)
    say("\n" + title)
    header = [
        *(w1.format(f"w1[j,{name}]") for name in names),
        b2.format("b2[j]"),
        w2.format("w2[j]"),
    ]
    _say_units(header, weights.w1, weights.b2, weights.w2)
    say(f"  {b3.format('b3')} = {_text(weights.b3[0])}")


def _say_units(header: list[str], *columns: Any) -> None:
    rows = np.column_stack(columns)
    say_table(["j", *header], ([str(j), *map(_text, row)] for j, row in enumerate(rows, 1)))


def _text(value: float) -> str:
    return f"{value + 0.0:.8g}"
