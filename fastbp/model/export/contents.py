"""What both kinds of model are made of, as far as an export must know."""

from fastbp.model.columns import input_names
from fastbp.model.ensemble.part import Part
from fastbp.model.loading import Model
from fastbp.model.network import Network


def parts_of(model: Model) -> list[Part]:
    """All that a table model's prediction needs, with the trend last."""
    return [] if isinstance(model, Network) else [*model.parts, *filter(None, [model.trend])]


def networks_of(model: Model) -> list[Network]:
    """One of each shape."""
    return [model] if isinstance(model, Network) else [part.members[0] for part in parts_of(model)]


def names_of_inputs(model: Model) -> list[str]:
    """A network has an input for each category, and a table's model one for each column."""
    if isinstance(model, Network):
        return input_names(model.columns)
    return [column.name for column in model.columns]
