"""Choosing on held-out rows: when each kind should have stopped, and its share of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.part import TargetScale
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.trials import Trial

PICKS = 16


@dataclass(frozen=True, eq=False)
class Choice:
    """A kind at its best stop."""

    trial: Trial
    stop: int
    scale: TargetScale | None
    held_out: Floats  # its predictions for the held-out rows
    share: float = 0.0


@dataclass(frozen=True, eq=False)
class Mix:
    choices: list[Choice]  # of every kind that was tried, the largest share first
    held_out: Floats
    error: float

    @property
    def used(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.share]


def best_mix(trials: Sequence[Trial], rows: Rows, added: Floats | float = 0.0) -> Mix:
    """Picks the kind that most improves the mean of the picks so far, again and again.

    `added` is what the model adds to its networks' predictions for the held-out `rows`.
    """
    wanted, spread = rows.wanted - added, np.ones(rows.outputs)
    if not rows.classes:  # each target counts alike, whatever its units
        spread = np.where(rows.t.std(axis=0) > 0, rows.t.std(axis=0), 1.0)

    def error(predictions: Floats) -> float:
        with np.errstate(all="ignore"):
            found = float(rows.mean(np.square((predictions - wanted) / spread).mean(axis=1)))
        return found if np.isfinite(found) else np.inf

    choices = []
    for trial in trials:
        each = (
            Choice(trial, stop, *trial.held_out(stop)[::-1])
            for stop in reversed(range(trial.stops_reached))
        )
        choices.append(min(each, key=lambda choice: error(choice.held_out)))

    total, picks = np.zeros(wanted.shape), np.zeros(len(choices))
    for count in range(1, PICKS + 1):
        pick = int(np.argmin([error((total + choice.held_out) / count) for choice in choices]))
        total, picks[pick] = total + choices[pick].held_out, picks[pick] + 1
    choices = [replace(c, share=float(n) / PICKS) for c, n in zip(choices, picks, strict=True)]
    choices.sort(key=lambda choice: -choice.share)
    return Mix(choices, total / PICKS + added, error(total / PICKS))
