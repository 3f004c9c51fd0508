"""Which epochs have their losses recorded, and a record of them that stays small."""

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


def gap_after(epoch: int, settings: Settings) -> int:
    """Until the next power of two, the recorded epochs are the multiples of this gap."""
    growing = 2 ** (epoch // EVERY_EPOCH_UNTIL).bit_length()
    return settings.record_every or min(growing, LONGEST_GAP)


def next_recorded(epoch: int, settings: Settings) -> int:
    gap = gap_after(epoch, settings)
    return min(epoch - epoch % gap + gap, settings.last_epoch)


def recorded_epochs(after: int, until: int, settings: Settings, most: int) -> NDArray[np.int64]:
    """The first `most` recorded epochs in (after, until]. The last epoch is always recorded."""
    epochs: list[int] = []
    while after < until and len(epochs) < most:
        gap = gap_after(after, settings)
        end = min(until, max(2 ** after.bit_length(), EVERY_EPOCH_UNTIL))
        epochs += range(after - after % gap + gap, end + 1, gap)[:most]
        after = end
    if after == settings.last_epoch and after not in epochs[-1:]:
        epochs.append(after)
    return np.array(epochs[:most], np.int64)


def most_points(settings: Settings) -> int:
    """An upper bound, for estimates of memory."""
    gap = settings.record_every or LONGEST_GAP
    return min(MOST_POINTS, settings.epochs, 400 + settings.epochs // gap)


class History:
    """Every n-th recorded point, where n doubles whenever there would be more than MOST_POINTS."""

    def __init__(self) -> None:
        self.points = np.empty((0, len(Point._fields)))
        self.seen, self.stride = 0, 1

    def extend(self, points: Floats) -> None:
        kept = points[-self.seen % self.stride :: self.stride]
        self.points = np.concatenate([self.points, kept])
        self.seen += len(points)
        while len(self.points) > MOST_POINTS:
            self.points, self.stride = self.points[::2], 2 * self.stride

    def including(self, *points: Point) -> Floats:
        """The kept points, with these too even if thinning dropped them."""
        if self.stride == 1:
            return self.points
        merged = np.concatenate([self.points, points])
        return merged[np.unique(merged[:, 0], return_index=True)[1]]
