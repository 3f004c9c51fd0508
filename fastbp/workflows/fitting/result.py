"""What fitting a table gave."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.network import Network
from fastbp.training.run import Run
from fastbp.training.searching import Search
from fastbp.training.settings import Settings
from fastbp.workflows.fitting.rows import Rows

ON_TRAINING_ROWS = "on the training rows, since there are too few to hold any out"


class Curve(NamedTuple):
    """The losses of the model's leading network, or kind of network, in the targets' units."""

    epochs: np.ndarray
    train_loss: Floats
    validation_loss: Floats  # empty if no rows were held out
    best_epoch: float


class Tried(NamedTuple):
    """One kind of network that the default model tried."""

    name: str
    shape: str
    epochs: float
    loss: float  # on held-out rows
    share: float

    def plain(self) -> dict[str, object]:
        """For JSON, which has no infinity for a kind that diverged."""
        return self._asdict() | {"loss": self.loss if math.isfinite(self.loss) else None}


@dataclass(eq=False, kw_only=True)
class Fit:
    model: TableModel
    network: Network | None = None  # the same model, if it is one network on plain columns
    settings: Settings  # of the leading network
    curve: Curve
    networks_trained: int
    held_out: Rows | None = None  # the rows that choices were made on
    held_out_outputs: Floats | None = None  # from networks that never saw them
    tried: list[Tried] = field(default_factory=list)
    search: Search | None = None  # for a network of the user's own
    runs: list[list[Run]] | None = None  # of each part's members, if they can be resumed
    method: str = ""  # how the choices were made, in words
    for_new: "Fit | None" = None  # of the networks that answer for new values of one column

    @property
    def averaged(self) -> int:
        """How many trained networks the model is made of."""
        return self.model.settings.get("average", self.model.network_count)

    @property
    def saved(self) -> Network | TableModel:
        """The simplest thing that holds the model."""
        return self.network or self.model
