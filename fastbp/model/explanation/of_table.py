"""One row through a table's model: how its prediction is put together.

A row x is 1 × columns, as tables/columns.py describes it.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbp.base import checks
from fastbp.base.samples import Floats
from fastbp.model import evaluation
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.explanation.of_network import checked_targets
from fastbp.model.explanation.result import as_plain, single_if_one
from fastbp.model.explanation.table_steps import TableSteps
from fastbp.model.network import Network
from fastbp.tables.columns import Column


class PartValues(NamedTuple):
    name: str
    share: float
    inputs: Floats
    members: Floats  # members × outputs
    output: Floats  # in the targets' units

    @classmethod
    def of(cls, part: Part, x: Floats) -> "PartValues":
        inputs = part.encoding.apply(x)
        members = np.concatenate([evaluation.outputs(member, inputs) for member in part.members])
        return cls(part.name, part.share, inputs[0], members, part.predict(x)[0])


@dataclass(frozen=True, eq=False, repr=False)
class TableExplanation:
    model: TableModel
    x: Floats  # one number for each column
    outside: str  # what about the row lies outside the training data
    parts: tuple[PartValues, ...]
    trend: Floats
    output: Any
    t: Any
    error: float | None  # squared, or for classes the cross-entropy; None without a t

    @classmethod
    def of(cls, model: TableModel, x: Floats, t: Any) -> "TableExplanation":
        error = None
        with np.errstate(all="ignore"):
            parts = tuple(PartValues.of(part, x) for part in model.parts)
            trend = model.trend.predict(x)[0] if model.trend else np.zeros(model.outputs)
            (y,) = model.forward(x)
            if t is not None:
                (t,) = checked_targets(model, t)
                log_y = np.log(np.maximum(y, np.finfo(float).tiny))
                error, t = (
                    float(-t @ log_y if model.classes else (y - t) @ (y - t)),
                    single_if_one(t),
                )
        if not np.isfinite([*y, error or 0]).all():
            raise ValueError("this row makes the output or the error overflow")
        return cls(model, x[0], model.flags(x)[0], parts, trend, single_if_one(y), t, error)

    def text(self, everything: bool = False) -> str:
        return "\n".join(TableSteps(self, everything).lines())

    def plain(self) -> dict[str, Any]:
        """The values as JSON can hold them. A gap is None."""
        values = {key: as_plain(value) for key, value in vars(self).items() if key != "model"}
        return values | {"x": [None if np.isnan(v) else v for v in values["x"]]}

    def __repr__(self) -> str:
        return self.text()


def member_with_sample(
    model: TableModel, number: int, x: Floats, t: Any
) -> tuple[Network, Floats, Floats]:
    """One of the model's networks, with the inputs and the target that it has for this row."""
    number = checks.whole_number("member", number, most=model.network_count)
    part, network = [(part, each) for part in model.parts for each in part.members][number - 1]
    t = checked_targets(model, t)[0, -network.outputs :]  # a sigmoid has the second of two classes
    if scale := part.target_scale:
        if scale.offset is not None:
            if (t + scale.offset <= 0).any():
                least = 0.0 - scale.offset.min()
                raise ValueError(
                    f"member {number} predicts a logarithm, so t must exceed {least:g}"
                )
            t = np.log(t + scale.offset)
        t = (t - scale.shift) / np.where(scale.scale > 0, scale.scale, 1.0)
    names = (f"x{i + 1} from {model.columns[c].name}" for i, c in enumerate(part.encoding.columns))
    classes = model.classes if network.output == "softmax" else None
    named = network.but(columns=tuple(map(Column, names)), classes=classes)
    return named, part.encoding.apply(x), t
