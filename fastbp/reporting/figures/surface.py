"""What a network computes, drawn against the samples."""

import io
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter
from numpy.typing import ArrayLike
from PIL import Image

from fastbp.base.files import StrPath, replacing
from fastbp.base.samples import Floats, Samples, as_samples, column_ranges
from fastbp.model.columns import input_names
from fastbp.model.network import Network
from fastbp.reporting.figures import style

MOST_SAMPLES = 4000
RESOLUTION = 120
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 120, 2000


@style.default_settings()
def fit(
    network: Network, x: ArrayLike, t: ArrayLike, test: tuple[ArrayLike, ArrayLike] | None = None
) -> style.Picture:
    """One input: the curve. Two: the surface and the error map. More: predicted against true.

    Errors are shown on the pair `test` if it is given, else on the samples (x, t).
    """
    training = _shown(network, x, t)
    scored, name = (_shown(network, *test), "generalization") if test else (training, "training")
    if network.inputs != 2:
        picture, (axes,) = style.panels()
        if network.inputs == 1:
            _curve(axes, network, training, "The learned curve")
        else:
            _against_truth(axes, network, scored, f"Predicted against true, {name} samples")
        return picture
    picture, (left, right) = style.panels(2, width=11.6)
    _surface(left, network, training, "Output, training samples and each unit's kink")
    _error_map(right, network, scored, f"Error on the {name} samples")
    return picture


@style.default_settings()
def animate(
    frames: Iterable[tuple[int, Network]], x: ArrayLike, t: ArrayLike, path: StrPath
) -> None:
    """Write a GIF of (epoch, network) pairs, such as those that `fastbp.training.replay` yields."""
    images, shown = [], as_samples(x, t).thinned(MOST_SAMPLES)
    for epoch, network in frames:
        picture, (axes,) = style.panels(width=5.8)
        draw = {1: _curve, 2: _surface}.get(network.inputs, _against_truth)
        draw(axes, network, _shown(network, *shown), f"Epoch {epoch:,}")
        images.append(Image.open(io.BytesIO(picture.png())).convert("RGB"))
    durations = [FRAME_MILLISECONDS] * (len(images) - 1) + [LAST_FRAME_MILLISECONDS]
    with replacing(path) as file:
        images[0].save(
            file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0,
            comment=style.MAKER,
        )  # fmt: skip


def _shown(network: Network, x: ArrayLike, t: ArrayLike) -> Samples:
    x, t = as_samples(x, t)
    if x.shape[1] != network.inputs:
        raise ValueError(f"x has shape {x.shape}, but the network takes (rows, {network.inputs})")
    return Samples(x, t).thinned(MOST_SAMPLES)


def _names(network: Network) -> list[str]:
    return [style.input_label(name, i) for i, name in enumerate(input_names(network.columns))]


def _padded(values: Floats, share: float) -> Floats:
    """Each column's range, widened at both ends."""
    ranges = column_ranges(values.reshape(len(values), -1))
    span = ranges[:, 1:] - ranges[:, :1]
    return ranges + share * np.where(span > 0, span, 1 + np.abs(ranges[:, :1])) * [-1, 1]


def _dot_size(count: int) -> float:
    return float(np.clip(9000 / count, 5, 160))


def _curve(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    ((low, high),) = _padded(samples.x, 0.03)
    grid = np.linspace(low, high, 5 * RESOLUTION)
    size = min(_dot_size(len(samples.t)), 25)
    axes.scatter(
        samples.x, samples.t, size, color=style.ORANGE, linewidths=0, label="training samples"
    )
    axes.plot(grid, network.forward(grid[:, None]), color=style.BLUE, label="network")
    axes.set(xlim=(low, high), ylim=_padded(samples.t, 0.1)[0])
    style.label(axes, title, _names(network)[0], style.short(network.target))
    axes.legend(loc="upper left")


def _against_truth(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    y = network.forward(samples.x)
    (ends,) = _padded(np.concatenate([samples.t, y]), 0.05)
    axes.plot(ends, ends, color=style.GREY, linestyle="--", label="exact")
    size = min(_dot_size(len(y)), 25)
    axes.scatter(samples.t, y, size, color=style.BLUE, alpha=0.6, linewidths=0, label="samples")
    target = style.short(network.target)
    style.label(axes, title, f"true {target}", f"predicted {target}")
    axes.legend(loc="upper left")


def _surface(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    box = _frame(axes, network, samples, title)
    (left, right), (bottom, top) = box
    across, up = np.linspace(left, right, RESOLUTION), np.linspace(bottom, top, RESOLUTION)
    grid = np.stack(np.meshgrid(across, up), axis=-1)
    y = network.forward(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    ((low, high),) = _padded(samples.t, 0.02)
    image = axes.imshow(
        y, style.SEQUENTIAL, vmin=low, vmax=high, extent=(left, right, bottom, top),
        origin="lower", aspect="auto", interpolation="nearest",
    )  # fmt: skip
    many = len(samples.t) > 100
    faintness = float(np.clip(30 / network.hidden, 0.15, 1))
    kinks = LineCollection(_kinks(network, box), color="white", linewidth=0.9, alpha=faintness)
    axes.add_collection(kinks, autolim=False)
    axes.scatter(
        samples.x[:, 0], samples.x[:, 1], _dot_size(len(samples.t)), samples.t,
        cmap=style.SEQUENTIAL, vmin=low, vmax=high,
        edgecolors=style.INK if many else style.RED, linewidths=0.3 if many else 1.5, zorder=3,
    )  # fmt: skip
    _colour_bar(axes, image, style.short(network.target))


def _error_map(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    _frame(axes, network, samples, title)
    error = network.forward(samples.x) - samples.t
    # A few extreme errors would wash out all the others.
    most = np.sort(np.abs(error))[int(0.995 * len(error))] or 1e-16
    dots = axes.scatter(
        samples.x[:, 0], samples.x[:, 1], 3 * _dot_size(len(error)) ** 0.8, error,
        cmap=style.DIVERGING, vmin=-most, vmax=most,
        edgecolors=style.INK, linewidths=0 if len(error) > 500 else 0.5,
    )  # fmt: skip
    _colour_bar(axes, dots, f"output − target (units of {style.short(network.target)})")


def _frame(axes: Axes, network: Network, samples: Samples, title: str) -> Floats:
    box = _padded(samples.x, 0.2 if len(samples.t) < 20 else 0.03)
    axes.set(xlim=box[0], ylim=box[1])
    style.label(axes, title, *_names(network))
    return box


def _colour_bar(axes: Axes, colours: ScalarMappable, text: str) -> None:
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, 0.76 * width, height))
    beside = axes.figure.add_axes((left + 0.79 * width, bottom, 0.035 * width, height))
    bar = axes.figure.colorbar(colours, cax=beside, format=FuncFormatter(style.number))
    bar.set_label(text, **style.plain(text))


def _kinks(network: Network, box: Floats) -> list[Floats]:
    """For each unit, the line o1 = 0 as a segment that reaches across the box."""
    centre, half = box.mean(axis=1), (box[:, 1] - box[:, 0]) / 2
    segments = []
    for normal, offset in zip(network.w1 * half, network.b2 + network.w1 @ centre, strict=True):
        if abs(offset) < 2 * (length := np.hypot(*normal)):  # in a box that spans −1 to 1
            nearest, along = -offset / length * normal / length, normal[::-1] * [-2, 2] / length
            segments.append(centre + half * np.array([nearest - along, nearest + along]))
    return segments
