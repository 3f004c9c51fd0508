"""The arguments of `search`, as options of `run`."""

import argparse
from typing import Any

from fastbp.base.phrases import with_and
from fastbp.cli.console import note
from fastbp.cli.parsing import batch_size, list_of, one_or_several, widths
from fastbp.reporting.wording import typed_value
from fastbp.training.defaults import resolve_search
from fastbp.training.settings import CHOICES
from fastbp.workflows.fitting.own_defaults import preset as table_preset
from fastbp.workflows.problems.multiplication import preset as multiplication_preset
from fastbp.workflows.problems.shapes import preset as shapes_preset
from fastbp.workflows.problems.sine import preset as sine_preset
from fastbp.workflows.problems.xor import PRESET as XOR_PRESET

# Where a text names no default, the presets are asked for it.
HELP = {
    "hidden": "units N of a single hidden layer; several values are tried one against another "
    "(default: from --layers)",
    "layers": "the widths of several hidden layers, or none; repeat the option to compare "
    "architectures",
    "activation": "of the hidden units",
    "output": "y = o2 or relu(o2), with squared error; or probabilities, with cross-entropy",
    "eta": "learning rate η of (7) (default: estimated)",
    "lam": "penalty λ of (4) (default: estimated)",
    "epochs": "the largest T, which depends on the optimizer and, shown for 1,000, on the rows",
    "batch_size": "samples B in the sum of (7), or full",
    "optimizer": "gd is equation (7)",
    "beta2": "how slowly Adam's mean of the squared gradients forgets",
    "decay": "Adam's decoupled weight decay, as in AdamW",
    "schedule": "how η changes over the epochs",
    "shuffle": "a new sample order each epoch",
    "scale": "standardize x and t while training",
    "starts": "random starts for each architecture, η and λ; fewer for lm",
    "average": "save the mean of this many best networks",
    "drop": "drop networks that fall behind (default: when estimating for mul or a large table)",
    "patience": "stop after this many epochs without a better loss (5) (default: off)",
    "stop_after": "end at this epoch, with the schedule still laid out for T (default: T)",
    "initial": "a model.json to start from (default: random weights)",
    "spread": "deviation of the random starting weights (default: what suits the network)",
    "seed": "decides the data's split, the starting weights and the sample order",
    "start": "the number of the first start",
    "record_every": "epochs between recorded losses (default: a gap that grows)",
    "dtype": "the width of training's arithmetic",
    "engine": "all give the same bits",
    "threads": "threads that train (default: the usable cores)",
}
# How argparse reads each setting that is not a whole number.
READING: dict[str, dict[str, Any]] = {
    "hidden": {"type": list_of(int), "metavar": "N,..."},
    "layers": {"type": widths, "action": "append", "metavar": "N,..."},
    "eta": {"type": list_of(float), "metavar": "ETA,..."},
    "lam": {"type": list_of(float), "metavar": "LAM,..."},
    "batch_size": {"type": one_or_several(batch_size), "metavar": "B"},
    "initial": {"metavar": "MODEL"},
    **{name: {"type": float} for name in ("spread", "beta2", "decay")},
    **{name: {"action": argparse.BooleanOptionalAction} for name in ("shuffle", "scale", "drop")},
    **{name: {"choices": choices} for name, choices in CHOICES.items()},
    **{
        name: {"type": one_or_several(str), "metavar": "{" + ",".join(CHOICES[name]) + "}"}
        for name in ("activation", "optimizer")
    },
}


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "settings",
        "On a built-in problem, --eta, --lam, --hidden, --activation, --optimizer and --batch-size "
        "take several values with commas between them, which are then compared. Below, "
        "'shapes' stands for moons, circles and spirals.",
    )
    problems = {
        "xor": XOR_PRESET,
        "mul": multiplication_preset(),
        "shapes": shapes_preset(),
        "sine": sine_preset(),
        "table": table_preset(),
    }
    resolved = {name: resolve_search({}, preset) for name, preset in problems.items()}
    defaults = {name: vars(options) | base.plain() for name, (base, options) in resolved.items()}
    for name, text in HELP.items():
        if "(default" not in text:
            text += f" (default: {_shown({p: values[name] for p, values in defaults.items()})})"
        group.add_argument(
            "--" + name.replace("_", "-"), help=text, **READING.get(name, {"type": int})
        )


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in HELP if (value := vars(arguments)[name]) is not None}
    if "initial" in given:
        from fastbp.model.loading import load_network

        given["initial"] = load_network(given["initial"], "--initial")
    if len(set(sizes := given.get("hidden", []))) == len(sizes) > 1:
        typed = ",".join(map(str, sizes))
        note(f"--hidden {typed} compares sizes of one hidden layer; --layers {typed} stacks layers")
    return given


def _shown(by_problem: dict[str, Any]) -> str:
    problems_by_word: dict[str, list[str]] = {}
    for problem, value in by_problem.items():
        word = ("on" if value else "off") if isinstance(value, bool) else typed_value(value)
        problems_by_word.setdefault(word, []).append(problem)
    if len(problems_by_word) == 1:
        return word
    return "; ".join(f"{word} for {with_and(names)}" for word, names in problems_by_word.items())
