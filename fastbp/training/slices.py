"""Training a group of networks side by side, one slice of epochs after another.

Nothing that a network computes depends on its neighbours, or on where the slices are cut.
"""

import time

import numpy as np
from numpy.typing import NDArray

from fastbp import engines
from fastbp.base import randomness
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.protocol import Epochs, Flags, Rule, State
from fastbp.training import history
from fastbp.training.learner import Learner
from fastbp.training.losses import mean_squared_errors
from fastbp.training.settings import Settings
from fastbp.training.task import Task

SLICE_SECONDS = 0.05
SNAPSHOT_DOUBLES = 1_000_000  # in one slice
FIRST_SLICE_TERMS = 30_000_000  # samples × weights that the simd engine gets through in a moment
# Decaying weights stick at subnormal values, on which arithmetic is slow. They are zeroed at fixed
# epochs, about this many samples apart, or this many steps for the fast-decaying moments.
VANISHED, FLUSH_SAMPLES, FLUSH_STEPS = 1e-100, 2**20, 2**14


def advance(
    task: Task, group: list[Learner], until: int, stop: Flags, threads: int, seconds: float
) -> list[Learner]:
    """Train networks that differ only in η, λ and start, to epoch `until` or for `seconds`."""
    deadline = time.perf_counter() + seconds
    # A network that diverges overflows. That is noticed in its loss, and is no cause for a warning.
    with np.errstate(all="ignore"), Blockwise(threads, stop) as pool:
        slicer = Slicer(task, group[0].settings, pool)
        if not group[0].began:
            thetas = np.array([[learner.theta for learner in group]])
            slicer.record(group, np.zeros(1, np.int64), thetas)
        while not stop[0] and (live := [m for m in group if m.runs_until(until)]):
            slicer.train(live, min(until, slicer.settings.last_epoch))
            if time.perf_counter() > deadline:
                break
    return group


class Slicer:
    def __init__(self, task: Task, settings: Settings, pool: Blockwise) -> None:
        self.task, self.settings, self.pool, self.stop = task, settings, pool, pool.stop
        self.engine = engines.get(settings.engine)
        self.D = len(task.training.t)
        self.B = settings.batch(self.D)
        samples = FLUSH_SAMPLES
        if settings.optimizer != "gd":
            samples = min(samples, FLUSH_STEPS * self.B)
        self.flush_every = max(1, samples // self.D)
        self.length = 1  # in epochs; it adapts to the time that slices take
        if self.engine.LANES > 1 and settings.optimizer != "lm":
            self.length += FIRST_SLICE_TERMS // (self.D * settings.hidden * (task.inputs + 2))

    def train(self, group: list[Learner], until: int) -> None:
        began, done = time.perf_counter(), group[0].epoch
        state = State(
            np.array([learner.theta for learner in group]),
            np.array([learner.moments for learner in group]),
            group[0].warmth.copy(),
        )
        end = min(done + self.length, until, done - done % self.flush_every + self.flush_every)
        most = max(1, SNAPSHOT_DOUBLES // state.theta.size)
        recorded = history.recorded_epochs(done, end, self.settings, most)
        if len(recorded) == most:
            end = int(recorded[-1])
        snapshot = np.zeros(end - done, bool)
        snapshot[recorded - done - 1] = True
        snapshots = self._run(state, group, done, snapshot)
        if self.stop[0]:
            return
        if end % self.flush_every == 0:
            for values in (state.theta, state.moments):
                values[np.abs(values) < VANISHED] = 0.0
        for learner, theta, moments in zip(group, state.theta, state.moments, strict=True):
            learner.theta, learner.moments, learner.warmth = theta, moments, state.warmth
            learner.epoch = end
        if len(recorded):
            self.record(group, recorded, snapshots)
        pace = (end - done) / max(time.perf_counter() - began, 1e-6)
        self.length = max(1, int(pace * SLICE_SECONDS))

    def _run(self, state: State, group: list[Learner], done: int, snapshot: Flags) -> Floats:
        settings, training = self.settings, self.task.training
        if settings.optimizer == "lm":
            from fastbp.training import lm

            return lm.train(state, training, settings, done, snapshot, self.pool)
        eta, lam = (np.array([m.settings[name] for m in group]) for name in ("eta", "lam"))
        count = len(snapshot)
        epochs = Epochs(self._orders(done, count), rates(settings, done, count), snapshot)
        rule = Rule(eta, lam, self.B, settings.output == "relu", self.stop)
        return self.engine.train(state, training, rule, epochs)

    def _orders(self, done: int, count: int) -> NDArray[np.uint32]:
        if not self.settings.shuffle or self.B == self.D:  # a full batch has no order to speak of
            return np.arange(self.D, dtype=np.uint32)[None]
        from fastbp.engines.shuffling import sample_orders

        bits = randomness.stream(randomness.Purpose.ORDER, self.settings.seed)
        return sample_orders(bits, done, count, self.D)

    def record(self, group: list[Learner], epochs: NDArray[np.int64], snapshots: Floats) -> None:
        """Give each learner the losses (3) and (5) of its snapshots."""
        S, K, P = snapshots.shape
        thetas = np.ascontiguousarray(snapshots).reshape(S * K, P)
        lams = np.array([learner.settings.lam for learner in group] * S)
        points = np.zeros((S * K, 3))
        points[:, 1] = mean_squared_errors(thetas, self.task.training, self.settings, self.pool)
        points[:, 1] += self.engine.penalties(thetas, lams)
        if validation := self.task.validation:
            points[:, 2] = mean_squared_errors(thetas, validation, self.settings, self.pool)
        points = points.reshape(S, K, 3) * self.task.loss_unit
        points[:, :, 0] = epochs[:, None]
        if not self.stop[0]:
            for k, learner in enumerate(group):
                learner.record(self.task, points[:, k], snapshots[:, k])


def rates(settings: Settings, done: int, count: int) -> Floats:
    """The factor on η for the `count` epochs after the first `done`."""
    if settings.schedule == "constant":
        return np.ones(count)
    # ½(1 + cos πu) = cos²(πu/2). By its series: a library's cosine may round differently from one
    # processor to the next, and a search spread over several would then lose its identical bits.
    square = np.square(np.pi / 2 * np.arange(done, done + count) / settings.epochs)
    cosine = np.ones(count)
    for n in range(22, 0, -2):
        cosine = 1 - cosine * square / (n * (n - 1))
    return cosine * cosine
