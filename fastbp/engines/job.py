"""What fastbp adds round the loop over epochs: shuffling, a schedule, recording and Ctrl-C.

Training runs in slices of a few epochs, so that it can show its progress and be stopped.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.engines.compiler import njit
from fastbp.engines.primitives import Array

Flag = NDArray[np.bool_]  # of one entry, so that another thread can set it


class Slice(NamedTuple):
    """Some epochs in a row. The arrays have an entry for each."""

    first: int  # the number of the first one; training begins at epoch 1
    orders: NDArray[np.uint32]  # the sample orders; or a single one, which all epochs use
    rates: Floats  # the schedule's factor on η
    snapshot_rows: NDArray[np.intp]  # where to keep the weights after the epoch, or −1
    stop: Flag  # once it is set, the engine abandons its work
    beta2: float = 0.999  # Adam's
    decay: float = 0.0  # Adam's too: a pull on each weight that bypasses the running means


class Job(NamedTuple):
    slice: Slice
    snapshots: Array  # a row for each recorded epoch
    moments: Array  # the optimizer's running means, a row for each kind
    bias_correction: Floats  # Adam's


@njit
def epochs(job: Job) -> range:
    return range(job.slice.first, job.slice.first + len(job.slice.rates))


@njit
def order_of(job: Job, epoch: int) -> int:
    """Which of the slice's sample orders the epoch uses."""
    return epoch - job.slice.first if len(job.slice.orders) > 1 else 0


@njit
def sample_at(job: Job, epoch: int, position: int) -> int:
    return job.slice.orders[order_of(job, epoch), position]


@njit
def schedule(job: Job, epoch: int) -> float:
    return float(job.slice.rates[epoch - job.slice.first])


@njit
def interrupted(job: Job) -> bool:
    return job.slice.stop[0]


@njit
def record(job: Job, epoch: int, theta: Array) -> None:
    row = job.slice.snapshot_rows[epoch - job.slice.first]
    if row >= 0:
        for p in range(len(theta)):
            job.snapshots[row, p] = theta[p]
