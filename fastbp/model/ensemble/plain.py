"""One plain network, seen as the model of a table, so that both are used in the same way."""

import numpy as np

from fastbp.base.samples import LARGEST, Floats
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.network import Network
from fastbp.tables.columns import input_spans


def as_table_model(network: Network) -> TableModel:
    """A gap or an unseen category gets the training mean. The deviation is the validation RMSE."""
    known = network.ranges
    usual = np.zeros(network.inputs) if known is None else known.mean(axis=1)
    usual = network.scaling.x_shift if network.scaling else usual
    inputs, ranges = [], []
    for c, (column, span) in enumerate(
        zip(network.columns, input_spans(network.columns), strict=True)
    ):
        if column.categories:
            inputs += [Input(Rule.MATCH, c, k, fill=fill) for k, fill in enumerate(usual[span])]
            ranges.append([0.0, len(column.categories) - 1.0])
        else:
            inputs.append(Input(Rule.RAMP, c, fill=usual[span.start]))
            ranges.append([-LARGEST / 4, LARGEST / 4] if known is None else known[span.start])
    deviation = None
    if (
        network.outputs == 1
        and network.architecture.loss.squared
        and "validation" in network.losses
    ):
        deviation = constant("deviation", np.sqrt([network.losses["validation"]]))
    return TableModel(
        columns=network.columns,
        targets=network.targets or (network.target,),
        classes=network.classes,
        parts=(Part("own", Encoding.of(inputs), (network,)),),
        deviation=deviation,
        ranges=np.array(ranges, float),
        had_gaps=np.zeros(len(ranges), bool),
        table=network.table,
        settings=network.settings,
        losses=network.losses,
        status=network.status,
        edits=network.edits,
    )


def constant(name: str, values: Floats) -> Part:
    """A part that gives these values for every row."""
    network = Network.from_layers([(np.zeros((len(values), 1)), values)])
    return Part(name, Encoding.of([Input(Rule.GAP, 0)]), (network,))
