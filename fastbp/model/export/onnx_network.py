"""One network's forward pass as ONNX operators."""

from collections.abc import Sequence

from fastbp.engines.architecture import Layer
from fastbp.model.export.onnx_graph import Graph
from fastbp.model.network import Network

LEAK = 0.01


def forward(graph: Graph, network: Network, layers: Sequence[Layer], h: str) -> str:
    """From rows × inputs to rows × outputs. `layers` stand in for the network's own."""
    for l, (w, b) in enumerate(layers, start=1):
        # With Gemm, a runtime may start from a large bias, and round every term at that size.
        o = graph.apply("Add", graph.apply("MatMul", h, w.T), b)
        h = _function(graph, network.activation if l < len(layers) else network.output, o)
    return h


def _function(graph: Graph, name: str, u: str) -> str:
    """ONNX Runtime has no float64 LeakyRelu, nor a float64 silu, which it makes of u·Sigmoid(u)."""
    apply, is_float32 = graph.apply, graph.precision.is_float32
    if name == "linear":
        return u
    if name == "leaky_relu" and is_float32:
        return apply("LeakyRelu", u, alpha=LEAK)
    if name == "leaky_relu":
        return apply("Max", u, apply("Mul", u, LEAK))
    if name == "silu":
        return apply("Div", u, apply("Add", apply("Exp", apply("Neg", u)), 1.0))
    if name == "sigmoid":  # its Sigmoid has few right digits for a small probability
        return apply("Div", 1.0, apply("Add", apply("Exp", apply("Neg", u)), 1.0))
    return apply(name.capitalize(), u)  # Relu, Tanh or Softmax
