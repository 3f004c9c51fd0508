"""What every engine is asked, and answers. Engines see plain arrays: no settings, no scaling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats, Samples

Number = Any  # a float, or a lanes.Lanes
Array = Any  # an array of Numbers
Flags = NDArray[np.bool_]


class Rule(NamedTuple):
    """How to train. η and λ have an entry for each network; an epoch sees them as one Number."""

    eta: Any
    lam: Any
    batch_size: int
    relu_output: bool
    stop: Flags  # one entry; when another thread sets it, the engine abandons its work


class Epochs(NamedTuple):
    """A slice of training, with an entry for each of its epochs."""

    orders: NDArray[np.uint32]  # the sample orders; or a single one, which all epochs use
    rates: Floats  # the schedule's factor on η
    snapshot: Flags  # whether to copy the weights after the epoch


@dataclass
class State:
    """All that changes as K networks train. They have all taken the same number of steps."""

    theta: Floats  # K×P
    moments: Floats  # K×M×P; see optimizers.Memory
    warmth: Floats


class Engine(Protocol):
    """An engine is a module with these names."""

    LANES: int  # the most networks that `train` takes at once

    def train(self, state: State, samples: Samples, rule: Rule, epochs: Epochs) -> Floats:
        """Advance `state` in place. Returns the snapshots of θ, S×K×P."""

    def squared_errors(self, thetas: Floats, samples: Samples, relu_output: bool) -> Floats:
        """Σ_d (y − t)² for each row of `thetas`."""

    def penalties(self, thetas: Floats, lams: Floats) -> Floats:
        """λ|θ|² of each row."""

    def outputs(self, theta: Floats, x: Floats, relu_output: bool) -> Floats:
        """y for each row of x."""


def run_epochs(
    epoch: Callable[..., None], arrays: Any, rule: Rule, epochs: Epochs,
    theta: Array, snapshots: Array,
) -> None:  # fmt: skip
    """The loop over a slice's epochs, for all engines. `epoch` trains `theta` in place."""
    eta, lam, batch_size, relu_output, stop = rule
    taken = 0
    for e in range(len(epochs.rates)):
        order = epochs.orders[e if len(epochs.orders) > 1 else 0]
        epoch(order, Rule(eta * epochs.rates[e], lam, batch_size, relu_output, stop), *arrays)
        if stop[0]:
            return
        if epochs.snapshot[e]:
            for p in range(len(theta)):
                snapshots[taken, p] = theta[p]
            taken += 1
