"""The model of a table. It predicts from raw columns, with text, dates and gaps as they are."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.base.errors import warn
from fastbp.base.files import StrPath
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats
from fastbp.model import model_file
from fastbp.model.ensemble import file, outside
from fastbp.model.ensemble.part import Part
from fastbp.model.targets import Classes
from fastbp.tables import frames
from fastbp.tables.columns import Column

BLOCK_ROWS, BLOCK_INPUTS = 1024, 500_000
GRADIENT_STEP = 1e-6  # of a column's range


@dataclass(eq=False, repr=False, kw_only=True)
class TableModel:
    """Its prediction is the sum of each part's times its share, plus the trend's."""

    columns: tuple[Column, ...]
    targets: tuple[str, ...]
    classes: Classes | None = None
    parts: tuple[Part, ...]
    trend: Part | None = None  # 0 within the training ranges, and a straight line past their ends
    floor: Floats | None = None  # for each target, the least value that is predicted
    deviation: Part | None = None  # predicts the deviation of a new observation
    ranges: Floats  # each column's least and greatest training value, C×2
    had_gaps: np.ndarray  # for each column, whether training saw a gap in it
    table: dict[str, Any] = field(default_factory=dict)  # how its training table was written
    settings: dict[str, Any] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    status: str | None = None
    edits: dict[str, str] = field(default_factory=dict)  # the edited equations that trained it
    # Rows whose category in the column `individuals` is unseen or missing go to networks that
    # have learnt to do without it.
    individuals: int | None = None
    for_new: "TableModel | None" = None

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def outputs(self) -> int:
        return len(self.classes or self.targets)

    @property
    def all_parts(self) -> tuple[Part, ...]:
        return self.parts + (self.for_new.parts if self.for_new else ())

    @property
    def network_count(self) -> int:
        return sum(len(part.members) for part in self.all_parts)

    def __repr__(self) -> str:
        gives = f"{len(self.classes)} classes" if self.classes else ", ".join(self.targets)
        return f"<TableModel of {self.network_count} networks, for {gives}>"

    def predict(self, x: Any, return_std: bool = False) -> Any:
        """D values for one target, else D×K; for classes, their probabilities.

        `return_std` adds the deviation of a new observation, in the same shape.
        """
        return self.predict_matrix(self.matrix(x), return_std)

    def classify(self, x: Any) -> np.ndarray:
        """The likeliest label for each row."""
        if not self.classes:
            raise ValueError("this model gives quantities, not classes; use predict")
        return self.labels_of(self.predict(x))

    def labels_of(self, probabilities: Floats) -> np.ndarray:
        return np.array(self.classes)[probabilities.argmax(axis=1)]

    def outside(self, x: Any) -> np.ndarray:
        """For each row, what about it lies outside the training data; or "" if nothing does."""
        return self.flags(self.matrix(x))

    def gradient(self, x: Any) -> Floats:
        """∂y/∂x by central differences: D×C, or D×K×C. It is 0 for a category and for a gap."""
        x = self.matrix(x)
        slopes = np.zeros((len(x), self.outputs, len(self.columns)))
        for c, (low, high) in enumerate(self.ranges):
            if high > low and not self.columns[c].categories:
                step = np.zeros(len(self.columns))
                step[c] = max(GRADIENT_STEP * (high - low), 1024 * np.spacing(abs(high)))
                slopes[:, :, c] = (self.forward(x + step) - self.forward(x - step)) / (2 * step[c])
        return slopes[:, 0] if self.outputs == 1 else slopes

    def save(self, path: StrPath) -> None:
        """Write model.json. An older file at `path` stays whole if that fails."""
        model_file.write(path, file.content(vars(self)))

    @classmethod
    def from_content(cls, content: model_file.Content) -> "TableModel":
        """From the keys of a model file."""
        model = cls(**file.arguments(content))
        if new := file.arguments_for_new(content, vars(model)):
            model.individuals, model.for_new = new[0], replace(model, **new[1])
        return model

    def matrix(self, x: Any) -> Floats:
        """Named columns or an array, as the matrix that tables/columns.py describes."""
        return frames.matrix(x, self.columns, self.table)

    # The methods from here on take that matrix.

    def predict_matrix(self, x: Floats, return_std: bool = False) -> Any:
        if causes := outside.find(self.columns, self.ranges, x):
            rows = np.count_nonzero(np.any(list(causes.values()), axis=0))
            warn(f"extrapolating in {rows:,} of {len(x):,} rows: {'; '.join(list(causes)[:3])}")
        y = _flat_if_one(self.forward(x))
        return (y, _flat_if_one(self.deviations(x))) if return_std else y

    def forward(self, x: Floats) -> Floats:
        """D×K. No row's result depends on the other rows."""
        return self._by_branch(TableModel._forward, x)

    def deviations(self, x: Floats) -> Floats:
        """D×K. The straight line past the ranges is a guess, so all of it counts as uncertain."""
        return self._by_branch(TableModel._deviations, x)

    def answering(self, row: Floats) -> "TableModel":
        """The networks that one row goes to, as a model of their own."""
        is_new = self.for_new and not row[self.individuals] >= 0
        own = self.for_new if self.for_new and is_new else self
        return replace(self, parts=own.parts, trend=own.trend, floor=own.floor, for_new=None)

    def _by_branch(self, function: Callable[["TableModel", Floats], Floats], x: Floats) -> Floats:
        if not self.for_new:
            return function(self, x)
        is_known, y = x[:, self.individuals] >= 0, np.empty((len(x), self.outputs))
        y[is_known] = function(self, x[is_known])
        y[~is_known] = function(self.for_new, x[~is_known])
        return y

    def _forward(self, x: Floats) -> Floats:
        def of_block(rows: Floats) -> Floats:
            y = self._trend(rows)
            for part in self.parts:
                own = part.predict(rows)
                if own.shape[1] < self.outputs:  # one sigmoid output, for the second of two classes
                    own = np.hstack([1 - own, own])
                y += part.share * own
            return y if self.floor is None else np.maximum(y, self.floor)

        return self._in_blocks(of_block, x)

    def _deviations(self, x: Floats) -> Floats:
        if self.classes:
            raise ValueError("a model of classes gives probabilities, and has no deviation")
        if (part := self.deviation) is None:
            raise ValueError(
                "this model has no deviation, because no rows were held out from its training"
            )
        return self._in_blocks(lambda rows: np.hypot(part.predict(rows), self._trend(rows)), x)

    def flags(self, x: Floats) -> np.ndarray:
        return outside.by_row(outside.find(self.columns, self.ranges, x, self.had_gaps), len(x))

    def _trend(self, x: Floats) -> Floats:
        return self.trend.predict(x) if self.trend else np.zeros((len(x), self.outputs))

    def _in_blocks(self, function: Callable[[Floats], Floats], x: Floats) -> Floats:
        size = min(BLOCK_ROWS, BLOCK_INPUTS // max(len(part.encoding) for part in self.parts))
        with Blockwise(usable_cores()) as pool:
            results = pool.each(lambda rows: function(x[rows]), len(x), size)
        return np.concatenate(results) if results else np.empty((0, self.outputs))


def _flat_if_one(y: Floats) -> Floats:
    return y[:, 0] if y.shape[1] == 1 else y
