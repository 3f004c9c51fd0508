"""The keys that hold a table's model in model.json. docs/model-format.md describes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbp.base.samples import Floats, as_floats
from fastbp.model import model_file
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part, TargetScale
from fastbp.model.model_file import Content, entry, numbers, objects
from fastbp.model.network import Network
from fastbp.model.targets import checked_classes
from fastbp.tables.columns import Column

_PLAIN_ENTRIES = {"table": dict, "settings": dict, "losses": dict, "status": str, "edits": dict}


def content(model: dict[str, Any]) -> Content:
    """From the attributes of a TableModel. The long keys come last, so that the others show."""
    long = _networks_content(model)
    if new := model["for_new"]:
        long["for_new"] = {"column": model["individuals"], **_networks_content(vars(new))}
    skipped = {*long, "individuals", "for_new"}
    return {key: value for key, value in model.items() if key not in skipped} | long


def _networks_content(model: dict[str, Any]) -> Content:
    return {
        "floor": model["floor"],
        "trend": model["trend"] and _part_content(model["trend"]),
        "deviation": model["deviation"] and _part_content(model["deviation"]),
        "parts": [_part_content(part) for part in model["parts"]],
    }


def arguments(content: Content) -> dict[str, Any]:
    """The attributes of a TableModel, checked to fit together."""
    found: dict[str, Any] = {
        key: entry(content, key, kind)
        for key, kind in _PLAIN_ENTRIES.items()
        if content.get(key) is not None
    }
    as_floats(list(found.get("losses", {}).values()), "losses")
    columns = found["columns"] = tuple(map(model_file.column, objects(content, "columns")))
    found["targets"] = model_file.texts(entry(content, "targets", list), "targets")
    if content.get("classes") is not None:
        found["classes"] = checked_classes(entry(content, "classes", list))
    found["ranges"] = _shaped(content, "ranges", len(columns), 2)
    found["had_gaps"] = _shaped(content, "had_gaps", len(columns)) != 0
    return found | _networks(content, found)


def arguments_for_new(content: Content, model: dict[str, Any]) -> tuple[int, dict[str, Any]] | None:
    """The column whose new values have networks of their own, and those networks."""
    if content["format"] < 3 or content.get("for_new") is None:
        return None
    new = entry(content, "for_new", dict)
    with_categories = [c for c, column in enumerate(model["columns"]) if column.categories]
    if type(c := entry(new, "column")) is not int or c not in with_categories:
        raise ValueError("the 'column' of 'for_new' must be one that has categories")
    return c, _networks(new, model)


def _networks(content: Content, model: dict[str, Any]) -> dict[str, Any]:
    classes = model.get("classes")
    K = len(classes or model["targets"])

    def part(each: Content) -> Part:
        return _part(each, model["columns"], K, model.get("edits", {}), bool(classes))

    found: dict[str, Any] = dict.fromkeys(("floor", "trend", "deviation"))
    if content.get("floor") is not None:
        found["floor"] = _shaped(content, "floor", K)
    found["parts"] = tuple(map(part, objects(content, "parts")))
    if not (found["parts"] and model["targets"]):
        raise ValueError("'parts' and 'targets' must not be empty")
    for key in ("trend", "deviation"):
        if content.get(key) is not None:
            found[key] = part(entry(content, key, dict))
    return found


def _part_content(part: Part) -> Content:
    first = part.members[0]
    return {
        "name": part.name,
        "share": part.share,
        "activation": first.activation,
        "output": first.output,
        "target_scale": part.target_scale,
        "inputs": part.encoding.inputs,
        "lookup": part.encoding.lookup,
        "members": [{"layers": [layer._asdict() for layer in m.layers]} for m in part.members],
    }


def _part(
    content: Content, columns: Sequence[Column], K: int, edits: dict[str, str], for_classes: bool
) -> Part:
    name, encoding = entry(content, "name", str), _encoding(content, columns)
    functions = entry(content, "activation", str), entry(content, "output", str)
    members = tuple(
        Network.from_layers(model_file.layers_in(member), *functions, edits=edits)
        for member in objects(content, "members")
    )
    outputs = 1 if for_classes and K == 2 and functions[1] == "sigmoid" else K
    if {(m.architecture, m.inputs, m.outputs) for m in members} != {
        (members and members[0].architecture, len(encoding), outputs)
    }:
        raise ValueError(
            f"the members of {name!r} must have one shape, "
            f"with {len(encoding)} inputs and {outputs} outputs"
        )
    scale = None
    if content.get("target_scale") is not None:
        given = entry(content, "target_scale", dict)
        keys = ("shift", "scale", *(("ceiling", "offset") * (given.get("ceiling") is not None)))
        scale = TargetScale(*(_shaped(given, key, outputs) for key in keys))
    return Part(name, encoding, members, scale, _shaped(content, "share").item())


def _encoding(content: Content, columns: Sequence[Column]) -> Encoding:
    inputs, lookup = numbers(content, "inputs"), numbers(content, "lookup")
    if inputs.shape[1:] != (len(Input._fields),) or lookup.ndim != 1:
        raise ValueError(f"each of 'inputs' must be {len(Input._fields)} numbers")
    rule, column, low = inputs.T[:3]
    if not (np.isin(rule, list(Rule)).all() and np.isin(column, range(len(columns))).all()):
        raise ValueError("one of 'inputs' has a rule or a column that does not exist")
    for c, first in zip(column[rule == Rule.LOOKUP], low[rule == Rule.LOOKUP], strict=True):
        if not 0 <= first < first + len(columns[int(c)].categories) <= len(lookup):
            raise ValueError("'lookup' lacks the entries that one of 'inputs' needs")
    return Encoding(inputs, lookup)


def _shaped(content: Content, key: str, *shape: int) -> Floats:
    values = numbers(content, key)
    if values.shape != shape:
        raise ValueError(f"'{key}' has shape {values.shape}, not {shape}")
    return values
