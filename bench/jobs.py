"""A training job that every contender can run: the same data, starting weights and update rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import fastbp
from fastbp.base.samples import Samples
from fastbp.model.scaling import Scaling
from fastbp.workflows import problems


@dataclass(frozen=True)
class Job:
    """Plain descent with λ = 0, in float64, on the samples in order."""

    I: int
    N: int
    D: int
    B: int  # it divides D, since scikit-learn scales a short last batch differently
    networks: int = 1
    data: str = "random"  # or "xor" or "mul"

    def __str__(self):
        batch = "full" if self.B == self.D else self.B
        many = f" networks={self.networks}" * (self.networks > 1)
        return f"{self.data} {self.I}-{self.N}-1 D={self.D} B={batch}{many}"

    @cached_property
    def samples(self):
        if self.data == "xor":
            return problems.xor().training
        if self.data == "mul":
            raw = problems.multiplication(D=self.D).training
            return Scaling.measure(raw, "linear").standardize(raw)
        x = np.random.default_rng(0).normal(size=(self.D, self.I))
        return Samples(x, np.sin(x[:, 0]) * x[:, -1])

    @property
    def eta(self):
        """So small that no network converges or dies while it is timed."""
        return 1e-6 / self.D

    @property
    def settings(self):
        shape = {"hidden": self.N, "batch_size": self.B}
        return shape | {"eta": self.eta, "lam": 0.0, "shuffle": False, "scale": False}

    @cached_property
    def starts(self):
        """θ of each network before training, as fastbp draws it."""
        return self.train(epochs=1, stop_after=0)

    def train(self, epochs, **settings):
        """θ of each network after training. Like the peers, it records no curve on the way."""
        settings = self.settings | {"epochs": epochs, "record_every": epochs} | settings
        if self.networks == 1:
            return fastbp.train(*self.samples, **settings).last.theta[None]
        validation = self.samples.thinned(1)
        found = fastbp.search(*self.samples, validation, starts=self.networks, **settings)
        return np.array([run.last.theta for run in found.runs])
