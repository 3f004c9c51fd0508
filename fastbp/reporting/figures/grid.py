"""The search: validation loss over η and λ, and what became of the starts."""

import math
import textwrap
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from fastbp.base.phrases import counted
from fastbp.reporting.figures import style
from fastbp.reporting.figures.curves import loss_units
from fastbp.training.run import Run
from fastbp.training.searching import Search
from fastbp.training.searching.failure_causes import SOLVED, count_causes

MOST_LABELLED_CELLS, MOST_TICKS = 100, 12


@style.default_settings()
def search(
    found: Search, target: str | None = None, solved_below: float | None = None
) -> style.Picture:
    """The best start of each η and λ. With `solved_below`, also how many starts got below that."""
    if solved_below is None:
        picture, (left,) = style.panels()
    else:
        picture, (left, right) = style.panels(2, width=11.6)
        _causes(right, found, solved_below)
    _cells(left, found, target)
    return picture


def _cells(axes: Axes, found: Search, target: str | None) -> None:
    winner = found.best.settings
    cells: dict[tuple[float, float], list[Run]] = defaultdict(list)
    for run in found.runs:
        if run.settings.layers == winner.layers:
            cells[run.settings.eta or 0.0, run.settings.lam].append(run)
    etas, lams = (sorted(set(values)) for values in zip(*cells, strict=True))
    losses = {
        cell: min(sound)
        for cell, runs in cells.items()
        if (sound := [run.best.validation_loss for run in runs if run.status != "diverged"])
    }
    # Shades follow the losses as they are printed, on a log scale of at least a factor of 2.
    least = found.best.negligible_loss
    logs = {cell: math.log(max(float(f"{loss:.3g}"), least)) for cell, loss in losses.items()}
    lowest = min(logs.values(), default=0.0)
    span = max(max(logs.values(), default=0.0) - lowest, math.log(2))
    look: dict[str, Any]
    for cell, runs in cells.items():
        column, row = etas.index(cell[0]), lams.index(cell[1])
        if cell in losses:
            shade = 1 - (logs[cell] - lowest) / span
            look = {"facecolor": colormaps[style.SEQUENTIAL](shade), "edgecolor": "white"}
            early = all(run.status in ("dropped", "diverged") for run in runs)
            text = "≈ 0" if losses[cell] < least else style.number(losses[cell])
            text += "\ndropped" * early
        else:
            shade, text = 1.0, "diverged"
            look = {"facecolor": "white", "edgecolor": "#cccccc", "hatch": "//"}
        axes.add_artist(Rectangle((column - 0.5, row - 0.5), 1, 1, **look))
        if cell == (winner.eta or 0.0, winner.lam):
            text += "\n★ chosen"
            look = {"fill": False, "edgecolor": style.RED, "linewidth": 3, "clip_on": False}
            axes.add_artist(Rectangle((column - 0.5, row - 0.5), 1, 1, zorder=3, **look))
        if len(cells) <= MOST_LABELLED_CELLS:
            colour, size = "white" if shade < 0.6 else style.INK, 9 if len(etas) < 8 else 6
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)

    for axis, values in ((axes.xaxis, etas), (axes.yaxis, lams)):
        places = np.arange(len(values))[:: -(-len(values) // MOST_TICKS)]
        axis.set_ticks(places, [style.number(values[place]) for place in places])
    axes.set(xlim=(-0.5, len(etas) - 0.5), ylim=(-0.5, len(lams) - 0.5))
    title = f"Best validation loss ({loss_units(found.best, target)})"
    style.label(axes, title, "learning rate η" if winner.eta else "lm has no η", "penalty λ")
    if not winner.eta:
        axes.set_xticks([])


def _causes(axes: Axes, found: Search, solved_below: float) -> None:
    causes = count_causes(found, solved_below)
    colours = [style.GREEN if cause == SOLVED else style.GREY for cause in causes]
    names = [textwrap.fill(cause, 11) for cause in causes]
    bars = axes.bar(names, list(causes.values()), color=colours)
    axes.locator_params("y", integer=True)
    axes.bar_label(bars)
    axes.margins(y=0.1)
    title = f"What became of {counted(sum(causes.values()), 'start')} at the chosen η and λ"
    style.label(axes, title, y="starts")
