"""The part of the input space that a picture shows, for networks with one or two inputs."""

import numpy as np
from matplotlib.axes import Axes

from fastbp.base.samples import Floats, column_ranges
from fastbp.model.network import Network
from fastbp.reporting.figures import style
from fastbp.tables.columns import input_names

RESOLUTION = 120


def padded(values: Floats, share: float) -> Floats:
    """Each column's range, widened at both ends."""
    ranges = column_ranges(values.reshape(len(values), -1))
    span = ranges[:, 1:] - ranges[:, :1]
    return ranges + share * np.where(span > 0, span, 1 + np.abs(ranges[:, :1])) * [-1, 1]


def box_round(x: Floats) -> Floats:
    """The least and the greatest value to show of each input."""
    return padded(x, 0.2 if len(x) < 20 and x.shape[1] == 2 else 0.03)


def grid(box: Floats, side: int) -> Floats:
    """The centres of `side` cells along each input, row by row from the lowest one."""
    centres = (np.arange(side) + 0.5) / side
    axes = [low + (high - low) * centres for low, high in box]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(box))


def names(network: Network) -> list[str]:
    return [style.input_label(name, i) for i, name in enumerate(input_names(network.columns))]


def frame(axes: Axes, network: Network, x: Floats, title: str) -> Floats:
    """Set up the axes for two inputs, and return their box."""
    box = box_round(x)
    axes.set(xlim=box[0], ylim=box[1])
    axes.locator_params(nbins=5)
    style.label(axes, title, *names(network))
    return box


def dot_size(count: int) -> float:
    return float(np.clip(9000 / count, 5, 160))
