"""The time that one sample takes in each engine: the epochs alone, on one thread."""

import time
from dataclasses import dataclass

import numpy as np

from fastbp import engines
from fastbp.base.samples import Floats, Samples
from fastbp.engines.protocol import Epochs, Rule, State
from fastbp.training.settings import Settings
from fastbp.training.task import Task
from fastbp.workflows.study import matmul

IN_PROCESS = ("numpy", "matmul", "loops", "simd")
REPEATS, FEWEST_REPEATS = 7, 2
SECONDS, SHORTEST = 0.02, 0.003  # for one repeat; below the second, the call's own cost would show
GENTLE = 1e-3  # times the safe η, so that no network converges or dies while it is timed


@dataclass(frozen=True)
class Job:
    theta: Floats
    samples: Samples
    eta: float
    B: int
    relu_output: bool
    seconds: float

    @classmethod
    def make(cls, task: Task, settings: Settings, N: int, D: int, B: int, seconds: float) -> "Job":
        """The task's rows, repeated or cut to D."""
        settings = settings.but(hidden=N)
        samples = task.training.take(np.arange(D) % len(task.training.t))
        eta = GENTLE * (task.safe_eta(settings) or 0) / B
        return cls(
            task.starting_weights(settings), samples, eta, B, settings.output == "relu", seconds
        )

    def times(self, contender: str) -> list[float]:
        """Nanoseconds per sample, for each repeat."""
        self.run(contender, 1)  # loads or compiles the kernel
        batches = 1
        while (elapsed := self.run(contender, batches)[0]) < self.seconds / 4:
            batches *= 4
        batches = max(1, round(batches * self.seconds / elapsed))
        repeats = max(FEWEST_REPEATS, min(REPEATS, int(3 * REPEATS * self.seconds / elapsed)))
        runs = [self.run(contender, batches) for _ in range(repeats)]
        return [1e9 * seconds / samples for seconds, samples in runs]

    def run(self, contender: str, batches: int) -> tuple[float, int]:
        """Train afresh on about that many batches. Returns the seconds and the samples."""
        rows = min(batches * self.B, len(self.samples.t))  # a slow contender gets part of an epoch
        count = batches * self.B // rows
        samples = Samples(self.samples.x[:rows], self.samples.t[:rows])
        if contender == "matmul":
            began = time.perf_counter()
            matmul.train(self.theta, *samples, self.eta, self.B, count, self.relu_output)
        else:
            engine = engines.get(contender)
            state = State(self.theta[None].copy(), np.empty((1, 0, len(self.theta))), np.zeros(2))
            rule = Rule(
                np.array([self.eta]), np.zeros(1), self.B, self.relu_output, np.zeros(1, bool)
            )
            epochs = Epochs(
                np.arange(rows, dtype=np.uint32)[None], np.ones(count), np.zeros(count, bool)
            )
            began = time.perf_counter()
            engine.train(state, samples, rule, epochs)
        return time.perf_counter() - began, rows * count
