"""Writing an ONNX graph as a series of calls, each of which returns the name of its result."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper

from fastbp import __version__
from fastbp.model.export.precision import Precision

IR_VERSION, OPSETS = 7, {"": 14, "ai.onnx.ml": 2}  # old enough for the runtimes that are in use


class Graph:
    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: Any, columns: int) -> str:
        self.inputs.append(_rows_of(name, dtype, [columns]))
        return name

    def output(self, name: str, value: str, dtype: Any, row_shape: Sequence[int] = ()) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(_rows_of(name, dtype, row_shape))

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """An operand is an earlier result's name, or else a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        result = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, values: Any) -> str:
        """Floats take the export's width. Text becomes UTF-8."""
        array = np.asarray(values)
        if array.dtype.kind == "f":
            array = self.precision.rounded(array)
        elif array.dtype.kind == "i":
            array = array.astype(np.int64)
        elif array.dtype == object:
            array = np.array([utf8(text) for text in array], object)
        name = f"constant_{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(array, name))
        return name

    def model(self, metadata: dict[str, Any], description: str) -> onnx.ModelProto:
        domains = sorted({node.domain for node in self.nodes})
        model = helper.make_model(
            helper.make_graph(self.nodes, "fastbp", self.inputs, self.outputs, self.constants),
            opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in domains],
            ir_version=IR_VERSION,
            producer_name="fastbp",
            producer_version=__version__,
            doc_string=description,
        )
        helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
        return model


def utf8(text: object) -> bytes:
    return str(text).encode(errors="backslashreplace")


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _rows_of(name: str, dtype: Any, row_shape: Sequence[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(dtype), ["rows", *row_shape])
