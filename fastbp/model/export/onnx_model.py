"""The ONNX model's inputs, outputs and metadata."""

from typing import Any

import numpy as np
import onnx

from fastbp.model.export import onnx_network, onnx_table
from fastbp.model.export.onnx_graph import Graph
from fastbp.model.export.precision import Precision, centered_layers
from fastbp.model.loading import Model
from fastbp.model.network import Network
from fastbp.model.targets import Classes
from fastbp.tables.columns import input_names


def build(model: Model, precision: Precision, caveat: str) -> onnx.ModelProto:
    graph = Graph(precision)

    def centered(x: str) -> str:
        return graph.apply("Sub", x, precision.centers) if precision.centers.any() else x

    if isinstance(model, Network):
        x = centered(graph.input("x", precision.dtype, model.inputs))
        y = onnx_network.forward(graph, model, centered_layers(model, precision.centers), x)
    else:
        y = onnx_table.forward(graph, model, centered(onnx_table.columns(graph, model.columns)))

    if model.outputs == 1:
        graph.output("y", graph.apply("Squeeze", y, [1]), precision.dtype)
    else:
        graph.output("y", y, precision.dtype, [model.outputs])
    if model.classes:
        labels, likeliest = _labels(model.classes), graph.apply("ArgMax", y, axis=1, keepdims=0)
        graph.output("label", graph.apply("Gather", labels, likeliest), labels.dtype)
    return graph.model(_metadata(model), caveat)


def _metadata(model: Model) -> dict[str, Any]:
    if isinstance(model, Network):
        names: dict[str, Any] = {"inputs": input_names(model.columns)}
    else:
        names = {
            "inputs": [column.name for column in model.columns if not column.categories],
            "text": [column.name for column in model.columns if column.categories],
            "dates": [column.name for column in model.columns if column.dates],
        }
    names["target"] = model.target
    if model.classes:
        names["classes"] = model.classes
    elif model.outputs > 1:
        names["targets"] = model.targets
    return names


def _labels(classes: Classes) -> np.ndarray:
    """Whole numbers and truth values keep their type. Any other label is text."""
    labels = np.array(classes)
    if labels.dtype.kind == "i":
        return labels.astype(np.int64)
    return labels if labels.dtype.kind == "b" else np.array(classes, object)
