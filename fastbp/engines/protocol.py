"""What every engine is asked, and answers. Engines see plain arrays: no settings, no scaling."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Slice


class Data(NamedTuple):
    """Samples in the width of float that the engine is to compute in."""

    x: Floats  # D×I
    t: Floats  # D×K
    weight: Floats | None = None  # D, with a mean of 1

    def take(self, rows: slice | np.ndarray) -> "Data":
        return Data(self.x[rows], self.t[rows], None if self.weight is None else self.weight[rows])


@dataclass
class Group:
    """Networks of one architecture that train side by side. The arrays have a row for each."""

    architecture: Architecture
    batch_size: int
    eta: Floats
    lam: Floats
    theta: Floats
    moments: Floats  # networks × moments × weights
    bias_correction: Floats  # one pair for all, since all have taken the same number of steps

    def new_snapshots(self, epochs: Slice) -> Floats:
        return np.empty((epochs.snapshot_rows.max() + 1, *self.theta.shape), self.theta.dtype)


class Engine(Protocol):
    """An engine is a module with these functions."""

    def group_size(self, architecture: Architecture, data: Data) -> int:
        """The most networks that `train` takes at once."""

    def train(self, group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
        """Advance the group in place. Returns the recorded θs: epochs × networks × weights."""

    def errors(self, architecture: Architecture, thetas: Floats, data: Data) -> Floats:
        """For each θ and each output, the sum of the samples' weighted errors, in float64."""

    def penalties(self, architecture: Architecture, thetas: Floats, lams: Floats) -> Floats:
        """λ|θ|² for each θ. Both are given in float64."""

    def outputs(self, architecture: Architecture, theta: Floats, x: Floats) -> Floats:
        """y for each row of x, D×K."""

    def checked_outputs(
        self, architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
    ) -> tuple[Floats, bool]:
        """Also whether x is known to be within the bounds. That is seen while x is in the cache.

        `bounds` has a row of lower and a row of upper ones, in which the I inputs may repeat.
        """
