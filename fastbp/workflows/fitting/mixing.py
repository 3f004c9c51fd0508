"""Choosing on held-out rows: when each kind should have stopped, and its share of the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.part import TargetScale
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.trials import Trial

PICKS = 16
# With classes, a few doubtful rows can decide between stops or kinds. So a later stop is preferred
# unless it is clearly worse, and one kind's taking the whole model counts as this many wrong rows.
COST_OF_ONE_KIND = 1.5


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

    judged = len(rows) if rows.weight is None else np.count_nonzero(rows.weight)
    wrong_row = 2 / (judged * rows.outputs) if rows.classes else 0.0  # what it adds to the error

    def at_best_stop(trial: Trial) -> Choice:
        stops = range(trial.stops_reached)
        each = [Choice(trial, stop, *trial.held_out(stop)[::-1]) for stop in stops]
        errors = np.array([error(choice.held_out) for choice in each])
        chance = math.sqrt(errors.min() * wrong_row / 2) if wrong_row else 0.0
        return each[np.flatnonzero(errors <= errors.min() + chance)[-1]]

    choices = [at_best_stop(trial) for trial in trials]
    total, picks = np.zeros(wanted.shape), np.zeros(len(choices))
    for count in range(1, PICKS + 1):
        errors = [error((total + choice.held_out) / count) for choice in choices]
        crowding = 2 * picks / count**2  # what a pick adds to the sum of the squared shares
        pick = int(np.argmin(errors + COST_OF_ONE_KIND * wrong_row * crowding))
        total, picks[pick] = total + choices[pick].held_out, picks[pick] + 1
    choices = [replace(c, share=float(n) / PICKS) for c, n in zip(choices, picks, strict=True)]
    choices.sort(key=lambda choice: -choice.share)
    return Mix(choices, total / PICKS + added, error(total / PICKS))
