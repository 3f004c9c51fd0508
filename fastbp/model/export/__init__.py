"""A model in forms that run without fastbp: a C header and an ONNX model.

They state the forward pass again, in their own languages. docs/export.md describes both.
"""

import re
from typing import Any

from fastbp.base import checks
from fastbp.base.errors import import_extra, warn
from fastbp.base.files import StrPath, write_bytes, write_text
from fastbp.base.samples import require_finite
from fastbp.engines import edits
from fastbp.model.export import c_header
from fastbp.model.export.contents import networks_of
from fastbp.model.export.precision import Precision
from fastbp.model.loading import Model

C_NAME = "fastbp"
ACTIVATIONS = ("relu", "leaky_relu", "tanh", "sigmoid", "silu")
OUTPUTS = ("linear", "relu", "sigmoid", "softmax")


def to_c(
    network: Model, path: StrPath, name: str = C_NAME, *,
    dtype: Any = "float64", ignore_edits: bool = False,
) -> None:  # fmt: skip
    """Write a C99 header that defines `NAME_predict`."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"the name must be a C identifier, such as pump_flow, not {name!r}")
    caveat = _check_equations(network, ignore_edits)
    precision = Precision.of(network, dtype)
    write_text(path, c_header.text(network, name, precision, caveat))
    precision.note_coarse_inputs(f"call {name}_predict_centered instead, as the header explains")


def to_onnx(
    network: Model, path: StrPath, *, dtype: Any = "float64", ignore_edits: bool = False
) -> None:
    """Write an ONNX model whose output `y` is what `predict` gives."""
    import_extra("onnx", "onnx")
    from fastbp.model.export import onnx_model

    caveat = _check_equations(network, ignore_edits)
    precision = Precision.of(network, dtype)
    write_bytes(path, onnx_model.build(network, precision, caveat).SerializeToString())
    precision.note_coarse_inputs("export in float64 instead")


def _check_equations(model: Model, ignore_edits: bool) -> str:
    """Refuse a model that an export might get wrong. Returns what the export must say of edits."""
    checks.require(isinstance(model, Model), "the model", model, "a Network or a TableModel")
    edited: dict[str, str] = {}
    for network in networks_of(model):
        checks.one_of("for an export, the activation", network.activation, ACTIVATIONS)
        checks.one_of("for an export, the output", network.output, OUTPUTS)
        require_finite(network.theta, "θ")
        edited |= edits.edited(network.architecture)
    if model.edits and not checks.true_or_false("ignore_edits", ignore_edits):
        raise ValueError(
            f"this model was trained with an edited {' and '.join(model.edits)}, but an export "
            "follows the equations as they were shipped, so its outputs may be wrong; if the edit "
            "leaves the forward pass alone, give --ignore-edits (in Python, ignore_edits=True)"
        )
    if model.edits:
        return "The model was trained with edited equations, which this export does not follow."
    if edited:
        warn(
            f"the export does not follow your edit of {' and '.join(edited)}, "
            "so its outputs may differ from those of predict"
        )
    return ""
