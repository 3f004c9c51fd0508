"""A training job that every contender can run: the same data, starting weights and update rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import fastbp
from fastbp.base.samples import Samples
from fastbp.engines.architecture import Architecture
from fastbp.model.scaling import Scaling
from fastbp.workflows import problems


@dataclass(frozen=True)
class Job:
    """Training with λ = 0, on the samples in order."""

    sizes: tuple[int, ...]  # the inputs, the hidden layers and the outputs
    D: int
    B: int  # it divides D, since scikit-learn scales a short last batch differently
    activation: str = "relu"
    output: str = "linear"
    optimizer: str = "gd"
    dtype: str = "float64"
    networks: int = 1
    data: str = "random"  # or "xor" or "mul"

    def __str__(self):
        words = [self.activation, self.output, self.optimizer, self.dtype]
        words = [word for word in words if word not in ("relu", "linear", "gd", "float64")]
        many = [f"networks={self.networks}"] * (self.networks > 1)
        batch = "full" if self.B == self.D else self.B
        return " ".join([str(self.architecture), *words, f"D={self.D}", f"B={batch}", *many])

    @cached_property
    def architecture(self):
        return Architecture(self.sizes, self.activation, self.output)

    @cached_property
    def samples(self):
        """x and t, which is D×K."""
        if self.data == "xor":
            x, t = problems.xor().training
        elif self.data == "mul":
            x, t = problems.multiplication(D=self.D).training
            scaling = Scaling.measure(x, t)
            x, t = scaling.inputs(x), scaling.targets(t)
        else:
            rng, K = np.random.default_rng(0), self.sizes[-1]
            x = rng.normal(size=(self.D, self.sizes[0]))
            t = np.sin(x @ rng.normal(size=(self.sizes[0], K)))
            t = np.eye(K)[t.argmax(axis=1)] if self.output == "softmax" else t
        return Samples(x.astype(self.dtype), t.reshape(self.D, -1).astype(self.dtype))

    @property
    def eta(self):
        """So small that no network converges or dies while it is timed."""
        small = 1e-6 if self.dtype == "float64" else 1e-4  # which float32's weights still feel
        return small if self.optimizer == "adam" else small / self.B

    @property
    def settings(self):
        shared = {name: vars(self)[name] for name in ("activation", "output", "optimizer", "dtype")}
        shared |= {"layers": self.sizes[1:-1], "batch_size": self.B}
        return shared | {"eta": self.eta, "lam": 0.0, "shuffle": False, "scale": False}

    @cached_property
    def starts(self):
        """θ of each network before training, as fastbp draws it."""
        return self.train(epochs=1, stop_after=0).astype(self.dtype)

    def train(self, epochs, **settings):
        """θ of each network after training. Like the peers, it records no curve on the way."""
        settings = self.settings | {"epochs": epochs, "record_every": epochs} | settings
        if self.networks == 1:
            return fastbp.train(*self.samples, **settings).last.theta[None]
        validation = self.samples.thinned(1)
        found = fastbp.search(*self.samples, validation, starts=self.networks, **settings)
        return np.array([run.last.theta for run in found.runs])


def headline_jobs(dtype="float64"):
    small = [Job((2, 20, 1), 1000, B, data="mul", dtype=dtype) for B in (1, 40, 1000)]
    return [
        *small,
        Job((2, 20, 1), 1000, 1, networks=256, data="mul", dtype=dtype),
        Job((8, 30, 1), 4096, 32, dtype=dtype),
        Job((32, 256, 1), 4096, 256, dtype=dtype),
        Job((8, 64, 64, 1), 4096, 32, optimizer="adam", dtype=dtype),
        Job((4, 32, 16, 4), 4096, 4096, "tanh", optimizer="adam", dtype=dtype),
        Job((64, 32, 10), 4096, 64, output="softmax", optimizer="adam", dtype=dtype),
        Job((2, 8, 8, 2), 4096, 1, "tanh", "softmax", dtype=dtype),
        Job((128, 256, 256, 10), 2048, 256, output="softmax", optimizer="adam", dtype=dtype),
    ]


def random_jobs(count, seed):
    """Sizes and batches are even on a log scale, so they are rarely powers of two."""
    rng = np.random.default_rng(seed)

    def size(least, most):
        return round(np.exp(rng.uniform(np.log(least), np.log(most))))

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    def job():
        output, B = one_of("linear", "linear", "softmax"), size(1, 512)
        K = size(2, 12) if output == "softmax" else one_of(1, size(1, 8))
        sizes = size(1, 100), *(size(4, 200) for _ in range(one_of(1, 1, 2, 2, 3))), K
        activation = one_of("relu", "relu", "tanh", "sigmoid", "silu", "leaky_relu")
        how = one_of("gd", "momentum", "adam"), one_of("float64", "float32")
        return Job(sizes, B * (2048 // B), B, activation, output, *how)

    return [job() for _ in range(count)]
