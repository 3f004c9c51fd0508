"""One network in training: where it stands, what it has recorded, and when it is done."""

import math
from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.training.data import PreparedData
from fastbp.training.history import (
    EPOCH,
    SCORE,
    History,
    Point,
    is_on_schedule,
    milestone_rows,
)
from fastbp.training.methods import Position
from fastbp.training.settings import Settings
from fastbp.training.starting import starting_weights

BLOWN_UP = 1e8  # a training loss this many times the starting one has diverged, though finite
NO_POINT = Point(0, math.inf, math.inf, math.inf)


class Record(NamedTuple):
    history: History
    best: Point
    best_theta: Floats
    last: Point
    last_theta: Floats


class Learner:
    def __init__(self, data: PreparedData, settings: Settings, theta: Floats | None = None) -> None:
        """`theta` are the starting weights of these settings, if they are known already."""
        theta = starting_weights(data, settings) if theta is None else theta
        self.settings, self.starting_theta = settings, theta
        self.status: str | None = None  # None while it may train on
        self.position = Position(0, theta, settings.method.new_state(theta, settings))
        self.record = Record(History(), NO_POINT, theta, NO_POINT, theta)
        # The record as a longer run would have it: without an epoch that is only there as the last.
        self.record_to_resume = self.record
        self.ceiling, self.diverged_at = 0.0, 0  # a training loss above the ceiling has diverged
        # For each slice, its milestones and the weights there. None if they are not to be kept.
        self.milestones: tuple[tuple[Floats, Floats], ...] | None = None

    def runs_until(self, epoch: int) -> bool:
        """Whether there is work to do on it before it stands at `epoch`."""
        return not self.status and (self.position.epoch < epoch or not self.began)

    @property
    def began(self) -> bool:
        return self.record.history.seen > 0 or self.status is not None

    @property
    def usable(self) -> bool:
        return self.record.history.seen > 0 and self.status != "diverged"

    @property
    def score(self) -> float:
        return self.record.best.score

    @property
    def rank(self) -> tuple[float, ...]:
        """Sorts the best on validation first, of equals the quickest, and the diverged last."""
        return (
            (0, self.score, self.record.best.epoch) if self.usable else (1, self.settings.eta or 0)
        )

    def _extend_record(self, data: PreparedData, points: Floats, thetas: Floats) -> None:
        """Record sound points and their weights, as far as the one where patience runs out."""
        if self.settings.patience:
            best, epochs, scores = self.record.best, points[:, EPOCH], points[:, SCORE]
            before = np.minimum.accumulate(np.r_[best.score, scores])[:-1]
            improved_at = np.where(scores < before, epochs, best.epoch)
            spent = epochs - np.maximum.accumulate(improved_at) >= self.settings.patience
            if spent.any():
                points, self.status = points[: spent.argmax() + 1], "patience"
        epochs, regular = points[:, EPOCH], len(points)
        if self.milestones is not None and len(rows := milestone_rows(epochs.tobytes())):
            self.milestones += ((epochs[rows], thetas[rows]),)
        if regular and not is_on_schedule(int(epochs[-1]), self.settings):
            regular -= 1
        self.record_to_resume = record = _extended(self.record, data, points[:regular], thetas)
        self.record = _extended(record, data, points[regular:], thetas[regular:])
        if self.status is None and self.record.last.epoch == self.settings.last_epoch:
            self.status = "finished"


def take_in(data: PreparedData, group: list[Learner], points: Floats, thetas: Floats) -> None:
    """Record a slice's points and weights, epochs × networks, as far as each network lasts."""
    epochs, train_loss, validation_loss, scores = points.T  # each is networks × epochs
    unit = negligible_loss(data, group[0].settings)
    scores[:] = np.rint(scores / unit) * unit

    # A run may be resumed on other samples, and its first few may say little of their size.
    usual = max(data.typical_loss, float(data.loss_units.sum()) if data.scaling else 0.0)
    for learner, first in zip(group, train_loss[:, 0].tolist(), strict=True):
        earlier = learner.ceiling if learner.record.history.seen else BLOWN_UP * first
        learner.ceiling = max(earlier, BLOWN_UP * usual)
    ceilings = np.array([[learner.ceiling] for learner in group])
    sound = (train_loss <= ceilings) & np.isfinite(train_loss + validation_loss)
    counts = np.logical_and.accumulate(sound, axis=1).sum(axis=1).tolist()

    for k, (learner, count) in enumerate(zip(group, counts, strict=True)):
        if count < len(points):
            learner.status, learner.diverged_at = "diverged", int(epochs[k, count])
        learner._extend_record(data, points[:count, k], thetas[:, k])


def negligible_loss(data: PreparedData, settings: Settings) -> float:
    """Losses that differ by less than this count as equal.

    Else rounding errors would choose T, and the winner, once several epochs or networks have all
    but reached 0.
    """
    return settings.method.NEGLIGIBLE * (data.typical_loss or 1.0)


def _extended(record: Record, data: PreparedData, points: Floats, thetas: Floats) -> Record:
    if not len(points):
        return record
    best = record.best, record.best_theta
    last = _point(points[-1]), thetas[len(points) - 1].copy()
    lowest = points[:, SCORE].argmin()
    if data.validation is None:
        best = last
    elif points[lowest, SCORE] < record.best.score:
        is_last = lowest == len(points) - 1  # then one copy of the weights serves for both
        best = last if is_last else (_point(points[lowest]), thetas[lowest].copy())
    return Record(record.history.extended(points), *best, *last)


def _point(row: Floats) -> Point:
    epoch, *losses = row.tolist()
    return Point(int(epoch), *losses)
