"""Networks and settings in words, and settings as the options of `run`."""

from collections.abc import Mapping
from typing import Any

from fastbp.engines.architecture import Architecture

SYMBOLS = {"eta": "η", "lam": "λ"}
MOST_LISTED_LAYERS = 8


def network_words(architecture: Architecture) -> str:
    I, *layers, K = architecture.sizes
    shape = f"{architecture} network"
    if len(layers) > MOST_LISTED_LAYERS:
        shape = f"{I}-…-{K} network of {len(layers)} hidden layers"
    named = layers and architecture.activation != "relu"
    units = f", {architecture.activation} units" if named else ""
    return f"{shape}{units}, {architecture.output} output"


def setting_words(name: str, value: Any) -> str:
    """Such as "η = 0.1", "tanh" or "batch size 32"."""
    if name in SYMBOLS:
        return f"{SYMBOLS[name]} = {value:g}"
    if name == "layers" and len(value) < 2:
        return f"N = {value[0]}" if value else "no hidden layer"
    if name in ("activation", "optimizer"):
        return str(value)
    return f"{name.replace('_', ' ')} {typed_value(value)}"


def percent(share: float) -> str:
    """Only the whole is called 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def as_options(settings: Mapping[str, Any]) -> list[str]:
    """The words that give `run` these settings, with every digit."""
    words = []
    for name, value in settings.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        else:
            words += [f"-{option}" if len(option) == 1 else f"--{option}", typed_value(value)]
    return words


def typed_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(typed_value, value)) or "none"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
