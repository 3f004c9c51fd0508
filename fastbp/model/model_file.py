"""model.json: a network as plain JSON, and back. docs/model-format.md describes it.

Format 1 is format 2 with only the homework's network, so one reader serves both.
"""

import json
import os
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import limits
from fastbp.base.files import StrPath, write_text
from fastbp.base.samples import Floats, as_floats
from fastbp.engines.architecture import Architecture, Layer, Weights, named_parts
from fastbp.model.columns import Column
from fastbp.model.scaling import Scaling

FORMAT = 2
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
_PLAIN_ENTRIES = {
    "target": str, "targets": list, "classes": list, "table": dict,
    "settings": dict, "losses": dict, "status": str, "edits": dict,
}  # fmt: skip


def write(
    path: StrPath, architecture: Architecture, theta: Floats, description: dict[str, Any]
) -> None:
    content: dict[str, Any] = {"format": FORMAT}
    content |= {"activation": architecture.activation, "output": architecture.output}
    if architecture.is_homework:
        content |= named_parts(theta, architecture.inputs)._asdict() | {"b3": theta[-1]}
    else:
        content["layers"] = [layer._asdict() for layer in architecture.split(theta)]
    if scaling := description["scaling"]:  # one output has a single shift and scale, not lists
        for_targets = {"t_shift": scaling.t_shift.squeeze(), "t_scale": scaling.t_scale.squeeze()}
        description = description | {"scaling": asdict(scaling) | for_targets}
    lines = [
        f'  "{key}": {json.dumps(value, allow_nan=False, default=_plain)}'
        for key, value in (content | description).items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    limits.require_at_most("bytes in a model file", len(text), limits.MODEL_BYTES)
    write_text(path, text)


def read(path: StrPath) -> dict[str, Any]:
    """The arguments of `Network.from_layers`. Keys that this release does not know are ignored."""
    content = _parse(path)
    fields: dict[str, Any] = {"output": _entry(content, "output", str)}
    if content["format"] > 1:
        fields["activation"] = _entry(content, "activation", str)
    if content["format"] > 1 and "layers" in content:
        fields["layers"] = [_layer(layer) for layer in _entry(content, "layers", list)]
    else:
        fields["layers"] = homework_layers(*(_entry(content, name) for name in Weights._fields))
    for key, kind in _PLAIN_ENTRIES.items():
        if content.get(key) is not None:
            fields[key] = _entry(content, key, kind)
    as_floats(list(fields.get("losses", {}).values()), "losses")
    fields["targets"] = _texts(fields.get("targets", []), "targets")
    if content.get("columns") is not None:
        fields["columns"] = [_column(column) for column in _entry(content, "columns", list)]
    if content.get("ranges") is not None:
        fields["ranges"] = _numbers(content, "ranges")
    if content.get("scaling") is not None:
        fields["scaling"] = _scaling(_entry(content, "scaling", dict))
    return fields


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


def _plain(value: Any) -> Any:
    return vars(value) if is_dataclass(value) else value.tolist()


def _parse(path: StrPath) -> dict[str, Any]:
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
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
    return content


def _entry(content: dict[str, Any], key: str, kind: type = object) -> Any:
    if content.get(key) is None:
        raise ValueError(f"'{key}' is missing")
    if not isinstance(content[key], kind):
        raise ValueError(f"'{key}' must be {_KINDS[kind]}")
    return content[key]


def _numbers(content: dict[str, Any], key: str) -> Floats:
    return as_floats(_entry(content, key), key)


def _texts(values: list[Any], key: str) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"each of '{key}' must be text")
    return tuple(values)


def _layer(content: Any) -> tuple[Any, Any]:
    if not isinstance(content, dict):
        raise ValueError("each of 'layers' must be an object with 'w' and 'b'")
    return _entry(content, "w"), _entry(content, "b")


def _column(content: Any) -> Column:
    if not isinstance(content, dict):
        raise ValueError("each of 'columns' must be an object with a 'name'")
    categories = _entry(content, "categories", list) if "categories" in content else []
    return Column(_entry(content, "name", str), _texts(categories, "categories"))


def _scaling(content: dict[str, Any]) -> Scaling:
    x_shift, x_scale = (_numbers(content, key) for key in ("x_shift", "x_scale"))
    t_shift, t_scale = (np.atleast_1d(_numbers(content, key)) for key in ("t_shift", "t_scale"))
    for shift, scale in ((x_shift, x_scale), (t_shift, t_scale)):
        if shift.ndim != 1 or scale.shape != shift.shape:
            raise ValueError("'scaling' must have a shift and a scale for each input and target")
        if np.any(scale <= 0):
            raise ValueError("every scale in 'scaling' must be positive")
    return Scaling(x_shift, x_scale, t_shift, t_scale)
