"""The arguments of `search`, as options of `run`."""

import argparse
from typing import Any

from fastbp.cli.parsing import batch_size, list_of
from fastbp.network import load
from fastbp.settings import CHOICES

SWITCH = {"action": argparse.BooleanOptionalAction}
# For each setting: how argparse reads it, what it means, and its default.
OPTIONS: dict[str, tuple[dict[str, Any], str, str]] = {
    "hidden": ({"type": list_of(int), "metavar": "N,..."}, "hidden units N", "xor 2, mul 20, table 50"),
    "output": ({}, "y = relu(o2), or y = o2", "xor relu, else linear"),
    "eta": ({"type": list_of(float), "metavar": "ETA,..."}, "learning rate η of (7)", "estimated"),
    "lam": ({"type": list_of(float), "metavar": "LAM,..."}, "penalty λ of (4)", "estimated"),
    "epochs": ({"type": int, "metavar": "T"}, "the largest T", "xor 1000, mul 24000, table by its size; fewer for lm"),
    "batch_size": ({"type": batch_size, "metavar": "B"}, "samples in the sum of (7): a number or full", "table 32, else 1"),
    "optimizer": ({}, "gd is equation (7)", "table adam, else gd"),
    "schedule": ({}, "how η changes over the epochs", "table cosine, else constant"),
    "shuffle": (SWITCH, "a new sample order each epoch", "on"),
    "scale": (SWITCH, "standardize inputs and target while training", "xor off, else on"),
    "starts": ({"type": int}, "random starts for each N, η and λ", "xor 128, mul 8, table 4; fewer for lm"),
    "average": ({"type": int, "metavar": "K"}, "save the mean of the K best networks", "table 16, else 1"),
    "drop": (SWITCH, "drop networks that fall behind", "on if η or λ is estimated, but off for xor and small tables"),
    "patience": ({"type": int, "metavar": "EPOCHS"}, "stop after this many epochs without a better validation loss", "off"),
    "stop_after": ({"type": int, "metavar": "EPOCH"}, "end here, with the schedule still laid out for T", "T"),
    "initial": ({"metavar": "MODEL"}, "a model.json to start from", "random weights"),
    "spread": ({"type": float}, "deviation of the random starting weights", "table 0.02, else 0.1"),
    "seed": ({"type": int}, "decides the data, the starting weights and the sample order", "0"),
    "start": ({"type": int}, "the number of the first start", "0"),
    "record_every": ({"type": int, "metavar": "EPOCHS"}, "gap between recorded losses", "grows from 1 to 256"),
    "engine": ({}, "all give the same bits", "simd"),
    "threads": ({"type": int}, "threads that train", "the usable cores"),
}  # fmt: skip


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, (reading, meaning, default) in OPTIONS.items():
        group.add_argument(
            "--" + name.replace("_", "-"),
            help=f"{meaning} (default: {default})",
            **reading or {"choices": CHOICES[name]},
        )


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in OPTIONS if (value := vars(arguments)[name]) is not None}
    if "initial" in given:
        given["initial"] = load(given["initial"])
    return given
