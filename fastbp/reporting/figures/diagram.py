"""The network itself: units and weights."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from fastbp.base.samples import Floats, as_floats
from fastbp.engines.architecture import Layer
from fastbp.model.diagnosis import dead_units
from fastbp.model.network import Network
from fastbp.reporting.figures import style
from fastbp.reporting.wording import network_words
from fastbp.tables.columns import input_names

MOST_UNITS = 32  # of a single hidden layer
MOST_IN_A_COLUMN = 16  # of any other layer, and of the inputs
MOST_LABELLED_EDGES, MOST_NUMBERED_LAYERS = 16, 12
NEXT_TO_NOTHING = 1e-5  # as a share of the layer's largest weight
BACKED = {"facecolor": "white", "edgecolor": "none", "pad": 1.0}


@style.default_settings()
def network(model: Network, x: ArrayLike | None = None) -> style.Picture:
    """Edges are as thick as their weights are large. Units that are off on all of x are marked."""
    architecture, L = model.architecture, len(model.layers)
    # In raw units, an input's weights would say more about its scale than about its influence.
    theta = model.scaling.unfold(architecture, model.theta) if model.scaling else model.theta
    layers = architecture.split(theta)
    shown = _strongest_units(layers)
    places = [_column(l, len(units)) for l, units in enumerate(shown)]
    tallest = max(map(len, shown))

    width = min(7.2 + 1.1 * max(L - 2, 0), 15.0)
    picture = style.Picture(figsize=(width, 4.6 if tallest <= 12 else 6.4), facecolor="white")
    margin = 1.7 * L / (width - 3.4)  # room for the names, in the layers' spacing
    axes = picture.add_axes((0.02, 0.08, 0.96, 0.83), xlim=(-margin, L + margin), ylim=(1, 0))
    axes.set_axis_off()
    for l, (w, _) in enumerate(layers):
        _draw_edges(axes, w[np.ix_(shown[l + 1], shown[l])], places[l], places[l + 1])
    area = float(np.clip(min(3600 / tallest, 40_000 / L**2), 10, 700))
    across, down = np.concatenate(places).T
    axes.scatter(across, down, area, color="white", edgecolors=style.INK, zorder=3)

    key = [
        Line2D([], [], color=style.BLUE, label="positive weight"),
        Line2D([], [], color=style.RED, linestyle="--", label="negative weight"),
    ]
    if x is not None and model.activation == "relu" and model.hidden:
        dead = dead_units(architecture, model.theta, as_floats(x, "x").reshape(-1, model.inputs))
        marked = np.concatenate([places[l][off[shown[l]]] for l, off in enumerate(dead, start=1)])
        axes.scatter(
            marked[:, 0], marked[:, 1], area, color=style.GREY, edgecolors=style.INK, zorder=4
        )
        label = f"dead units: {sum(off.sum() for off in dead)}"
        key.append(Line2D([], [], color=style.GREY, marker="o", markersize=9, ls="", label=label))
    _write_names(axes, model, shown, places, area)
    if L <= 2 and sum(w.size for w, _ in layers) <= MOST_LABELLED_EDGES:
        _write_weights(axes, model, places)

    partly = tuple(map(len, shown)) != architecture.sizes
    title = f"The {network_words(architecture)}" + "; only the strongest units are shown" * partly
    style.label(axes, title)
    picture.legend(handles=key, loc="lower center", ncols=3, frameon=False)
    return picture


def _strongest_units(layers: list[Layer]) -> list[np.ndarray]:
    """For the inputs and each layer, the units whose weights in and out are largest."""
    into = [1.0, *(np.linalg.norm(w, axis=1) for w, _ in layers)]
    out_of = [*(np.linalg.norm(w, axis=0) for w, _ in layers), 1.0]
    most = [MOST_IN_A_COLUMN] * len(into)
    if len(layers) == 2:
        most[1] = MOST_UNITS
    return [np.sort(np.argsort(-a * b)[:n]) for a, b, n in zip(into, out_of, most, strict=True)]


def _column(position: int, count: int) -> Floats:
    return np.column_stack([np.full(count, position), (np.arange(count) + 0.5) / count])


def _draw_edges(axes: Axes, w: Floats, below: Floats, above: Floats) -> None:
    sizes = w.ravel() / (np.abs(w).max() or 1.0)
    crowded = w.size > 100  # the weak edges then fade, so that the strong ones can be followed
    edges = LineCollection(
        [(a, b) for b, a in itertools.product(above, below)],
        linewidths=0.3 + (1.5 if crowded else 2.7) * np.abs(sizes),
        alpha=0.05 + 0.75 * np.abs(sizes) if crowded else 0.8,
        colors=[style.BLUE if size >= 0 else style.RED for size in sizes],
        linestyles=["-" if size >= 0 else "--" for size in sizes],
    )
    axes.add_collection(edges)


def _write_names(
    axes: Axes, model: Network, shown: list[np.ndarray], places: list[Floats], area: float
) -> None:
    """The inputs' and the outputs' names beside them, and each hidden unit's number j in it."""

    def beside(place: Floats, name: str, side: int) -> None:
        axes.annotate(
            name, tuple(place), (side * (area**0.5 / 2 + 5), 0), textcoords="offset points",
            ha="left" if side > 0 else "right", va="center", fontsize=9, **style.plain(name),
        )  # fmt: skip

    inputs = input_names(model.columns)
    for place, i in zip(places[0], shown[0], strict=True):
        beside(place, style.short(inputs[i], f"input {i + 1}", longest=20), -1)
    for place, k in zip(places[-1], shown[-1], strict=True):
        name = style.short(model.output_names[k], longest=16)
        beside(place, "output y" if model.output_names == ["t"] else f"y: {name}", 1)
    if len(shown) <= MOST_NUMBERED_LAYERS:
        look = {"fontsize": min(area**0.5 / 2, 9), "ha": "center", "va": "center_baseline"}
        for units, column in zip(shown[1:-1], places[1:-1], strict=True):
            for j, (across, down) in zip(units, column, strict=True):
                axes.text(across, down, str(j + 1), zorder=5, **look)


def _write_weights(axes: Axes, model: Network, places: list[Floats]) -> None:
    def write(place: Floats, name: str, value: float, largest: float) -> None:
        if abs(value) < NEXT_TO_NOTHING * largest:
            text = f"{name} ≈ 0".strip()
        else:
            text = f"{name} = {style.number(value)}" if name else style.number(value)
        axes.text(place[0], place[1], text, ha="center", va="center", fontsize=9, bbox=BACKED)

    for l, (w, b) in enumerate(model.layers):
        below, above, largest = places[l], places[l + 1], np.abs(w).max()
        # Where several edges meet, the labels keep away from that end.
        along = 0.7 if len(above) >= len(below) else 0.4
        for (j, i), weight in np.ndenumerate(w):
            write(below[i] + along * (above[j] - below[i]), "", weight, largest)
        name = f"b{l + 2}" if len(model.layers) == 2 and model.outputs == 1 else "b"
        for place, bias in zip(above, b, strict=True):
            outwards = min(0.08, 0.4 / len(above)) * (1 if place[1] > 0.5 else -1)
            write(place + [0.15 * (l + 2 == len(places)), outwards], name, bias, largest)
