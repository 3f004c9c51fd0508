"""What training one network gave."""

import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbp.base.errors import TrainingError, warn
from fastbp.base.samples import Floats, Samples
from fastbp.model.diagnosis import DEAD_OUTPUT
from fastbp.model.network import Network, mean_network
from fastbp.model.scaling import Scaling
from fastbp.training.history import Point
from fastbp.training.settings import Settings


@dataclass(eq=False, repr=False)
class Run:
    """Losses are in the target's units, squared. Only the training loss includes the penalty."""

    settings: Settings
    status: str  # finished, patience, dead, diverged, dropped or interrupted
    epochs: NDArray[np.int64]  # the recorded epochs, from 0, the starting weights
    train_loss: Floats
    validation_loss: Floats  # empty without a validation set
    _: KW_ONLY
    best: Point  # the recorded point that `network` belongs to
    ended_at: int  # the last epoch; for a diverged run, the one at which that was seen
    thetas: tuple[Floats, Floats]  # the best and the last weights, in training's units
    scaling: Scaling | None
    ranges: Floats

    @property
    def best_epoch(self) -> int:
        """T, the epoch that `network` comes from."""
        return self.best.epoch

    # A search makes thousands of runs, and few are ever asked for their networks.
    @cached_property
    def network(self) -> Network:
        """The network at the lowest validation loss; the last one without a validation set."""
        return self._network(self.thetas[0], self.best_epoch)

    @cached_property
    def last(self) -> Network:
        """The network after the last epoch, or the last sound one of a diverged run."""
        return self._network(self.thetas[1], max(self.epochs, default=0))

    def checked(self) -> "Run":
        """This run, as the answer to a call: raises if it diverged, and warns if it is dead."""
        if self.status == "dead":
            warn(f"{DEAD_OUTPUT}; try other starts, a smaller eta or the linear output")
        if self.status != "diverged":
            return self
        eta, advice = self.settings.eta, "" if self.scaling else ", or turn scaling on"
        if not self.ended_at or eta is None:
            raise TrainingError(f"the loss overflows; try smaller starting weights or lam{advice}")
        raise TrainingError(
            f"training diverged at epoch {self.ended_at:,} with eta = {eta:g}; "
            f"try a smaller eta, such as {eta / 10:g}{advice}"
        )

    def _network(self, theta: Floats, epoch: int) -> Network:
        curves = {"train": self.train_loss, "validation": self.validation_loss}
        at = int(np.searchsorted(self.epochs, epoch))
        return Network.from_theta(
            self.scaling.fold(theta) if self.scaling else theta,
            len(self.ranges),
            self.settings.output,
            ranges=self.ranges,
            scaling=self.scaling,
            settings=self.settings.plain() | {"best_epoch": int(epoch)},
            losses={name: float(curve[at]) for name, curve in curves.items() if len(curve)},
            status=self.status,
        )

    def __repr__(self) -> str:
        return f"<Run {self.status} at epoch {self.ended_at:,}, best at {self.best_epoch:,}>"


def require_averageable(settings: Settings, count: int) -> None:
    if count > 1 and settings.output != "linear":
        raise ValueError("only networks with a linear output can be averaged into one")


def averaged(runs: list[Run], **sets: Samples) -> Run:
    """The first run, with the mean of all their networks as its `network`.

    The mean's losses are measured on `sets`, and have no penalty.
    """
    if len(runs) == 1:
        return runs[0]
    leader = copy.copy(runs[0])
    network = leader.network = mean_network([run.network for run in runs])
    network.losses = {name: network.loss(*samples) for name, samples in sets.items()}
    return leader
