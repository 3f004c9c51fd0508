"""The time that one sample takes in each engine: the epochs alone, on one thread."""

import time
from dataclasses import dataclass

import numpy as np

from fastbp import engines
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Slice
from fastbp.engines.protocol import Data, Group
from fastbp.training.data import PreparedData
from fastbp.training.settings import Settings
from fastbp.training.starting import starting_weights
from fastbp.workflows.study import matmul

IN_PROCESS = ("numpy", "matmul", "loops", "simd")
REPEATS, FEWEST_REPEATS = 7, 2
SECONDS, SHORTEST = 0.02, 0.003  # for one repeat; below the second, the call's own cost would show
GENTLE = 1e-3  # times the safe η, so that no network converges or dies while it is timed


@dataclass(frozen=True)
class Job:
    architecture: Architecture
    theta: Floats
    data: Data
    eta: float
    B: int
    seconds: float

    @classmethod
    def make(cls, data: PreparedData, settings: Settings, D: int, B: int, seconds: float) -> "Job":
        """The data's rows, repeated or cut to D."""
        rows = data.training.take(np.arange(D) % data.rows)
        eta = GENTLE * (settings.method.safe_eta(data, settings) or 0) / B
        return cls(
            data.architecture(settings), starting_weights(data, settings), rows, eta, B, seconds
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
        rows = min(batches * self.B, len(self.data.x))  # a slow contender gets part of an epoch
        count, data, theta = batches * self.B // rows, self.data.take(slice(rows)), self.theta
        if contender == "matmul":
            began = time.perf_counter()
            matmul.train(self.architecture, theta, data.x, data.t, self.eta, self.B, count)
        else:
            engine, pool = engines.get(contender, self.architecture), Blockwise(1)
            eta, lam = np.array([[self.eta], [0.0]], theta.dtype)
            no_moments = np.empty((1, 0, len(theta)), theta.dtype)
            group = Group(
                self.architecture, self.B, eta, lam, theta[None].copy(), no_moments, np.zeros(2)
            )
            order = np.arange(rows, dtype=np.uint32)[None]
            epochs = Slice(1, order, np.ones(count), np.full(count, -1), np.zeros(1, bool))
            began = time.perf_counter()
            engine.train(group, data, epochs, pool)
        return time.perf_counter() - began, rows * count
