"""The C header: fills in the templates, and writes numbers and users' text as C."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from fastbp import __version__
from fastbp.engines import elementary
from fastbp.engines.architecture import Layer
from fastbp.model.ensemble.encoding import SQUASHED_TO, Rule
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.export.contents import names_of_inputs, networks_of, parts_of
from fastbp.model.export.precision import Precision, centered_layers
from fastbp.model.export.table_parts import rearranged
from fastbp.model.loading import Model
from fastbp.model.network import Network

LONG_MAX = 2**31 - 1  # on any processor
NUMBERS_A_LINE = {"float64": 4, "float32": 6}


def text(model: Model, name: str, precision: Precision, caveat: str) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fastbp.model.export"), undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True,
    )  # fmt: skip
    environment.filters |= {
        "number": partial(_number, precision), "initializer": partial(_initializer, precision),
        "comment": _in_comment, "string": _string,
    }  # fmt: skip
    environment.globals |= {
        "name": name,
        "NAME": name.upper(),
        "real": "float" if precision.is_float32 else "double",
        "is_float32": precision.is_float32,
        "elementary": elementary,
        "constants": elementary.FLOAT32 if precision.is_float32 else elementary.FLOAT64,
    }
    labels = model.classes or ()
    if isinstance(model, Network):
        layers = _transposed(centered_layers(model, precision.centers))
        template, own = "network.h.jinja", {"layers": layers}
    else:
        template, own = "table.h.jinja", _for_table(model, precision)
    return environment.get_template(template).render(
        version=__version__,
        caveat=caveat,
        model=model,
        networks=networks_of(model),
        input_names=names_of_inputs(model),
        centers=precision.centers.tolist() if precision.centers.any() else None,
        labels_are_numbers=all(isinstance(v, int) and abs(v) <= LONG_MAX for v in labels),
        **own,
    )


def _for_table(model: TableModel, precision: Precision) -> dict[str, Any]:
    parts = parts_of(model)
    inputs, members = zip(*(rearranged(p, model.columns, precision) for p in parts), strict=True)
    scales = [part.target_scale for part in parts if part.target_scale]
    return {
        "parts": list(zip(parts, inputs, map(_stacked, members), strict=True)),
        "rules": [rule.name for rule in Rule],
        "is_squashed": any(Rule.SQUASH in each.rule for each in inputs),
        "is_periodic": any(each.period.any() for each in inputs),
        "is_logarithmic": any(scale.ceiling is not None for scale in scales),
        "squash_factor": 1 / SQUASHED_TO**2,
    }


def _transposed(layers: Sequence[Layer]) -> list[Layer]:
    """Each w as inputs × units, so that a compiler can work on several units at once."""
    return [Layer(w.T, b) for w, b in layers]


def _stacked(members: list[list[Layer]]) -> list[Layer]:
    """With a first axis for the members in every array."""
    by_layer = zip(*map(_transposed, members), strict=True)
    return [Layer(*map(np.array, zip(*alike, strict=True))) for alike in by_layer]


def _literals(precision: Precision, values: Any) -> list[str]:
    """The shortest digits that give back the same bits."""
    rounded = precision.rounded(values).ravel()
    if precision.is_float32:
        return [digits + "f" for digits in rounded.astype(str).tolist()]
    return list(map(repr, rounded.tolist()))


def _number(precision: Precision, value: float) -> str:
    return _literals(precision, value)[0]


def _initializer(precision: Precision, values: Any, depth: int = 1) -> str:
    """Nested braces round an array's numbers, for a declaration that is indented `depth` times."""
    inner, outer = "\n" + "    " * (depth + 1), "\n" + "    " * depth
    if np.ndim(values) > 1:
        lines = [_initializer(precision, row, depth + 1) for row in values]
    else:
        literals, count = _literals(precision, values), NUMBERS_A_LINE[precision.dtype.name]
        lines = [", ".join(literals[k : k + count]) for k in range(0, len(literals), count)]
        if len(lines) == 1:
            return "{" + lines[0] + "}"
    return "{" + inner + ("," + inner).join(lines) + outer + "}"


def _in_comment(text: object) -> str:
    """As a JSON string: one line of ASCII, with nothing that ends a comment or is a trigraph."""
    return re.sub(r"[*?]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(str(text)))


def _string(text: object) -> str:
    """A literal of UTF-8 bytes. Any that could mean something to a compiler is written in octal."""
    encoded = str(text).encode(errors="backslashreplace")
    plain = re.sub(rb'[^ -~]|["\\?*]', lambda found: b"\\%03o" % found[0][0], encoded)
    return f'"{plain.decode()}"'
