"""What training one network gave."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbp.base.errors import TrainingError, warn
from fastbp.base.samples import Floats, as_weights
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.engines.protocol import Data
from fastbp.model.diagnosis import DEAD_OUTPUT, output_is_dead
from fastbp.model.network import Network
from fastbp.training.data import PreparedData
from fastbp.training.history import EPOCH, TRAIN_LOSS, VALIDATION_LOSS, Point
from fastbp.training.learner import Learner, negligible_loss
from fastbp.training.sets import OwnSplit, Sets
from fastbp.training.settings import Settings
from fastbp.training.starting import two_digits


class Diverged(TrainingError):
    """`result` is the run or the search, whose loss curves show what happened."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class Checkpoint(NamedTuple):
    """What `resume` needs besides the training samples, which a run does not keep."""

    learner: Learner
    validation: Data | None
    sample_weight: Floats | None
    own_split: OwnSplit | None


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
    architecture: Architecture
    description: dict[str, Any]  # what its networks know of the data
    checkpoint: Checkpoint
    negligible_loss: float  # a fall by less than this does not count when T is chosen
    safer_eta: float | None  # for a diverged run, the η to try instead
    dead_from_the_start: bool

    @classmethod
    def of(cls, learner: Learner, data: PreparedData) -> "Run":
        """The result, once training is over. Its settings repeat it, however it was ended."""
        status, settings, record = learner.status or "interrupted", learner.settings, learner.record
        architecture = data.architecture(settings)
        if status in ("dropped", "interrupted"):
            settings = settings.but(stop_after=record.last.epoch)
        elif learner.usable and _is_dead(learner, data):
            status = "dead"
        dead_from_the_start = status == "dead" and (
            record.best.epoch == 0
            or output_is_dead(architecture, learner.starting_theta, data.training.x)
        )
        safer_eta = None
        if status == "diverged" and settings.eta:
            safe = settings.method.safe_eta(data, settings) or settings.eta
            safer_eta = min(safe, two_digits(settings.eta / 10))
        points = record.history.including(record.best, record.last).T.copy()
        return cls(
            settings,
            status,
            points[EPOCH].astype(np.int64),
            points[TRAIN_LOSS],
            points[VALIDATION_LOSS] if data.validation else np.empty(0),
            best=record.best,
            ended_at=learner.diverged_at if status == "diverged" else record.last.epoch,
            architecture=architecture,
            description=data.description(),
            checkpoint=Checkpoint(learner, data.validation, data.sample_weight, data.own_split),
            negligible_loss=negligible_loss(data, settings),
            safer_eta=safer_eta,
            dead_from_the_start=dead_from_the_start,
        )

    @property
    def best_epoch(self) -> int:
        """T, the epoch that `network` comes from."""
        return self.best.epoch

    @property
    def rank(self) -> tuple[float, ...]:
        return self.checkpoint.learner.rank

    # A search makes thousands of runs, and few are ever asked for their networks.
    @cached_property
    def network(self) -> Network:
        """The network at the lowest validation loss; the last one without a validation set."""
        return self._network(self.checkpoint.learner.record.best_theta, self.best_epoch)

    @cached_property
    def last(self) -> Network:
        """The network after the last epoch, or the last sound one of a diverged run."""
        return self._network(self.checkpoint.learner.record.last_theta, max(self.epochs, default=0))

    def checked(self, result: Any = None) -> "Run":
        """This run, as the answer to a call: raises if it diverged, and warns if it is dead.

        `result` is the search that it is the best of, if there is one.
        """
        if self.dead_from_the_start:
            warn(
                f"{DEAD_OUTPUT}. It was so from the start, so no eta can help; "
                "try other starts or the linear output"
            )
        elif self.status == "dead":
            warn(f"{DEAD_OUTPUT}. It died in training; try a smaller eta or the linear output")
        elif self.status == "diverged":
            raise Diverged(self.divergence(), result or self)
        return self

    def divergence(self) -> str:
        """What happened to a diverged run, and what to try."""
        advice = "" if self.settings.scale else ", or turn scaling on"
        if edited := edits.followed(self.architecture, self.settings.engine):
            return (
                f"training diverged at epoch {self.ended_at:,} with the edited "
                f"{' and '.join(edited)}; `fastbp check` shows whether the edit follows the "
                "equations, and if it does, try a smaller eta"
            )
        if not (self.ended_at and self.safer_eta):
            return f"the loss overflows; try smaller starting weights or lam{advice}"
        return (
            f"training diverged at epoch {self.ended_at:,} with eta = {self.settings.eta:g}; "
            f"try a smaller eta, such as {self.safer_eta:g}{advice}"
        )

    def sets_of(
        self, x: ArrayLike, t: ArrayLike, validation: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> Sets:  # fmt: skip
        """Samples for this run to train on again. Its own weights stand in if none are given.

        Rows that a search has split off these samples for validation stay out of training.
        """
        sets = Sets.check(x, t, validation, sample_weight, self.settings.output, self.last)
        sets = sets.without_held_out(self.checkpoint.own_split)
        if sample_weight is not None:
            return sets
        own = as_weights(self.checkpoint.sample_weight, len(sets.training.t), "sample_weight")
        return replace(sets, sample_weight=own)

    def network_at(self, theta: Floats, **description: Any) -> Network:
        """Weights in training's units, as a network of this run."""
        scaling, architecture = self.description["scaling"], self.architecture
        theta = scaling.fold(architecture, theta) if scaling else theta
        followed = edits.followed(architecture, self.settings.engine)
        known = self.description | {"settings": self.settings.plain(), "edits": followed}
        network = Network.from_theta(architecture, theta, **known | description)
        network.starting_theta = self.checkpoint.learner.starting_theta.astype(np.float64)
        return network

    def _network(self, theta: Floats, epoch: int) -> Network:
        curves = {"train": self.train_loss, "validation": self.validation_loss}
        at = int(np.searchsorted(self.epochs, epoch))
        return self.network_at(
            theta,
            settings=self.settings.plain() | {"best_epoch": int(epoch)},
            losses={name: float(curve[at]) for name, curve in curves.items() if len(curve)},
            status=self.status,
        )

    def __repr__(self) -> str:
        return f"<Run {self.status} at epoch {self.ended_at:,}, best at {self.best_epoch:,}>"


def _is_dead(learner: Learner, data: PreparedData) -> bool:
    """Whether the best network's output is dead. Its loss often rules that out, at no cost."""
    record, (_, t, weight) = learner.record, data.training
    # With one output and no weights, the typical loss is exactly that of a dead network.
    if t.shape[1] == 1 and weight is None and record.best.train_loss < 0.99 * data.typical_loss:
        return False
    return output_is_dead(data.architecture(learner.settings), record.best_theta, data.training.x)
