"""The ONNX model's inputs, outputs and metadata."""

from typing import Any

import numpy as np
import onnx

from fastbp.model.columns import input_names
from fastbp.model.export import onnx_network
from fastbp.model.export.onnx_graph import Graph
from fastbp.model.export.precision import Precision
from fastbp.model.network import Network
from fastbp.model.targets import Classes


def build(network: Network, precision: Precision, caveat: str) -> onnx.ModelProto:
    graph = Graph(precision)
    x = graph.input("x", precision.dtype, network.inputs)
    if precision.centers.any():
        x = graph.apply("Sub", x, precision.centers)
    y = onnx_network.forward(graph, network, precision.centered_layers(network), x)
    metadata: dict[str, Any] = {"inputs": input_names(network.columns), "target": network.target}

    if network.outputs == 1:
        graph.output("y", graph.apply("Squeeze", y, [1]), precision.dtype)
    else:
        graph.output("y", y, precision.dtype, [network.outputs])
    if network.classes:
        labels, likeliest = _labels(network.classes), graph.apply("ArgMax", y, axis=1, keepdims=0)
        graph.output("label", graph.apply("Gather", labels, likeliest), labels.dtype)
        metadata["classes"] = network.classes
    elif network.outputs > 1:
        metadata["targets"] = network.targets
    return graph.model(metadata, caveat)


def _labels(classes: Classes) -> np.ndarray:
    """Whole numbers and truth values keep their type. Any other label is text."""
    labels = np.array(classes)
    if labels.dtype.kind == "i":
        return labels.astype(np.int64)
    return labels if labels.dtype.kind == "b" else np.array(classes, object)
