"""Pictures of a table's columns: which of them matter, and how the prediction moves with them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fastbp.base.samples import Floats
from fastbp.model.ensemble.table_model import TableModel
from fastbp.reporting.figures import style
from fastbp.tables.columns import Column
from fastbp.workflows.fitting.effects import Effect

MOST_BARS, MOST_LINES, RUG_TICKS = 15, 5, 60


@style.default_settings()
def importances(model: TableModel, shares: Floats) -> style.Picture:
    order = np.argsort(-shares, kind="stable")[:MOST_BARS]
    names = [style.input_label(model.columns[c].name, c) for c in order]
    picture, axes = bars(names, shares[order], [f"{share:.0%}" for share in shares[order]])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    some = f"The {len(order)} of {len(shares):,}" if len(order) < len(shares) else "The"
    style.label(axes, f"{some} columns that matter most", "share of the prediction's movement")
    return picture


def bars(
    names: Sequence[str], lengths: Floats, texts: Sequence[str], colours: object = style.BLUE
) -> tuple[style.Picture, Axes]:
    """Level bars from the top down, with room for their names."""
    picture, (axes,) = style.panels()
    left, bottom, width, height = axes.get_position().bounds
    room = max(0.0, 0.0115 * max(map(len, names)) + 0.03 - left)
    axes.set_position((left + room, bottom, width - room, height))
    drawn = axes.barh(range(len(names)), lengths, 0.7, color=colours)
    axes.bar_label(drawn, texts, padding=4, fontsize=9)
    axes.set_yticks(range(len(names)), names, **style.plain("".join(names)))
    axes.set(ylim=(max(len(names), 4) - 0.5, -0.5), xlim=(0, 1.2 * max(lengths) or 1))
    return picture, axes


@style.default_settings()
def effects(model: TableModel, curves: Sequence[Effect]) -> style.Picture:
    """A panel for each column and target. The panels of one target have one scale."""
    panels = _panels(model, curves)
    names = [style.short(str(name), longest=20) for name in model.classes or model.targets]
    has_key = len(panels[0][1]) > 1
    picture, all_axes = style.gallery(len(panels), key=0.5 * has_key)
    scales = defaultdict(list)
    for axes, (curve, lines) in zip(all_axes, panels, strict=True):
        y_label = f"probability of {names[lines[0]]}" if not has_key else "probability"
        y_label = y_label if model.classes else f"predicted {names[lines[0]]}"
        scales[lines[0]].append(axes)
        field = model.columns[curve.column]
        places = np.arange(len(curve.values)) if field.categories else curve.values
        for number, k in enumerate(lines):
            look = style.look(number)
            look["marker"] = "osD^v"[number] if len(places) <= 12 else ""
            look |= {"linestyle": "", "markersize": 8} if field.categories else {"linewidth": 2}
            axes.plot(places, curve.outputs[:, k], label=names[k], **look)
        _column_axis(axes, field, curve)
        axes.yaxis.grid(color="#e6e6e6")
        style.label(axes, style.input_label(field.name, curve.column), "", y_label)
    for alike in scales.values():
        limits = np.array([axes.get_ylim() for axes in alike])
        for axes in alike:
            axes.set_ylim(limits[:, 0].min() - 0.03 * np.ptp(limits), limits[:, 1].max())
    if has_key:
        style.legend(picture, all_axes[0], len(panels[0][1]))
    return picture


def _panels(model: TableModel, curves: Sequence[Effect]) -> list[tuple[Effect, list[int]]]:
    """Each panel's curve, and which outputs it shows. Several targets share the panels out."""
    movement = np.array(
        [np.ptp(c.outputs, axis=0) if len(c.values) else np.zeros(model.outputs) for c in curves]
    )
    if model.classes:
        most = sorted(np.argsort(-movement.sum(axis=0))[:MOST_LINES].tolist())
        return [(curve, [1] if model.outputs == 2 else most) for curve in curves]
    targets = range(min(model.outputs, style.MOST_PANELS))
    count = style.MOST_PANELS // len(targets)
    return [(curves[c], [k]) for k in targets for c in sorted(np.argsort(-movement[:, k])[:count])]


def _column_axis(axes: Axes, field: Column, curve: Effect) -> None:
    if field.categories:
        count = len(curve.values)
        longest = max(6, 44 // count) if count <= 5 else 9
        names = [style.short(field.shown(v), f"value {v + 1:.0f}", longest) for v in curve.values]
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if count > 5 else {}
        )
        axes.set_xticks(range(count), names, fontsize=9, **slant, **style.plain("".join(names)))
        axes.set_xlim(-0.5, count - 0.5)
        return
    if len(curve.seen):
        ticks = np.quantile(curve.seen, np.linspace(0.01, 0.99, RUG_TICKS), method="nearest")
        rug: dict[str, Any] = {"color": style.GREY, "transform": axes.get_xaxis_transform()}
        axes.vlines(ticks, 0, 0.03, linewidth=0.8, **rug)
    if field.dates and len(curve.values) > 1:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(UTC, minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, UTC))
    elif not (curve.values % 1).any():
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
