"""A network in forms that run without fastbp: a C header and an ONNX model."""

import json
import re
import textwrap

import numpy as np

from fastbp import __version__
from fastbp.base.errors import import_extra
from fastbp.base.files import StrPath, write_bytes, write_text
from fastbp.base.samples import Floats
from fastbp.model.columns import input_names
from fastbp.model.network import Network

C_NAME = "fastbp"
ONNX_OPSET, ONNX_IR = 14, 7  # old enough for the runtimes that are in use

_C_HEADER = """\
/* A {I}-{N}-1 ReLU network, exported by fastbp {version}. C99; it allocates nothing.
 *
 *     double y = {name}_predict(x);
 *
 * y is {target}. The inputs are in their own units, and a category is 1 or 0:
{inputs}
 */
#ifndef {NAME}_MODEL_H
#define {NAME}_MODEL_H

#define {NAME}_INPUTS {I}
#define {NAME}_HIDDEN {N}

static inline double {name}_predict(const double x[{NAME}_INPUTS])
{{
    static const double w1[{NAME}_HIDDEN][{NAME}_INPUTS] = {{
{w1}
    }};
    static const double b2[{NAME}_HIDDEN] =
{b2};
    static const double w2[{NAME}_HIDDEN] =
{w2};
    const double b3 = {b3!r};

    double o2 = b3;
    for (int j = 0; j < {NAME}_HIDDEN; j++) {{
        double o1 = b2[j];
        for (int i = 0; i < {NAME}_INPUTS; i++)
            o1 += w1[j][i] * x[i];
        o2 += w2[j] * (o1 < 0.0 ? 0.0 : o1);
    }}
    return {y};
}}

#endif
"""


def to_c(network: Network, path: StrPath, name: str = C_NAME) -> None:
    """Write a C99 header that defines `double NAME_predict(const double x[])`."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"the name must be a C identifier, such as pump_flow, not {name!r}")
    names = enumerate(input_names(network.columns))
    header = _C_HEADER.format(
        I=network.inputs,
        N=network.hidden,
        version=__version__,
        name=name,
        NAME=name.upper(),
        target=_comment_safe(network.target),
        inputs="\n".join(f" *     x[{i}]  {_comment_safe(text)}" for i, text in names),
        w1=",\n".join(map(_initializer, network.w1)),
        b2=_initializer(network.b2),
        w2=_initializer(network.w2),
        b3=network.b3,
        y="o2 < 0.0 ? 0.0 : o2" if network.output == "relu" else "o2",
    )
    write_text(path, header)


def to_onnx(network: Network, path: StrPath) -> None:
    """Write an ONNX model from `x`, rows × inputs, to `y`, one value a row. Both are float64."""
    onnx = import_extra("onnx", "onnx")
    helper, double = onnx.helper, onnx.TensorProto.DOUBLE
    weights = {"w1": network.w1.T, "b2": network.b2, "w2": network.w2, "b3": np.array(network.b3)}
    steps = [
        ("MatMul", ["x", "w1"], "w1_x"),
        ("Add", ["w1_x", "b2"], "o1"),
        ("Relu", ["o1"], "h"),
        ("MatMul", ["h", "w2"], "w2_h"),
        ("Add", ["w2_h", "b3"], "o2"),
        ("Relu" if network.output == "relu" else "Identity", ["o2"], "y"),
    ]
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [output]) for operator, inputs, output in steps],
        "fastbp",
        [helper.make_tensor_value_info("x", double, ["rows", network.inputs])],
        [helper.make_tensor_value_info("y", double, ["rows"])],
        [onnx.numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", ONNX_OPSET)],
        ir_version=ONNX_IR,
        producer_name="fastbp",
        producer_version=__version__,
    )
    names = {"inputs": input_names(network.columns), "target": network.target}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    write_bytes(path, model.SerializeToString())


def _initializer(values: Floats) -> str:
    text = "{" + ", ".join(map(repr, values.tolist())) + "}"
    return textwrap.fill(
        text, 100, initial_indent=8 * " ", subsequent_indent=9 * " ", break_on_hyphens=False
    )


def _comment_safe(text: str) -> str:
    """As a JSON string: one line of ASCII, with nothing that ends a comment or is a trigraph."""
    return re.sub(r"[*?]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text))
