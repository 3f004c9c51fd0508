"""Training a table's model further, on rows that come a few at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbp.model.ensemble.table_model import TableModel
from fastbp.tables.columns import ranges_of
from fastbp.training.run import Run
from fastbp.training.single import train
from fastbp.workflows import fitting
from fastbp.workflows.fitting import own_inputs, target_scales
from fastbp.workflows.fitting.rows import Rows

# With no end to lay a schedule out for, and no held-out rows to search on, these stand in.
DEFAULTS = {"optimizer": "adam", "batch_size": 32, "lam": 0.0}
FIXED = {"epochs": 1, "schedule": "constant", "patience": None}
FIRST_ETA, LATER_ETA = 0.005, 0.0005  # for random weights, and for weights that were fitted
FIRST_LAYERS = (64, 64)


@dataclass(frozen=True)
class Continuation:
    """The model, and for each of its networks the run that holds the optimizer's state."""

    model: TableModel
    runs: list[list[Run]]


def begin(rows: Rows, given: Mapping[str, Any]) -> fitting.Fit:
    """One network, after one epoch. These rows settle the encoding and the scaling for good."""
    shape = {} if given.keys() & {"hidden", "layers"} else {"layers": FIRST_LAYERS}
    settings = shape | _settings(given, FIRST_ETA) | {"starts": 1, "average": 1}
    if "eta" not in settings and settings["optimizer"] != "lm":
        raise ValueError(f"partial_fit searches nothing, so {settings['optimizer']} needs an eta")
    return fitting.fit(rows, settings)


def go_on(
    model: TableModel, runs: list[list[Run]] | None, rows: Rows, given: Mapping[str, Any]
) -> Continuation:
    """One more epoch for every network, on these rows."""
    shape = "hidden", "layers", "activation", "output", "starts", "average"
    settings = {k: v for k, v in _settings(given, LATER_ETA).items() if k not in shape}
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    parts, new_runs = [], []
    for p, part in enumerate(model.parts):
        x = part.encoding.apply(rows.x)
        t = own_inputs.wanted_outputs(rows, part.members[0].output)
        t = target_scales.to_outputs(part.target_scale, t)
        starts: list[dict[str, Any]] = [
            {"resume": runs[p][m], "epochs": runs[p][m].ended_at + 1}
            if runs
            else settings | {"initial": member, "scale": member.scaling is not None}
            for m, member in enumerate(part.members)
        ]
        new_runs.append([train(x, t, sample_weight=weight, **start) for start in starts])
        parts.append(replace(part, members=tuple(run.last for run in new_runs[-1])))
    model = replace(model, parts=tuple(parts), losses={})
    if parts[0].name == "own":  # the default model's encodings keep to their first ranges
        model.ranges = ranges_of(np.vstack([model.ranges.T, rows.x]))
    return Continuation(model, new_runs)


def _settings(given: Mapping[str, Any], eta: float) -> dict[str, Any]:
    settings = DEFAULTS | dict(given) | FIXED
    return {"eta": eta} | settings if settings["optimizer"] == "adam" else settings
