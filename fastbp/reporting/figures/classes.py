"""Pictures of a network that tells classes apart.

The samples' t holds each sample's class by its number here, from 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike

from fastbp.base.samples import Floats, Samples
from fastbp.model.network import Network
from fastbp.reporting.figures import plane, style
from fastbp.reporting.wording import percent

MARKERS = "o^sDv"
MOST_CLASSES = 20  # in a confusion matrix or a legend; the rarest are left out or pooled
STRONGEST_TINT = 0.45


def labels(network: Network) -> Sequence[Any]:
    return network.classes or (0, 1)


def probabilities(network: Network, x: Floats) -> Floats:
    """Rows × classes. A single sigmoid output is the probability of class 1."""
    y = network.forward(x)
    return y if y.ndim == 2 else np.column_stack([1 - y, y])


def colour(number: int) -> str:
    return style.COLOURS[number % len(style.COLOURS)]


def tints(shares: Floats) -> Floats:
    """RGB for each row of probabilities: the likeliest class's colour, paler where it is unsure."""
    second, first = np.partition(shares, -2, axis=1)[:, -2:].T
    colours = np.array([to_rgb(colour(k)) for k in range(shares.shape[1])])[shares.argmax(axis=1)]
    return 1 - STRONGEST_TINT * (first - second)[:, None] * (1 - colours)


def boundary(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    box, side = plane.frame(axes, network, samples.x, title), plane.RESOLUTION
    points = plane.grid(box, side)
    shares = probabilities(network, points)
    axes.imshow(
        tints(shares).reshape(side, side, 3), extent=tuple(box.ravel()), origin="lower",
        aspect="auto", interpolation="nearest",
    )  # fmt: skip
    second, first = np.partition(shares, -2, axis=1)[:, -2:].T
    likeliest = shares.argmax(axis=1)
    for k in np.unique(likeliest)[1:]:  # a class's region ends where its lead over the others does
        lead = shares[:, k] - np.where(likeliest == k, second, first)
        grids = (values.reshape(side, side) for values in (*points.T, lead))
        axes.contour(*grids, levels=[0], colors=style.INK, linewidths=1.2)
    size = plane.dot_size(len(samples.t))
    for k, name in _named(network, samples):
        across, up = samples.x[samples.t == k].T
        axes.scatter(
            across, up, size, colour(k), marker=MARKERS[k % len(MARKERS)],
            edgecolors=style.INK, linewidths=0.4, label=name, zorder=3,
        )  # fmt: skip


def probability_curves(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    """For one input. Below the curves, each class's samples stand in a row."""
    box = plane.box_round(samples.x)
    x = plane.grid(box, 5 * plane.RESOLUTION)
    shares, named = probabilities(network, x), _named(network, samples)
    for row, (k, name) in enumerate(named, start=1):
        axes.plot(x, shares[:, k], label=name, **style.look(k))
        own = samples.x[samples.t == k, 0]
        axes.plot(own, np.full(len(own), -0.2 * row / (len(named) + 1)), "|", color=colour(k))
    axes.set(xlim=box[0], ylim=(-0.2, 1.03), yticks=np.linspace(0, 1, 5))
    style.label(axes, title, plane.names(network)[0], "probability")


@style.default_settings()
def confusion(
    true: ArrayLike, predicted: ArrayLike, classes: Sequence[Any] | None = None,
    title: str = "Confusion matrix",
) -> style.Picture:  # fmt: skip
    """How often each true label got each predicted one. `classes` gives their order."""
    truths, guesses = np.asarray(true, object).tolist(), np.asarray(predicted, object).tolist()
    if np.ndim(truths) != 1 or np.shape(truths) != np.shape(guesses) or not truths:
        raise ValueError("true and predicted must each hold one label for every sample")
    known = [] if classes is None else list(classes)
    known += sorted(
        {*truths, *guesses} - set(known), key=lambda label: (isinstance(label, str), label)
    )
    numbers = {label: k for k, label in enumerate(known)}
    picture, (axes,) = style.panels(key=room_for_names(known))
    true, predicted = (np.array([numbers[label] for label in each]) for each in (truths, guesses))
    matrix(axes, true, predicted, known, title)
    return picture


def matrix(
    axes: Axes, true: np.ndarray, predicted: np.ndarray, labels: Sequence[Any], title: str
) -> None:
    title += f": {percent(np.mean(true == predicted))} of {len(true):,} right"
    kept = _commonest(true, len(labels))
    names = [_label(labels[k], k, longest=10) for k in kept] + ["others"] * (
        len(kept) < len(labels)
    )
    places = np.full(len(labels), len(kept))
    places[kept] = np.arange(len(kept))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (places[true], places[predicted]), 1)
    # Shades are shares of each true class, and their root, so that rare mistakes still show.
    shades = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    axes.imshow(shades, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    size = float(np.clip(100 / len(names), 5.5, 13))
    for row, column in np.argwhere(counts):
        ink = "white" if shades[row, column] > 0.6 else style.INK
        count = f"{counts[row, column]:,}"
        axes.text(column, row, count, ha="center", va="center", color=ink, fontsize=size)
    text: dict[str, Any] = {"fontsize": min(size + 1, 10), **style.plain("".join(names))}
    axes.set_yticks(range(len(names)), names, **text)
    if _slanted(labels):
        text |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **text)
    style.label(axes, title, "predicted class", "true class")


def room_for_names(labels: Sequence[Any]) -> float:
    """The inches that a confusion matrix needs below its panel."""
    return 0.5 if _slanted(labels) else 0.0


def _slanted(labels: Sequence[Any]) -> bool:
    """Whether the names are too long to stand side by side."""
    return len(labels[:MOST_CLASSES]) * min(10, max(len(str(label)) for label in labels)) > 50


def _commonest(codes: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argsort(-np.bincount(codes, minlength=count), kind="stable")[:MOST_CLASSES])


def _named(network: Network, samples: Samples) -> list[tuple[int, str]]:
    known = labels(network)
    return [
        (k, _label(known[k], k) if isinstance(known[k], str) else f"class {known[k]}")
        for k in _commonest(samples.t, len(known)).tolist()
    ]


def _label(label: Any, number: int, longest: int = style.LONGEST_NAME) -> str:
    # A legend would skip a name that begins with an underscore.
    return style.short(str(label), f"class {number + 1}", longest).replace("_", " ")
