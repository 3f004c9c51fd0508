"""The arguments of `search`, as options of `run`."""

import argparse
from typing import Any

from fastbp.cli.parsing import batch_size, list_of
from fastbp.model.network import load
from fastbp.training.settings import CHOICES

HELP = {
    "hidden": "hidden units N (default: xor 2, mul 20, table 50)",
    "output": "y = o2, or y = relu(o2) (default: xor relu, else linear)",
    "eta": "learning rate η of (7) (default: estimated)",
    "lam": "penalty λ of (4) (default: estimated)",
    "epochs": "the largest T (default: xor 1000, mul 24000; fewer for lm and for many rows)",
    "batch_size": "samples B in the sum of (7), or full (default: table 32, else 1)",
    "optimizer": "gd is equation (7) (default: table adam, else gd)",
    "schedule": "how η changes over the epochs (default: table cosine, else constant)",
    "shuffle": "a new sample order each epoch (default: on)",
    "scale": "standardize x and t while training (default: xor off, else on)",
    "starts": "random starts for each N, η and λ (default: xor 128, mul 8, table 4; fewer for lm)",
    "average": "save the mean of this many best networks, K (default: table 16, else 1)",
    "drop": "drop networks that fall behind (default: when estimating for mul or a large table)",
    "patience": "stop after this many epochs without a better loss (5) (default: off)",
    "stop_after": "end at this epoch, with the schedule still laid out for T (default: T)",
    "initial": "a model.json to start from (default: random weights)",
    "spread": "deviation of the random starting weights (default: table 0.02, else 0.1)",
    "seed": "decides the data's split, the starting weights and the sample order (default: 0)",
    "start": "the number of the first start (default: 0)",
    "record_every": "epochs between recorded losses (default: grows from 1 to 256)",
    "engine": "all give the same bits (default: simd)",
    "threads": "threads that train (default: the usable cores)",
}
# How argparse reads each setting that is not a whole number.
READING: dict[str, dict[str, Any]] = {
    "hidden": {"type": list_of(int), "metavar": "N,..."},
    "eta": {"type": list_of(float), "metavar": "ETA,..."},
    "lam": {"type": list_of(float), "metavar": "LAM,..."},
    "batch_size": {"type": batch_size, "metavar": "B"},
    "initial": {"metavar": "MODEL"},
    "spread": {"type": float},
    **{name: {"action": argparse.BooleanOptionalAction} for name in ("shuffle", "scale", "drop")},
    **{name: {"choices": choices} for name, choices in CHOICES.items()},
}


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, text in HELP.items():
        reading = READING.get(name, {"type": int})
        group.add_argument("--" + name.replace("_", "-"), help=text, **reading)


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in HELP if (value := vars(arguments)[name]) is not None}
    if "initial" in given:
        given["initial"] = load(given["initial"])
    return given
