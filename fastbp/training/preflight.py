"""The last checks before training begins, once both the data and the settings are known."""

from collections.abc import Sequence

from fastbp.base import limits
from fastbp.training.data import PreparedData
from fastbp.training.edit_notes import note_edits
from fastbp.training.memory import needed_bytes
from fastbp.training.settings import Settings

USUAL_GROWTH = 2  # a search that estimates η or λ adds networks, but seldom more than it began with


def check_job(
    data: PreparedData, shapes: Sequence[Settings], networks_each: int, may_grow: bool = False
) -> None:
    """Refuse what cannot be trained, and say if the equations are edited."""
    settings, networks = shapes[0], len(shapes) * networks_each
    if settings.patience and data.validation is None:
        raise ValueError("patience watches the validation loss, so it needs a validation set")
    limits.require_at_most("networks in a search", networks, limits.NETWORKS)
    architectures = [data.architecture(shape) for shape in shapes]
    for architecture in architectures:
        settings.method.check(architecture, settings)
        note_edits(architecture, settings, weighted=data.training.weight is not None)

    size = needed_bytes(data, shapes, networks_each * (USUAL_GROWTH if may_grow else 1))
    largest = max(architecture.parameter_count for architecture in architectures)
    limits.require_memory(f"training {networks:,} × {largest:,} weights", size)
