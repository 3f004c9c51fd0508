"""Everything that decides one run. docs/python.md lists the settings."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from fastbp import engines
from fastbp.base import checks, limits
from fastbp.base.resources import usable_cores
from fastbp.model.network import OUTPUTS, Network

CHOICES = {
    "output": OUTPUTS,
    "optimizer": ("gd", "momentum", "adam", "lm"),
    "schedule": ("constant", "cosine"),
    "engine": engines.NAMES,
}
DEFAULT_EPOCHS, DEFAULT_LM_EPOCHS = 1000, 100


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
        return checks.one_of(name, value, CHOICES[name])
    if name in ("shuffle", "scale", "drop"):
        return checks.true_or_false(name, value)
    if name == "initial":
        checks.require(isinstance(value, Network), name, value, "a fastbp.Network")
        return value
    if name == "batch_size":
        full = isinstance(value, str) and value == "full"
        return value if full else checks.whole_number(name, value, otherwise="'full'")
    if name in ("eta", "spread", "seconds"):
        return checks.positive_number(name, value)
    if name == "lam":
        return checks.number_from_zero(name, value)
    if name in ("seed", "start"):
        return checks.whole_number(name, value, least=0, most=math.inf)
    return checks.whole_number(name, value, least=0 if name == "stop_after" else 1)
