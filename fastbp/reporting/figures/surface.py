"""Panels that show one output of a network, a quantity, against the samples.

The samples' t is D×K here, and `k` says which output is drawn.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from fastbp.base.samples import Floats, Samples
from fastbp.model.network import Network
from fastbp.reporting.figures import plane, style

MOST_KINKS = 40  # more lines would hide the surface
# The error map's colours span at least this share of the targets' range, so that errors which do
# not matter stay white.
LEAST_ERROR_SHOWN = 1e-3


def curve(
    axes: Axes, network: Network, samples: Samples, title: str, k: int = 0,
    last: Network | None = None,
) -> None:  # fmt: skip
    (box,), t = plane.box_round(samples.x), samples.t[:, k]
    x, size = plane.grid(box[None], 5 * plane.RESOLUTION), min(plane.dot_size(len(t)), 30)
    axes.scatter(samples.x, t, size, color=style.INK, linewidths=0, label="training samples")
    name = "network" if last is None else "the best network, at epoch T"
    axes.plot(x, _output(network, x, k), color=style.BLUE, linewidth=2, label=name, zorder=3)
    if last is not None:
        name = "the last network"
        axes.plot(x, _output(last, x, k), color=style.RED, linestyle="--", label=name, zorder=4)
    axes.set(xlim=box, ylim=plane.padded(t, 0.2)[0])
    style.label(axes, title, plane.names(network)[0], _target(network, k))


def against_truth(axes: Axes, network: Network, samples: Samples, title: str, k: int = 0) -> None:
    t, y = samples.t[:, k], _output(network, samples.x, k)
    (ends,) = plane.padded(np.concatenate([t, y]), 0.05)
    axes.plot(ends, ends, color=style.GREY, linestyle="--", label="exact")
    size = min(plane.dot_size(len(y)), 25)
    axes.scatter(t, y, size, color=style.BLUE, alpha=0.6, linewidths=0, label="samples")
    style.label(axes, title, f"true {_target(network, k)}", f"predicted {_target(network, k)}")


def surface(axes: Axes, network: Network, samples: Samples, title: str, k: int = 0) -> None:
    box, t, side = plane.frame(axes, network, samples.x, title), samples.t[:, k], plane.RESOLUTION
    y = _output(network, plane.grid(box, side), k).reshape(side, side)
    ((low, high),) = plane.padded(t, 0.02)
    image = axes.imshow(
        y, style.SEQUENTIAL, vmin=low, vmax=high, extent=tuple(box.ravel()),
        origin="lower", aspect="auto", interpolation="nearest",
    )  # fmt: skip
    if shows_kinks(network):
        kinks = LineCollection(_kinks(network, box), color="white", linewidth=0.9)
        axes.add_collection(kinks, autolim=False)
    many = len(t) > 100
    axes.scatter(
        samples.x[:, 0], samples.x[:, 1], plane.dot_size(len(t)), t,
        cmap=style.SEQUENTIAL, vmin=low, vmax=high,
        edgecolors=style.INK if many else style.RED, linewidths=0.3 if many else 1.5, zorder=3,
    )  # fmt: skip
    style.colour_bar(axes, image, f"output y; in the dots, {_target(network, k)}")


def error_map(axes: Axes, network: Network, samples: Samples, name: str) -> None:
    t = samples.t[:, 0]
    error = _output(network, samples.x, 0) - t
    sizes = np.sort(np.abs(error))
    title = f"Error on the {name} samples: at most {style.number(sizes[-1])}"
    plane.frame(axes, network, samples.x, title)
    # A few extreme errors would wash out all the others.
    most = max(sizes[int(0.995 * len(t))], LEAST_ERROR_SHOWN * np.ptp(plane.padded(t, 0.01)))
    dots = axes.scatter(
        samples.x[:, 0], samples.x[:, 1], 3 * plane.dot_size(len(t)) ** 0.8, error,
        cmap=style.DIVERGING, vmin=-most, vmax=most,
        edgecolors=style.INK, linewidths=0 if len(t) > 500 else 0.5,
    )  # fmt: skip
    style.colour_bar(axes, dots, f"output y − {_target(network, 0)}")


def shows_kinks(network: Network) -> bool:
    """Only the first hidden layer's kinks are straight, so deeper networks show none."""
    one_layer = len(network.architecture.layers) == 1 and network.hidden <= MOST_KINKS
    return one_layer and network.activation in ("relu", "leaky_relu")


def _output(network: Network, x: Floats, k: int) -> Floats:
    return network.forward(x).reshape(len(x), -1)[:, k]


def _target(network: Network, k: int) -> str:
    return style.short(network.output_names[k])


def _kinks(network: Network, box: Floats) -> list[Floats]:
    """For each unit, the line o1 = 0 as a segment that reaches across the box."""
    (w, b), centre, half = network.layers[0], box.mean(axis=1), (box[:, 1] - box[:, 0]) / 2
    segments = []
    for normal, offset in zip(w * half, b + w @ centre, strict=True):
        if abs(offset) < 2 * (length := np.hypot(*normal)):  # in a box that spans −1 to 1
            nearest, along = -offset / length * normal / length, normal[::-1] * [-2, 2] / length
            segments.append(centre + half * np.array([nearest - along, nearest + along]))
    return segments
