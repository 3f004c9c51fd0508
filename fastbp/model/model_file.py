"""model.json: a network as plain JSON, and back. docs/model-format.md describes it.

Each format is the next one with fewer keys, so one reader serves them all.
"""

import json
import os
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks, limits
from fastbp.base.files import StrPath, write_text
from fastbp.base.samples import Floats, as_floats
from fastbp.engines.architecture import Architecture, Layer, Weights, named_parts
from fastbp.model.scaling import Scaling
from fastbp.tables.columns import Column
from fastbp.tables.dates import ORDERS, DateStyle

Content = dict[str, Any]  # a JSON object

FORMAT = 3
_FORMAT_1_KEYS = (
    "format", "output", *Weights._fields,
    "columns", "target", "ranges", "scaling", "settings", "losses", "status",
)  # fmt: skip
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
_PLAIN_ENTRIES = {
    "target": str, "targets": list, "classes": list, "table": dict,
    "settings": dict, "losses": dict, "status": str, "edits": dict,
}  # fmt: skip


def write(path: StrPath, content: Content) -> None:
    """Write the format's number and then `content`, with a line for each key."""
    columns = [_column_content(each, "parts" in content) for each in content["columns"]]
    lines, content = [], content | {"columns": columns}
    for key, value in ({"format": _least_format(content)} | content).items():
        try:
            lines.append(f'  "{key}": {json.dumps(value, allow_nan=False, default=_plain)}')
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot save the model's '{key}' as JSON: {error}") from None
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    limits.require_at_most("bytes in a model file", len(text), limits.MODEL_BYTES)
    write_text(path, text)


def _least_format(content: Content) -> int:
    """Format 2 where that says it all, so that fastbp 0.2.0 opens the file too."""
    has_more = any(column.keys() & {"has_zone", "is_duration"} for column in content["columns"])
    return FORMAT if has_more or "for_new" in content or "missing_in" in content["table"] else 2


def _column_content(column: Column, is_of_a_table: bool) -> Content:
    content: Content = {"name": column.name, "categories": column.categories}
    if is_of_a_table:
        content["date_order"] = column.dates.order if column.dates else ""
    if (style := column.dates) and style.has_zone is not None:
        content |= {"date_format": style.format, "first_year": style.first_year}
        content["has_zone"] = style.has_zone
    return content | ({"is_duration": True} if column.is_duration else {})


def read(path: StrPath) -> Content:
    """The keys of a model file whose format this release knows."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        limits.require_at_most("bytes in a model file", size, limits.MODEL_BYTES)
        limits.require_memory("reading it", 6 * size)
        try:
            content = json.loads(file.read(size or limits.MODEL_BYTES))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is cut short, or is not JSON ({error})") from None
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it has no 'format' number, so it is not a fastbp model")
    if version > FORMAT:
        raise ValueError(f"its format, {version}, is newer than {FORMAT}; upgrade fastbp")
    if version == 1:
        # Its owner was free to add any other key, even one that format 2 gives a meaning.
        checks.one_of("in format 1, output", entry(content, "output"), ("linear", "relu"))
        return {key: content.get(key) for key in _FORMAT_1_KEYS} | {"activation": "relu"}
    return content


def network_content(architecture: Architecture, theta: Floats, description: Content) -> Content:
    """The keys that hold one network."""
    content = {"activation": architecture.activation, "output": architecture.output}
    if scaling := description.get("scaling"):  # one output has a single shift and scale, not lists
        for_targets = {"t_shift": scaling.t_shift.squeeze(), "t_scale": scaling.t_scale.squeeze()}
        description = description | {"scaling": asdict(scaling) | for_targets}
    return content | weights_content(architecture, theta) | description


def weights_content(architecture: Architecture, theta: Floats) -> Content:
    if architecture.is_homework:
        return named_parts(theta, architecture.inputs)._asdict() | {"b3": theta[-1]}
    return {"layers": [layer._asdict() for layer in architecture.split(theta)]}


def network_arguments(content: Content) -> dict[str, Any]:
    """The arguments of `Network.from_layers`. Keys that this release does not know are ignored."""
    fields: dict[str, Any] = {key: entry(content, key, str) for key in ("output", "activation")}
    fields["layers"] = layers_in(content)
    for key, kind in _PLAIN_ENTRIES.items():
        if content.get(key) is not None:
            fields[key] = entry(content, key, kind)
    as_floats(list(fields.get("losses", {}).values()), "losses")
    fields["targets"] = texts(fields.get("targets", []), "targets")
    if content.get("columns") is not None:
        fields["columns"] = [column(each) for each in objects(content, "columns")]
    if content.get("ranges") is not None:
        fields["ranges"] = numbers(content, "ranges")
    if content.get("scaling") is not None:
        fields["scaling"] = _scaling(entry(content, "scaling", dict))
    return fields


def layers_in(content: Content) -> list[Layer]:
    """The inverse of `weights_content`. Whether the layers fit together is not yet checked."""
    if content.get("layers") is not None:
        return [Layer(entry(each, "w"), entry(each, "b")) for each in objects(content, "layers")]
    if all(content.get(name) is None for name in Weights._fields):
        raise ValueError("it has no weights: neither 'layers' nor 'w1', 'b2', 'w2' and 'b3'")
    return homework_layers(*(entry(content, name) for name in Weights._fields))


def homework_layers(w1: ArrayLike, b2: ArrayLike, w2: ArrayLike, b3: ArrayLike) -> list[Layer]:
    """The two layers of weights that are given under the homework's names."""
    w1, b2, w2, b3 = map(as_floats, (w1, b2, w2, b3), Weights._fields)
    if w1.ndim != 2 or not w1.size or not b2.shape == w2.shape == w1.shape[:1]:
        raise ValueError(
            f"w1, b2 and w2 have shapes {w1.shape}, {b2.shape} and {w2.shape}; "
            "they must be (N, I), (N,) and (N,)"
        )
    if b3.size != 1:
        raise ValueError(f"b3 must be one number, but has shape {b3.shape}")
    return [Layer(w1, b2), Layer(w2[None], b3.reshape(1))]


def entry(content: Content, key: str, kind: type = object) -> Any:
    if content.get(key) is None:
        raise ValueError(f"'{key}' is missing")
    if not isinstance(content[key], kind):
        raise ValueError(f"'{key}' must be {_KINDS[kind]}")
    return content[key]


def numbers(content: Content, key: str) -> Floats:
    return as_floats(entry(content, key), key)


def objects(content: Content, key: str) -> list[Content]:
    values = entry(content, key, list)
    if not all(isinstance(value, dict) for value in values):
        raise ValueError(f"each of '{key}' must be an object")
    return values


def texts(values: list[Any], key: str) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"each of '{key}' must be text")
    return tuple(values)


def column(content: Content) -> Column:
    categories = entry(content, "categories", list) if "categories" in content else []
    style = None
    if order := content.get("date_order"):
        style = DateStyle(checks.one_of("date_order", order, ORDERS))
    if style and content.get("has_zone") is not None:
        first_year = checks.whole_number("first_year", entry(content, "first_year"), 1, 9900)
        written = entry(content, "date_format", str), first_year, entry(content, "has_zone", bool)
        style = DateStyle(style.order, *written)
    name, is_duration = entry(content, "name", str), content.get("is_duration") is True
    return Column(name, texts(categories, "categories"), style, is_duration)


def _scaling(content: Content) -> Scaling:
    x_shift, x_scale = (numbers(content, key) for key in ("x_shift", "x_scale"))
    t_shift, t_scale = (np.atleast_1d(numbers(content, key)) for key in ("t_shift", "t_scale"))
    for shift, scale in ((x_shift, x_scale), (t_shift, t_scale)):
        if shift.ndim != 1 or scale.shape != shift.shape:
            raise ValueError("'scaling' must have a shift and a scale for each input and target")
        if np.any(scale <= 0):
            raise ValueError("every scale in 'scaling' must be positive")
    return Scaling(x_shift, x_scale, t_shift, t_scale)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if is_dataclass(value):
        return vars(value)
    raise TypeError(f"it holds a {type(value).__name__}")
