"""The frames behind report.html's slider, for a network with one or two inputs.

Each picture's frames lie one below another in a single PNG, and the page shows one of them at a
time. So the page computes nothing itself, and without scripts it shows the frame at T.
"""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from PIL import Image

from fastbp.base.samples import Floats, Samples
from fastbp.engines import vectorized
from fastbp.model.network import Network
from fastbp.reporting.figures import classes, fitted, plane, style
from fastbp.training.replay import milestone_weights, twin_follows
from fastbp.training.run import Run

SURFACE_SIDE, CURVE_SIDE, UNIT_SIDE = 72, 320, 24  # pixels; the browser smooths them
SHADES = 48
MOST_UNITS, MOST_IN_A_LAYER = 72, 24
MOST_DOTS, MOST_CURVE_POINTS = 300, 200


class Frame(NamedTuple):
    epoch: int
    text: str
    across: float  # its place on the loss curve, in percent of the graph's width


class Layer(NamedTuple):
    units: int
    strips: list[str]  # for the first of those units


@dataclass
class Film:
    """A strip is a PNG in base64. Places are percentages, from the top left corner."""

    frames: list[Frame]
    best: int  # the frame at T
    fit: str
    dots: list[tuple[float, float, str]]  # the training samples, with their colours
    ranges: list[list[str]]  # of the picture's horizontal and vertical axes
    layers: list[Layer]
    curves: dict[str, str]  # the points of each loss curve
    loss_range: list[str]


def of(run: Run, x: Floats, t: Floats) -> Film | None:
    """x and t are the run's training set. None if the network has no picture in a plane."""
    network = run.last
    if network.inputs > 2 or network.outputs > (2 if network.classes else 1):
        return None
    thetas = milestone_weights(run, x, t)
    epochs, networks = list(thetas), [run.network_at(theta) for theta in thetas.values()]
    samples = fitted.checked(network, x, t)
    box, values = plane.box_round(x), samples.t.reshape(len(x))
    (heights,) = plane.padded(values.astype(float), 0.2 if network.inputs == 1 else 0.02)
    colours = _palette(_class_tints if samples.t.ndim == 1 else colormaps[style.SEQUENTIAL])
    points = plane.grid(box, CURVE_SIDE if network.inputs == 1 else SURFACE_SIDE)
    # Of two classes, the last output is the second one's probability.
    y = np.array([each.forward(points).reshape(len(points), -1)[:, -1] for each in networks])
    curves, loss_range = _loss_curves(run)
    return Film(
        frames=[Frame(epoch, _caption(run, epoch), _across(run, epoch).item()) for epoch in epochs],
        best=epochs.index(run.best_epoch),
        fit=_strip(_share(y, heights), network.inputs, colours),
        dots=_dots(samples.thinned(MOST_DOTS), box, heights, colours),
        ranges=[list(map(style.number, ends)) for ends in [*box, heights][:2]],
        layers=_hidden_units(networks, box) if twin_follows(run) else [],
        curves=curves,
        loss_range=loss_range,
    )


def _hidden_units(networks: list[Network], box: Floats) -> list[Layer]:
    """Each unit's h, on one scale through all frames, so that its growth can be seen."""
    architecture = networks[0].architecture
    most = min(MOST_IN_A_LAYER, max(1, MOST_UNITS // max(1, len(architecture.layers))))
    points = plane.grid(box, UNIT_SIDE if len(box) == 2 else 2 * UNIT_SIDE)
    frames = []
    with np.errstate(all="ignore"):
        for network in networks:
            h, own = points, []
            for layer in network.layers[:-1]:
                h = vectorized.on_arrays(architecture.functions.activation, h @ layer.w.T + layer.b)
                own.append(h[:, :most].T)
            frames.append(own)
    colours, layers = _palette(colormaps[style.DIVERGING]), []
    for units, values in zip(architecture.layers, zip(*frames, strict=True), strict=True):
        by_unit = np.stack(values, axis=1)
        sizes = 1.4 * np.abs(by_unit).max(axis=(1, 2), keepdims=True)
        shares = 0.5 + 0.5 * by_unit / np.where(sizes > 0, sizes, 1)
        layers.append(Layer(units, [_strip(unit, len(box), colours) for unit in shares]))
    return layers


def _strip(shares: Floats, inputs: int, colours: np.ndarray) -> str:
    """From frames × grid points of values from 0 to 1: colours for two inputs, a line for one."""
    shares = np.nan_to_num(shares)
    if inputs == 2:
        side = round(shares.shape[1] ** 0.5)
        pictures = shares.reshape(-1, side, side)
    else:
        pictures = _line(shares)
        colours = _palette(lambda ink: 1 - ink[:, None] * (1 - np.array(to_rgb(style.BLUE))))
    image = Image.fromarray(_shade(pictures[:, ::-1].reshape(-1, pictures.shape[2])))
    image.putpalette(colours.tobytes())
    image.save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _line(heights: Floats) -> Floats:
    """How much of each pixel a line covers: frames × rows × columns, the lowest row first."""
    side = heights.shape[1]
    level = (side * heights.clip(-1, 2)).astype(np.float32)[:, None, :]
    distance = np.abs(np.arange(side, dtype=np.float32)[:, None] + 0.5 - level)
    return 1.7 - distance / np.hypot(1, np.gradient(level, axis=2))


def _dots(
    samples: Samples, box: Floats, heights: Floats, colours: np.ndarray
) -> list[tuple[float, float, str]]:
    t = samples.t.reshape(-1)
    if len(box) == 1:
        up, fills = _share(t, heights), [style.INK] * len(t)
    elif samples.t.ndim == 1:
        up, fills = _share(samples.x[:, 1], box[1]), [classes.colour(k) for k in t]
    else:
        up = _share(samples.x[:, 1], box[1])
        fills = [to_hex(colours[shade] / 255) for shade in _shade(_share(t, heights))]
    across = _share(samples.x[:, 0], box[0])
    return list(zip((100 * across).round(1), (100 - 100 * up).round(1), fills, strict=True))


def _loss_curves(run: Run) -> tuple[dict[str, str], list[str]]:
    """On log scales, in a graph of 100 by 100."""
    spread_out = np.geomspace(1, run.epochs[-1] + 1, MOST_CURVE_POINTS).round() - 1
    kept = np.unique(np.searchsorted(run.epochs, spread_out))
    losses = {"training": run.train_loss, "validation": run.validation_loss}
    logs = {
        name: np.log(np.maximum(loss[kept], run.negligible_loss))
        for name, loss in losses.items()
        if len(loss)
    }
    (ends,) = plane.padded(np.concatenate(list(logs.values())), 0.0)
    across, curves = _across(run, run.epochs[kept]), {}
    for name, log in logs.items():
        down = 100 - 100 * _share(log, ends)
        curves[name] = " ".join(f"{a:g},{d:.1f}" for a, d in zip(across, down, strict=True))
    return curves, [style.number(end) for end in np.exp(ends)]


def _across(run: Run, epochs: Floats | int) -> Floats:
    return np.round(100 * np.log1p(epochs) / np.log1p(max(run.epochs[-1], 1)), 1)


def _caption(run: Run, epoch: int) -> str:
    return f"Epoch {epoch:,}" + ", which is T" * (epoch == run.best_epoch)


def _share(values: Floats, ends: Floats) -> Floats:
    return (values - ends[0]) / (ends[1] - ends[0] or 1.0)


def _shade(shares: Floats) -> np.ndarray:
    return (shares.clip(0, 1) * (SHADES - 1) + 0.5).astype(np.uint8)


def _palette(colour_of: Callable[[Floats], Floats]) -> np.ndarray:
    return (255 * colour_of(np.linspace(0, 1, SHADES))[:, :3]).round().astype(np.uint8)


def _class_tints(second: Floats) -> Floats:
    return classes.tints(np.column_stack([1 - second, second]))
