"""A table's rows as the samples of a network of the user's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Floats, Samples
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.tables.columns import UNSEEN, category_counts, input_names
from fastbp.training.sets import Sets, require_same_inputs
from fastbp.training.settings import Settings
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.rows import Rows

MOST_CATEGORIES = 1000  # of a column that get an input; the rarer ones share all 0s


@dataclass(frozen=True)
class Inputs:
    """The inputs of such a network: each number as it is, and a 0 or 1 for each category."""

    rows: Rows
    encoding: Encoding
    is_plain: bool  # whether a Network's own columns can say so

    @classmethod
    def of(cls, rows: Rows) -> "Inputs":
        has_gaps, has_dates = np.isnan(rows.x).any(), any(f.dates for f in rows.columns)
        has_unseen = any(UNSEEN in rows.x[:, c] for c, f in enumerate(rows.columns) if f.categories)
        inputs: list[Input] = []
        for c, column in enumerate(rows.columns):
            values = rows.x[:, c]
            if column.categories:
                counts = category_counts(column, values)
                kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
                inputs += [Input(Rule.MATCH, c, k, fill=counts[k] / len(rows)) for k in kept]
            else:
                known = values[~np.isnan(values)]
                inputs.append(Input(Rule.RAMP, c, fill=known.mean() if len(known) else 0.0))
        is_plain = len(inputs) == len(input_names(rows.columns)) and not (has_gaps or has_dates)
        is_plain = is_plain and not has_unseen
        if not is_plain:
            encoder = Encoder(rows)
            inputs += [
                Input(Rule.GAP, c, fill=1.0) for c in np.flatnonzero(encoder.gap_shares).tolist()
            ]
            inputs += [each for c in encoder.numeric for each in encoder.cycles(c)]
        limits.require_at_most("inputs", len(inputs), limits.INPUTS)
        return cls(rows, Encoding.of(inputs), is_plain)

    def sets(self, settings: Settings, validation: Rows | None = None) -> Sets:
        rows, initial = self.rows, settings.initial
        names: dict[str, Any] = {"targets": rows.targets} if len(rows.targets) > 1 else {}
        names |= {"target": rows.targets[0], "columns": ()}
        if self.is_plain:
            names["columns"] = rows.columns
        if settings.output == "softmax":
            names["classes"] = rows.classes
        require_same_inputs(initial, names["columns"])
        if initial and initial.classes != names.get("classes"):
            raise ValueError(f"the initial model is for other classes: {initial.classes}")
        held_out = validation and (*self.samples(validation, settings.output), validation.weight)
        sets = Sets.check(*self.samples(rows, settings.output), held_out, rows.weight, "linear")
        return replace(sets, names=names)

    def samples(self, rows: Rows, output: str) -> Samples:
        x = rows.x
        if not self.is_plain or np.isnan(x).any() or any(f.categories for f in rows.columns):
            limits.require_memory("the table, as inputs,", 8 * len(x) * len(self.encoding))
            x = self.encoding.apply(x)
        return Samples(x, wanted_outputs(rows, output))


def wanted_outputs(rows: Rows, output: str) -> Floats:
    if not rows.classes and output == "softmax":
        raise ValueError("a softmax output tells classes apart, and the target is a quantity")
    if rows.classes and output not in ("softmax", *("sigmoid",) * (rows.outputs == 2)):
        raise ValueError(f"{rows.outputs} classes need the softmax output, and not {output}")
    return rows.t if output == "sigmoid" else rows.wanted
