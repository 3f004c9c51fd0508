"""model.json: a network's fields as plain JSON, and back. docs/model-format.md describes it."""

import json
import os
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.files import StrPath, write_text
from fastbp.base.samples import Floats, as_floats
from fastbp.model.columns import Column
from fastbp.model.scaling import Scaling

FORMAT = 1
WEIGHTS = ("w1", "b2", "w2", "b3")
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


def write(path: StrPath, fields: dict[str, Any]) -> None:
    content = {"format": FORMAT, "output": fields["output"]} | fields
    lines = [
        f'  "{key}": {json.dumps(value, allow_nan=False, default=lambda array: array.tolist())}'
        for key, value in content.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    limits.require_at_most("bytes in a model file", len(text), limits.MODEL_BYTES)
    write_text(path, text)


def read(path: StrPath) -> dict[str, Any]:
    """The arguments of `Network`. Keys that this release does not know are ignored."""
    content = _parse(path)
    fields: dict[str, Any] = {name: _numbers(content, name) for name in WEIGHTS}
    fields["output"] = _entry(content, "output", str)
    optional = {"target": str, "status": str, "settings": dict, "losses": dict, "table": dict}
    for key, kind in optional.items():
        if content.get(key) is not None:
            fields[key] = _entry(content, key, kind)
    as_floats(list(fields.get("losses", {}).values()), "losses")
    if content.get("columns") is not None:
        fields["columns"] = [_column(column) for column in _entry(content, "columns", list)]
    if content.get("ranges") is not None:
        fields["ranges"] = _numbers(content, "ranges")
    if content.get("scaling") is not None:
        fields["scaling"] = _scaling(_entry(content, "scaling", dict))
    return fields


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


def _column(content: Any) -> Column:
    if not isinstance(content, dict):
        raise ValueError("each of 'columns' must be an object with a 'name'")
    categories = _entry(content, "categories", list) if "categories" in content else []
    if not all(isinstance(category, str) for category in categories):
        raise ValueError("each of 'categories' must be text")
    return Column(_entry(content, "name", str), tuple(categories))


def _scaling(content: dict[str, Any]) -> Scaling:
    x_shift, x_scale, t_shift, t_scale = (
        _numbers(content, key) for key in ("x_shift", "x_scale", "t_shift", "t_scale")
    )
    if x_shift.ndim != 1 or x_scale.shape != x_shift.shape or t_shift.ndim or t_scale.ndim:
        raise ValueError("'scaling' must have a shift and a scale for each input and the target")
    if np.any(x_scale <= 0) or t_scale <= 0:
        raise ValueError("every scale in 'scaling' must be positive")
    return Scaling(x_shift, x_scale, float(t_shift), float(t_scale))
