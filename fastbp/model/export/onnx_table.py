"""A table model's forward pass as ONNX operators, from its raw columns."""

from functools import partial, reduce

import numpy as np

from fastbp.model.ensemble.encoding import SQUASHED_TO, Rule
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.export import onnx_network
from fastbp.model.export.onnx_graph import Graph, element_type, utf8
from fastbp.model.export.table_parts import Inputs, rearranged
from fastbp.tables.columns import UNSEEN, Column


def columns(graph: Graph, fields: tuple[Column, ...]) -> str:
    """Declares the inputs `x` and `text`, and joins them as one number for each cell."""
    numeric = [c for c, field in enumerate(fields) if not field.categories]
    textual = [c for c, field in enumerate(fields) if field.categories]
    blocks = [graph.input("x", graph.precision.dtype, len(numeric))] if numeric else []
    if textual:
        graph.input("text", object, len(textual))
    for place, c in enumerate(textual):
        codes = graph.apply(
            "LabelEncoder",
            graph.apply("Gather", "text", [place], axis=1),
            domain="ai.onnx.ml",
            keys_strings=[b"", *map(utf8, fields[c].categories)],
            values_floats=[np.nan, *map(float, range(len(fields[c].categories)))],
            default_float=UNSEEN,
        )
        blocks.append(graph.apply("Cast", codes, to=element_type(graph.precision.dtype)))
    return _joined(graph, blocks, np.array(numeric + textual))


def forward(graph: Graph, model: TableModel, x: str) -> str:
    """As `TableModel.forward`."""
    y = _mix(graph, model, x)
    if not model.for_new:
        return y
    is_known = graph.apply(
        "GreaterOrEqual", graph.apply("Gather", x, [model.individuals], axis=1), 0.0
    )
    return graph.apply("Where", is_known, y, _mix(graph, model.for_new, x))


def _mix(graph: Graph, model: TableModel, x: str) -> str:
    terms = [_part(graph, model, model.trend, x)] if model.trend else []
    for part in model.parts:
        own = _part(graph, model, part, x)
        if part.members[0].outputs < model.outputs:
            own = graph.apply("Concat", graph.apply("Sub", 1.0, own), own, axis=1)
        terms.append(graph.apply("Mul", own, [part.share]))
    y = reduce(partial(graph.apply, "Add"), terms)
    return y if model.floor is None else graph.apply("Max", y, model.floor)


def _part(graph: Graph, model: TableModel, part: Part, x: str) -> str:
    rules, members = rearranged(part, model.columns, graph.precision)
    inputs = _encoded(graph, rules, part.encoding.lookup, x)
    outputs = [onnx_network.forward(graph, part.members[0], layers, inputs) for layers in members]
    y = graph.apply("Div", reduce(partial(graph.apply, "Add"), outputs), float(len(outputs)))
    if scale := part.target_scale:
        y = graph.apply("Add", graph.apply("Mul", y, scale.scale), scale.shift)
        if scale.ceiling is not None:
            y = graph.apply("Exp", graph.apply("Min", y, scale.ceiling))
            y = graph.apply("Sub", y, scale.offset)
    return y


def _encoded(graph: Graph, inputs: Inputs, lookup: np.ndarray, x: str) -> str:
    """All inputs that follow one rule are worked out together."""
    kinds = 2 * inputs.rule + (inputs.period > 0)
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    blocks = [_by_rule(graph, inputs.take(places), lookup, x) for places in groups]
    return _joined(graph, blocks, np.concatenate(groups))


def _by_rule(graph: Graph, inputs: Inputs, lookup: np.ndarray, x: str) -> str:
    apply, rule = graph.apply, inputs.rule[0]
    v = apply("Gather", x, inputs.column, axis=1)
    is_category = rule in (Rule.MATCH, Rule.LOOKUP)
    is_known = apply("GreaterOrEqual", v, 0.0 if is_category else v)  # never so for NaN
    v = apply("Where", is_known, v, 0.0)
    if rule == Rule.GAP:
        return apply("Where", is_known, -inputs.shift * inputs.factor, inputs.fill)
    if rule == Rule.MATCH:
        v = apply("Cast", apply("Equal", v, inputs.low), to=element_type(graph.precision.dtype))
    elif rule == Rule.LOOKUP:
        codes = apply("Cast", v, to=element_type(np.int64))
        v = apply("Gather", lookup, apply("Add", codes, inputs.low.astype(int)))
    elif inputs.period[0]:
        periods = apply("Div", apply("Add", v, inputs.phase), inputs.period)
        v = apply("Sub", periods, apply("Floor", periods))
    u = apply("Mul", apply("Sub", v, inputs.shift), inputs.factor)
    if not is_category:
        u = apply("Min", apply("Max", u, inputs.low), inputs.high)
    if rule == Rule.SQUASH:
        square = apply("Mul", apply("Mul", u, u), 1 / SQUASHED_TO**2)
        u = apply("Div", u, apply("Sqrt", apply("Add", square, 1.0)))
    return apply("Where", is_known, u, inputs.fill)


def _joined(graph: Graph, blocks: list[str], places: np.ndarray) -> str:
    """Blocks of columns side by side, with each column then moved to its place."""
    joined = graph.apply("Concat", *blocks, axis=1) if len(blocks) > 1 else blocks[0]
    if (np.diff(places) > 0).all():
        return joined
    return graph.apply("Gather", joined, np.argsort(places), axis=1)
