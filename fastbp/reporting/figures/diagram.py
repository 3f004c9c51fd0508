"""The network itself: units and weights."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from fastbp.base.samples import Floats, as_floats
from fastbp.engines.architecture import named_parts
from fastbp.model.columns import input_names
from fastbp.model.diagnosis import dead_units
from fastbp.model.network import Network
from fastbp.reporting.figures import style

MOST_UNITS, MOST_INPUTS = 32, 16
MOST_LABELLED_EDGES = 16
BACKED = {"facecolor": "white", "edgecolor": "none", "pad": 1.0}


@style.default_settings()
def network(model: Network, x: ArrayLike | None = None) -> style.Picture:
    """Edges are as thick as their weights are large. Units that are off on all of x are marked."""
    # In raw units, an input's weights would say more about its scale than about its influence.
    w1, _, w2, _ = named_parts(
        model.scaling.unfold(model.architecture, model.theta) if model.scaling else model.theta,
        model.inputs,
    )
    units = _largest(np.abs(w2) * np.linalg.norm(w1, axis=1), MOST_UNITS)
    inputs = _largest(np.abs(w2) @ np.abs(w1), MOST_INPUTS)
    dead = np.zeros(model.hidden, bool)
    if x is not None:
        (dead,) = dead_units(
            model.architecture, model.theta, as_floats(x, "x").reshape(-1, model.inputs)
        )

    picture = style.Picture(figsize=(7.2, 4.6 if len(units) <= 12 else 6.4), facecolor="white")
    axes = picture.add_axes((0.02, 0.08, 0.96, 0.83), xlim=(-0.9, 2.7), ylim=(1, 0))
    axes.set_axis_off()
    left, middle, (right,) = _layer(0, len(inputs)), _layer(1, len(units)), _layer(2, 1)
    edges = [(a, b) for b in middle for a in left] + [(b, right) for b in middle]
    sizes = np.concatenate([_relative(w1[np.ix_(units, inputs)].ravel()), _relative(w2[units])])
    axes.add_collection(
        LineCollection(
            edges, linewidths=0.3 + 2.7 * np.abs(sizes), alpha=0.8,
            colors=[style.BLUE if size >= 0 else style.RED for size in sizes],
            linestyles=["-" if size >= 0 else "--" for size in sizes],
        )
    )  # fmt: skip
    area = float(np.clip(2400 / max(len(units), len(inputs)), 60, 700))
    nodes = np.concatenate([left, middle, [right]])
    axes.scatter(nodes[:, 0], nodes[:, 1], area, color="white", edgecolors=style.INK, zorder=3)
    axes.scatter(
        middle[dead[units], 0],
        middle[dead[units], 1],
        area / 2,
        color=style.INK,
        marker="x",
        zorder=4,
    )

    names = input_names(model.columns)
    for (_, height), i in zip(left, inputs, strict=True):
        name = style.input_label(names[i], i)
        axes.text(-0.13, height, name, ha="right", va="center", fontsize=9, **style.plain(name))
    target = style.short(model.target)
    axes.text(2.13, right[1], target, va="center", fontsize=9, **style.plain(target))
    if len(edges) <= MOST_LABELLED_EDGES:
        _write_weights(axes, model, edges, middle, right)

    title = f"The {model.inputs}-{model.hidden}-1 network, {model.output} output"
    if len(units) < model.hidden or len(inputs) < model.inputs:
        title += f": its {len(units)} strongest units and {len(inputs)} inputs"
    style.label(axes, title)
    key = [
        Line2D([], [], color=style.BLUE, label="positive weight"),
        Line2D([], [], color=style.RED, linestyle="--", label="negative weight"),
    ]
    if x is not None:
        key += [
            Line2D([], [], color=style.INK, marker="x", ls="", label=f"dead units: {dead.sum()}")
        ]
    picture.legend(handles=key, loc="lower center", ncols=3, frameon=False)
    return picture


def _write_weights(axes: Axes, model: Network, edges: list, middle: Floats, right: Floats) -> None:
    def write(place: Floats, text: str) -> None:
        axes.text(place[0], place[1], text, ha="center", va="center", fontsize=9, bbox=BACKED)

    for (start, end), weight in zip(edges, [*model.w1.ravel(), *model.w2], strict=True):
        write(start + (0.68 if start[0] == 0 else 0.45) * (end - start), style.number(weight))
    for place, bias in zip(middle, model.b2, strict=True):
        outwards = min(0.08, 0.4 / len(middle)) * (1 if place[1] > 0.5 else -1)
        write(place + [0, outwards], f"b2 = {style.number(bias)}")
    write(right + [0.2, -0.08], f"b3 = {style.number(model.b3)}")


def _layer(position: int, count: int) -> Floats:
    return np.column_stack([np.full(count, position), (np.arange(count) + 0.5) / count])


def _largest(strengths: Floats, count: int) -> np.ndarray:
    return np.sort(np.argsort(-strengths)[:count])


def _relative(weights: Floats) -> Floats:
    return weights / (np.abs(weights).max() or 1.0)
