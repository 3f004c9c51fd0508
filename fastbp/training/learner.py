"""One network in training: where it stands, what it has recorded, and when it is done."""

import math

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.optimizers import MOMENTS
from fastbp.model.diagnosis import output_is_dead
from fastbp.training.history import History, Point
from fastbp.training.run import Run
from fastbp.training.settings import Settings
from fastbp.training.task import Task

BLOWN_UP = 1e8  # a training loss this many times the starting one has diverged, though finite


class Learner:
    def __init__(self, task: Task, settings: Settings) -> None:
        self.settings = settings
        self.epoch = 0
        self.status: str | None = None  # None while it may train on
        self.theta = task.starting_weights(settings)
        self.moments = np.zeros((MOMENTS.get(settings.optimizer, 0), len(self.theta)))
        self.warmth = np.zeros(2)  # Adam's corrections, or lm's damping and progress
        self.history = History()
        self.best = self.last = Point(0, math.inf, math.inf)
        self.best_theta = self.last_theta = self.theta
        self.ceiling = math.inf
        self.result: Run | None = None

    def runs_until(self, epoch: int) -> bool:
        """Whether there is work to do on it before it stands at `epoch`."""
        return not self.status and (self.epoch < epoch or not self.began)

    @property
    def began(self) -> bool:
        return self.history.seen > 0 or self.status is not None

    @property
    def usable(self) -> bool:
        return self.history.seen > 0 and self.status != "diverged"

    def record(self, task: Task, points: Floats, thetas: Floats) -> None:
        """Take in a slice's points and their weights, as far as the point that ends training."""
        if not self.history.seen:
            self.ceiling = BLOWN_UP * max(points[0, 1], task.t_power * task.loss_unit)
        points = points[: self._count_before_end(points)]
        if not len(points):
            return
        self.history.extend(points)
        self.last, self.last_theta = _point(points[-1]), thetas[len(points) - 1].copy()
        if task.validation is None:
            self.best, self.best_theta = self.last, self.last_theta
        elif points[(lowest := points[:, 2].argmin()), 2] < self.best.validation_loss:
            self.best, self.best_theta = _point(points[lowest]), thetas[lowest].copy()
        if self.status is None and self.last.epoch == self.settings.last_epoch:
            self.status = "finished"

    def _count_before_end(self, points: Floats) -> int:
        """How many of the points count. Sets the status if training ends at one of them."""
        epochs, train_loss, validation_loss = points.T
        count = len(points)
        sound = (train_loss <= self.ceiling) & np.isfinite(train_loss + validation_loss)
        if not sound.all():
            count = int(sound.argmin())
            self.status, self.epoch = "diverged", int(epochs[count])
        if self.settings.patience:
            before = np.minimum.accumulate(np.r_[self.best.validation_loss, validation_loss[:-1]])
            improved_at = np.where(validation_loss < before, epochs, self.best.epoch)
            spent = (epochs - np.maximum.accumulate(improved_at) >= self.settings.patience)[:count]
            if spent.any():
                count = int(spent.argmax()) + 1
                self.status, self.epoch = "patience", int(epochs[count - 1])
        return count

    def run(self, task: Task) -> Run:
        """The result, once training is over. Its settings repeat it, however it was ended."""
        self.result = self.result or self._conclude(task)
        return self.result

    def _conclude(self, task: Task) -> Run:
        status, settings = self.status or "interrupted", self.settings
        if status in ("dropped", "interrupted"):
            settings = settings.but(stop_after=self.last.epoch)
        elif self.usable and settings.output == "relu":
            status = "dead" if output_is_dead(self.best_theta, task.training.x) else status
        epochs, train_loss, validation_loss = self.history.including(self.best, self.last).T.copy()
        return Run(
            settings,
            status,
            epochs.astype(np.int64),
            train_loss,
            validation_loss if task.validation else np.empty(0),
            best=self.best,
            ended_at=self.epoch if status == "diverged" else self.last.epoch,
            thetas=(self.best_theta, self.last_theta),
            scaling=task.scaling,
            ranges=task.ranges,
        )


def _point(row: Floats) -> Point:
    return Point(int(row[0]), *row[1:].tolist())
