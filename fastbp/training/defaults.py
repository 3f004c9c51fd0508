"""The one place where settings that were left out get their values.

From the weakest to the strongest, a value comes from: `Settings` itself, the training method, a
problem's preset, the `initial` network, and the caller. None stands for a value that was left out.
"""

import difflib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from fastbp.base import checks
from fastbp.training import methods
from fastbp.training.settings import Axis, SearchOptions, Settings, checked, is_several

SETTINGS = [field.name for field in fields(Settings)]
SEARCH_DEFAULTS: dict[str, Any] = {"starts": 8, "average": 1, "drop": None}


class When:
    """A preset's rule: defaults that hold when the settings meet some conditions.

    A condition names a setting, and lists the values that meet it. `depth` stands for the most
    hidden layers in any network. Later rules override earlier ones, and see what those chose.
    """

    def __init__(self, **conditions: tuple[Any, ...]) -> None:
        self.conditions, self.defaults = conditions, dict[str, Any]()

    def use(self, **defaults: Any) -> "When":
        self.defaults = defaults
        return self

    def holds(self, values: Mapping[str, Any]) -> bool:
        facts = {**values, "depth": max(map(len, values["layers"]))}
        return all(facts[name] in wanted for name, wanted in self.conditions.items())


Preset = tuple[When, ...]


def resolve(given: Mapping[str, Any], preset: Preset = ()) -> Settings:
    """The checked settings of one run."""
    for name in given.keys() & {*SEARCH_DEFAULTS, "executor"}:
        raise ValueError(f"{name} needs several networks, so it belongs to search, not train")
    for name in ("eta", "lam"):
        if given.get(name) is not None:
            checked(name, given[name])  # which refuses a list of them
    settings, options = resolve_search(given, preset)
    if len(options.layers) > 1:
        raise ValueError(
            "train takes one network, and only search takes a list of them to compare; "
            "for several hidden layers in one network, write layers=(64, 32)"
        )
    axes = {"eta": options.eta, "lam": options.lam}
    fixed = {name: axis.values[0] for name, axis in axes.items() if not axis.estimated}
    return settings.but(**fixed)


def resolve_search(given: Mapping[str, Any], preset: Preset = ()) -> tuple[Settings, SearchOptions]:
    """What all networks of a search share, and what it varies."""
    strong = _checked(given)
    if initial := strong.get("initial"):
        strong = {"starts": 1} | strong | _shape_of(initial, strong)  # all starts would be the same

    weak: dict[str, Any] = vars(Settings()) | SEARCH_DEFAULTS | {"layers": (Settings.layers,)}
    weak |= {"eta": Axis(), "lam": Axis()}
    chosen: dict[str, Any] = {}
    for rule in preset:
        if rule.holds(weak | chosen | strong):
            chosen |= _checked(rule.defaults)
    method = methods.get((weak | chosen | strong)["optimizer"])
    values = weak | method.DEFAULTS | chosen | strong | method.FIXED
    if not (method.USES_ETA or values["eta"].estimated):
        raise ValueError(f"{values['optimizer']} sets its own step size, so it takes no eta")

    for name in ("beta2", "decay"):
        if values["optimizer"] != "adam" and values[name] != weak[name]:
            raise ValueError(f"{name} belongs to adam, and the optimizer is {values['optimizer']}")

    varied = {name: values.pop(name) for name in ("layers", "eta", "lam", *SEARCH_DEFAULTS)}
    options = SearchOptions(**varied, average_is_given="average" in strong)
    return Settings(**values, layers=options.layers[0]), options


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checked values. `layers` becomes a tuple of architectures, and η and λ each an Axis."""
    known = [*SETTINGS, *SEARCH_DEFAULTS, "hidden"]
    for name in given.keys() - known:
        hint = "".join(f"; did you mean {n!r}?" for n in difflib.get_close_matches(name, known, 1))
        raise ValueError(f"unknown setting {name!r}{hint}")
    values = {name: value for name, value in given.items() if value is not None}
    layers, hidden = values.pop("layers", None), values.pop("hidden", None)
    for name, value in values.items():
        values[name] = _axis(name, value) if name in ("eta", "lam") else checked(name, value)
    if layers is not None:
        layers = list(layers) if is_several(layers) else [layers]
        grid = layers if any(map(is_several, layers)) else [layers]
        values["layers"] = _distinct("layers", grid)
    if hidden is not None:
        one_layer_each = _one_layer_each(hidden)
        if values.setdefault("layers", one_layer_each) != one_layer_each:
            raise ValueError("hidden and layers both give the hidden units; leave one of them out")
    return values


def _one_layer_each(hidden: Any) -> tuple[Any, ...]:
    sizes = list(hidden) if is_several(hidden) else [hidden]
    sizes = [checks.whole_number("hidden", size) for size in sizes]
    if len(sizes) > 1 and (isinstance(hidden, tuple) or len(set(sizes)) < len(sizes)):
        raise ValueError(
            f"hidden is the size of a single layer; for {len(sizes)} layers use "
            f"layers={tuple(sizes)}, or --layers. To compare sizes, give a list of different ones"
        )
    return _distinct("layers", sizes, shown="hidden")


def _axis(name: str, value: Any) -> Axis:
    if isinstance(value, Axis):
        return value
    return Axis(_distinct(name, value if is_several(value) else [value]), estimated=False)


def _distinct(name: str, values: Any, shown: str | None = None) -> tuple[Any, ...]:
    if not (distinct := tuple(dict.fromkeys(checked(name, value) for value in values))):
        raise ValueError(f"{shown or name} is an empty list; give values, or leave it out")
    return distinct


def _shape_of(initial: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    shape = {
        "layers": (initial.architecture.layers,),
        "activation": initial.activation,
        "output": initial.output,
    }
    for name, value in shape.items():
        if given.get(name, value) != value:
            asked = ", ".join(map(str, given[name])) if name == "layers" else given[name]
            raise ValueError(f"initial is {initial!r}, so it cannot have the {name} {asked}")
    return shape
