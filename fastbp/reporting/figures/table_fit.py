"""Pictures of a table's model: its predictions, its kinds of network and their training."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import FuncFormatter

from fastbp.base.samples import Floats, spread_out
from fastbp.reporting.figures import style
from fastbp.reporting.figures.columns import bars
from fastbp.workflows.fitting.result import Fit

MOST_POINTS = 3000


@style.default_settings()
def against_truth(targets: Sequence[str], t: Floats, outputs: Floats, rows: str) -> style.Picture:
    picture, all_axes = style.gallery(min(len(targets), style.MOST_PANELS))
    shown = spread_out(len(t), MOST_POINTS)
    size, alpha = (24, 0.7) if len(shown) < 300 else (9, 0.4)
    for k, axes in enumerate(all_axes):
        name, both = style.short(targets[k]), np.r_[t[shown, k], outputs[shown, k]]
        axes.plot(*[[both.min(), both.max()]] * 2, color=style.GREY, linewidth=1)
        axes.scatter(t[shown, k], outputs[shown, k], size, style.BLUE, alpha=alpha, linewidths=0)
        if 0 < 300 * both.min() < both.max() > 10 * np.median(both):  # a long tail
            style.log_scale(axes, "x")
            style.log_scale(axes, "y")
        rmse = style.number(np.sqrt(np.mean(np.square(outputs[:, k] - t[:, k]))))
        style.label(axes, f"{len(t):,} {rows}: RMSE {rmse}", f"true {name}", f"predicted {name}")
    return picture


@style.default_settings()
def kinds(fit: Fit) -> style.Picture:
    losses = fit.model.losses
    tried = [each for each in fit.tried if np.isfinite(each.loss)]
    lengths = np.array([losses.get("validation", losses["train"]), *(each.loss for each in tried)])
    lengths = lengths if fit.model.classes else np.sqrt(lengths)
    names = ["their mix", *(f"{each.name}: {each.share:.0%}" for each in tried)]
    colours = [style.ORANGE, *(style.BLUE if each.share else style.GREY for each in tried)]
    picture, axes = bars(names, lengths, list(map(style.number, lengths)), colours)
    rows = "held-out" if fit.held_out else "training"
    measure = "log loss" if fit.model.classes else "RMSE"
    style.label(axes, "The kinds of network, and their shares", f"{measure} on {rows} rows")
    return picture


@style.default_settings()
def loss(fit: Fit) -> style.Picture:
    (epochs, training, held_out, best), model = fit.curve, fit.model
    picture, (axes,) = style.panels(key=0.5)
    curves = {"training rows": training} | ({"held-out rows": held_out} if fit.held_out else {})
    values = np.concatenate(list(curves.values()))
    values = np.append(values[np.isfinite(values) & (values > 0)], [1e-32][: not values.any()])
    for number, (name, curve) in enumerate(curves.items()):
        axes.plot(epochs, np.maximum(curve, values.min()), "o", label=name, **style.look(number))
    axes.axvline(best, color=style.INK, linestyle=":", label=f"kept: epoch {style.number(best)}")
    axes.set_xlim(0, 1.03 * epochs[-1])
    axes.xaxis.set_major_formatter(FuncFormatter(style.number))
    style.log_range(axes, values.min(), values.max())
    squares = (
        "sum of the squared errors" if model.outputs > 1 else style.squared_units(model.target)
    )
    units = "log loss" if model.classes else f"loss ({squares})"
    style.label(axes, f"Loss while the {fit.tried[0].name!r} networks trained", "epoch", units)
    style.legend(picture, axes, 3)
    return picture
