"""Several runs as one, whose network is the mean of theirs."""

import copy

from fastbp.model.averaging import mean_network
from fastbp.training.run import Run
from fastbp.training.sets import Sets
from fastbp.training.settings import Settings


def require_averageable(settings: Settings, count: int) -> None:
    if count > 1 and settings.output != "linear":
        raise ValueError("only networks with a linear output can be averaged into one")


def averaged(runs: list[Run], sets: Sets | None) -> Run:
    """The first run, with the mean of all their networks as its `network`.

    The mean's losses are measured on `sets`, and have no penalty.
    """
    if len(runs) == 1:
        return runs[0]
    leader = copy.copy(runs[0])
    network = leader.network = mean_network([run.network for run in runs])
    if sets:
        network.losses = {"train": network.loss(*sets.training, sets.sample_weight)}
    if sets and sets.validation:
        network.losses["validation"] = network.loss(*sets.validation, sets.validation_weight)
    return leader
