"""Everything that decides one run. docs/python.md lists the settings."""

import difflib
import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from fastbp import engines, limits
from fastbp.blockwise import usable_cores
from fastbp.network import OUTPUTS, Network

CHOICES = {
    "output": OUTPUTS,
    "optimizer": ("gd", "momentum", "adam", "lm"),
    "schedule": ("constant", "cosine"),
    "engine": engines.NAMES,
}
DEFAULT_EPOCHS, DEFAULT_LM_EPOCHS = 1000, 100
MOST_EPOCHS = 2**53


@dataclass(frozen=True, eq=False)
class Settings(Mapping[str, Any]):
    """Also a mapping, so that `train(x, t, **run.settings)` repeats a run."""

    hidden: int = 20
    output: str = "linear"
    eta: float | None = None  # None until it is chosen from the data; `lm` has no η
    lam: float = 0.0
    epochs: int = DEFAULT_EPOCHS
    batch_size: int | str = 1
    shuffle: bool = True
    scale: bool = True
    optimizer: str = "gd"
    schedule: str = "constant"
    engine: str = "simd"
    initial: Network | None = None
    spread: float = 0.1
    seed: int = 0
    start: int = 0
    threads: int | None = None
    record_every: int | None = None
    patience: int | None = None
    stop_after: int | None = None

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def but(self, **changes: Any) -> "Settings":
        """A copy with some values changed, unchecked."""
        return Settings(**vars(self) | changes)

    def plain(self) -> dict[str, Any]:
        """The values that JSON can hold: all but the initial network."""
        return {name: value for name, value in self.items() if name != "initial"}

    @property
    def cell(self) -> tuple[int, float | None, float]:
        """The place in a search's grid, which all starts there share."""
        return self.hidden, self.eta, self.lam

    @property
    def last_epoch(self) -> int:
        return self.epochs if self.stop_after is None else min(self.epochs, self.stop_after)

    @property
    def thread_count(self) -> int:
        return self.threads or usable_cores()

    def batch(self, D: int) -> int:
        return D if self.batch_size == "full" else min(int(self.batch_size), D)


def make_settings(given: Mapping[str, Any]) -> Settings:
    """Checked settings. None stands for the default."""
    names = [field.name for field in fields(Settings)]
    for name in given.keys() - names:
        if name in ("starts", "average", "executor"):
            raise ValueError(f"{name} needs several networks, so it belongs to search, not train")
        hint = "".join(f"; did you mean {n!r}?" for n in difflib.get_close_matches(name, names, 1))
        raise ValueError(f"unknown setting {name!r}{hint}")
    values = {name: checked(name, value) for name, value in given.items() if value is not None}
    if initial := values.get("initial"):
        for name in ("hidden", "output"):
            if values.setdefault(name, getattr(initial, name)) != getattr(initial, name):
                raise ValueError(f"{name} is {values[name]!r}, but initial is {initial!r}")
    if values.get("optimizer") == "lm":
        if "eta" in values:
            raise ValueError("lm sets its own step size, so it takes no eta")
        values = {"epochs": DEFAULT_LM_EPOCHS} | values | {"batch_size": "full", "shuffle": False}
    settings = Settings(**values)
    limits.require_at_most("hidden units", settings.hidden, limits.HIDDEN)
    return settings


def checked(name: str, value: Any) -> Any:
    """One setting's value as a plain Python object, or a ValueError that says what it must be."""
    if name in CHOICES:
        _require(isinstance(value, str) and value in CHOICES[name], name, value, CHOICES[name])
        return str(value)
    if name in ("shuffle", "scale"):
        _require(isinstance(value, bool | np.bool_), name, value, ["True", "False"])
        return bool(value)
    if name == "initial":
        _require(isinstance(value, Network), name, value, ["a fastbp.Network"])
        return value
    if name == "batch_size" and isinstance(value, str) and value == "full":
        return value
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if name in ("eta", "lam", "spread", "seconds"):
        wanted = "a number of 0 or more" if name == "lam" else "a positive number"
        valid = number and 0 <= value < math.inf and (value > 0 or name == "lam")
        _require(valid, name, value, [wanted])
        return float(value)
    least = 0 if name in ("seed", "start", "stop_after") else 1
    kinds = [f"a whole number of {least} or more"] + ["'full'"] * (name == "batch_size")
    _require(number and least <= value < math.inf and value == int(value), name, value, kinds)
    if name not in ("seed", "start"):
        _require(value <= MOST_EPOCHS, name, value, [f"at most {MOST_EPOCHS:,}"])
    return int(value)


def _require(valid: bool, name: str, value: Any, kinds: Any) -> None:
    if not valid:
        raise ValueError(f"{name} must be {' or '.join(kinds)}, not {repr(value)[:60]}")
