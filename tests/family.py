"""Training jobs drawn from the whole family of networks, and what an engine computes on them."""

import hashlib
import warnings
from typing import NamedTuple

import numpy as np

import fastbp
from tests.helpers import bits

ACTIVATIONS = ("relu", "leaky_relu", "tanh", "sigmoid", "silu")
OUTPUTS = ("linear", "relu", "sigmoid", "softmax")
DTYPES = ("float64", "float32")
# Round every length of vector and of tile. A job's scale says how many of them it draws from.
WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 20, 31, 32, 33, 47, 64, 65, 100, 131)
ROWS = (2, 3, 5, 8, 13, 16, 31, 32, 33, 64, 65, 100, 129, 257, 300)
BATCHES = (1, "full", 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 100, 128, 129)


def samples(rng, D, I, K, output):
    """x, and D×K targets that suit the output and depend on x."""
    x = rng.normal(size=(D, I))
    t = np.sin(x[:, np.arange(K) % I] + np.arange(K)) + 0.3 * x[:, -1:] ** 2
    if output == "softmax":
        return x, np.eye(K)[t.argmax(axis=1)]
    return x, {"linear": t, "relu": np.abs(t), "sigmoid": 1.0 * (t > 0.5)}[output]


class Job(NamedTuple):
    training: tuple
    validation: tuple
    sample_weight: np.ndarray | None
    settings: dict
    starts: int

    def __repr__(self):
        x, t = self.training
        weighted = self.sample_weight is not None
        return f"x {x.shape}, t {t.shape}, {weighted=}, {self.starts} starts, {self.settings}"

    def train(self, **changes):
        settings = self.settings | changes
        return fastbp.train(
            *self.training, self.validation, sample_weight=self.sample_weight, **settings
        )

    def results(self, engine, threads=1):
        """Each network's losses, weights and outputs, as bytes."""
        with warnings.catch_warnings(action="ignore", category=fastbp.FastbpWarning):
            runs = fastbp.search(
                *self.training, self.validation, sample_weight=self.sample_weight,
                starts=self.starts, engine=engine, threads=threads, **self.settings,
            ).runs  # fmt: skip
            outputs = [run.last.predict(self.training[0], engine=engine) for run in runs]
        assert all(run.ended_at == self.settings["epochs"] for run in runs), self
        return [[*bits(run), y.tobytes()] for run, y in zip(runs, outputs, strict=True)]


def draw(seed, activation, output, dtype, scale=1.0, **fixed):
    """`fixed` may hold settings, and also D, K and starts."""
    rng = np.random.default_rng([seed, ACTIVATIONS.index(activation), OUTPUTS.index(output)])

    def one_of(*values):
        return values[rng.integers(len(values))]

    def size(values):
        return one_of(*values[: round(scale * len(values))])

    I, K = size(WIDTHS), one_of(1, size(WIDTHS[:8]), size(WIDTHS[:15]))
    K = max(fixed.pop("K", K), 1 + (output == "softmax"))
    D, V, starts = fixed.pop("D", size(ROWS)), size(ROWS), fixed.pop("starts", one_of(1, 1, 2, 3))
    settings = {
        "layers": tuple(size(WIDTHS) for _ in range(one_of(0, 1, 1, 2, 2, 3, 5))),
        "activation": activation,
        "output": output,
        "dtype": dtype,
        "batch_size": size(BATCHES),
        "optimizer": one_of("gd", "momentum", "adam"),
        "schedule": one_of("constant", "cosine"),
        "eta": 1e-3 / (D * K) ** 0.5 / 3,
        "lam": one_of(0.0, 1e-3),
        "epochs": one_of(2, 3),
        "shuffle": one_of(True, True, False),
        "scale": one_of(True, False),
        "seed": seed,
    } | fixed
    if settings["optimizer"] == "adam":
        settings |= {"beta2": one_of(0.999, 0.9), "decay": one_of(0.0, 0.1)}
    training, validation = (samples(rng, rows, I, K, output) for rows in (D, V))
    weights = rng.uniform(0.2, 2, D) if one_of(True, False, False) else None
    if one_of(True, False, False):
        validation = (*validation, rng.uniform(0.2, 2, V))
    return Job(training, validation, weights, settings, starts)


def digests(jobs, engine):
    """One short hash for each job, to compare between processes."""
    results = (repr(job.results(engine)).encode() for job in jobs)
    return [hashlib.sha256(result).hexdigest()[:12] for result in results]
