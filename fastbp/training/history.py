"""Which epochs have their losses recorded, and a record of them that stays small."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.training.settings import Settings

EVERY_EPOCH_UNTIL = 64  # from there on, the gap doubles each time that the epoch's number does
LONGEST_GAP = 256
MOST_POINTS = 4096


class Point(NamedTuple):
    epoch: int
    train_loss: float
    validation_loss: float
    # What networks and epochs are chosen by. It is the validation loss, except that each of
    # several targets is measured against its own spread, so that their units do not matter,
    # and that it is rounded to the least amount that matters.
    score: float


EPOCH, TRAIN_LOSS, VALIDATION_LOSS, SCORE = range(4)  # the columns of an array of points


def gap_after(epoch: int, settings: Settings) -> int:
    """Until the next power of two, the recorded epochs are the multiples of this gap."""
    growing = 2 ** (epoch // EVERY_EPOCH_UNTIL).bit_length()
    return settings.record_every or min(growing, LONGEST_GAP)


def next_recorded(epoch: int, settings: Settings) -> int:
    gap = gap_after(epoch, settings)
    return min(epoch - epoch % gap + gap, settings.last_epoch)


def is_on_schedule(epoch: int, settings: Settings) -> bool:
    """Whether the epoch would be recorded even if it were not the last."""
    return epoch % gap_after(max(epoch - 1, 0), settings) == 0


def recorded_epochs(after: int, until: int, settings: Settings, most: int) -> NDArray[np.int64]:
    """The first `most` recorded epochs in (after, until]. The last epoch is always recorded."""
    epochs: list[int] = []
    while after < until and len(epochs) < most:
        gap = gap_after(after, settings)
        end = min(until, max(2 ** after.bit_length(), EVERY_EPOCH_UNTIL))
        epochs += range(after - after % gap + gap, end + 1, gap)[:most]
        if end == settings.last_epoch and end not in epochs[-1:]:
            epochs.append(end)
        after = end
    return np.array(epochs[:most], np.int64)


def milestones(last: int) -> list[int]:
    """The epochs that a run is pictured at: 0 to 8, and then four for each doubling."""
    later = (leading << shift for shift in range(1, last.bit_length()) for leading in range(4, 8))
    return [epoch for epoch in (*range(8), *later) if epoch <= last]


@functools.lru_cache(maxsize=64)
def milestone_rows(epochs: bytes) -> NDArray[np.intp]:
    """Which of some float64 epochs are milestones. All networks of a group ask about the same."""
    values = np.frombuffer(epochs)
    return np.flatnonzero(np.isin(values, milestones(int(values.max(initial=0)))))


def most_points(settings: Settings) -> int:
    """An upper bound, for estimates of memory."""
    gap = settings.record_every or LONGEST_GAP
    return min(MOST_POINTS, settings.epochs, 400 + settings.epochs // gap)


class History(NamedTuple):
    """Every n-th recorded point, where n doubles whenever there would be more than MOST_POINTS."""

    points: Floats = np.empty((0, len(Point._fields)))
    seen: int = 0
    stride: int = 1

    def extended(self, new: Floats) -> "History":
        points = np.concatenate([self.points, new[-self.seen % self.stride :: self.stride]])
        stride = self.stride
        while len(points) > MOST_POINTS:
            points, stride = points[::2], 2 * stride
        return History(points, self.seen + len(new), stride)

    def including(self, *points: Point) -> Floats:
        """The kept points, with these too even if thinning dropped them."""
        if self.stride == 1:
            return self.points
        merged = np.concatenate([self.points, points])
        return merged[np.unique(merged[:, EPOCH], return_index=True)[1]]
