"""What both kinds of model are made of, as far as an export must know."""

from fastbp.model.ensemble.part import Part
from fastbp.model.loading import Model
from fastbp.model.network import Network
from fastbp.tables.columns import input_names


def parts_of(model: Model) -> list[Part]:
    """All that a table model's prediction needs: its parts, its trend, and those for new values."""
    if isinstance(model, Network):
        return []
    for_new = parts_of(model.for_new) if model.for_new else []
    return [*model.parts, *filter(None, [model.trend]), *for_new]


def networks_of(model: Model) -> list[Network]:
    """One of each shape."""
    return [model] if isinstance(model, Network) else [part.members[0] for part in parts_of(model)]


def names_of_inputs(model: Model) -> list[str]:
    """A network has an input for each category, and a table's model one for each column."""
    if isinstance(model, Network):
        return input_names(model.columns)
    return [column.name for column in model.columns]
