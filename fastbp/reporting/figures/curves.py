"""Losses against the epoch: of one run, or of several side by side."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter

from fastbp.base.samples import Floats
from fastbp.reporting.figures import style
from fastbp.training.run import Run
from fastbp.training.searching import Search

MOST_OTHERS, MOST_CURVES = 64, 12
LOG_EPOCHS_FROM = 2000  # a longer run does nearly all its falling in its first pixels
HIGHEST_SHOWN = 100  # times the starting loss; a diverging curve would flatten all the others


@style.default_settings()
def loss(result: Run | Search, target: str | None = None) -> style.Picture:
    """Losses (3) and (5) against the epoch, with T marked; for a search, other starts too."""
    run = result.best if isinstance(result, Search) else result
    picture, (axes,) = style.panels(key=0.5)
    floor = run.negligible_loss
    epoch_axis(axes, run.ended_at)
    loss_axis(axes, [run.train_loss, run.validation_loss], floor, run.status == "diverged")
    _draw_curve(
        axes, run, run.train_loss, color=style.BLUE, linewidth=2, zorder=3,
        label="training loss (3), with the penalty",
    )  # fmt: skip
    if len(run.validation_loss):
        _draw_curve(
            axes, run, run.validation_loss, color=style.ORANGE, linestyle="--", zorder=4,
            label="validation loss (5), without it",
        )  # fmt: skip
    if run.status == "diverged":
        title = f"Training diverged at epoch {run.ended_at:,}"
    else:
        title, T = "Loss during training", run.best_epoch
        axes.axvline(T, color=style.INK, linestyle=":", label=f"T = {T:,}")

    rivals = result.starts_like_best() if isinstance(result, Search) else []
    if others := [other for other in rivals if other.settings is not run.settings][:MOST_OTHERS]:
        lines = [np.column_stack([o.epochs, np.maximum(o.validation_loss, floor)]) for o in others]
        faint = LineCollection(
            lines, color=style.GREY, linewidth=0.6, alpha=0.4, label="other starts, validation"
        )
        axes.add_collection(faint, autolim=False)
    style.label(axes, title, "epoch", f"loss ({loss_units(run, target)})")
    style.legend(picture, axes, columns=2)
    return picture


@style.default_settings()
def losses(runs: Mapping[str, Run], target: str | None = None) -> style.Picture:
    """A curve for each of some named runs, the diverged ones included.

    It is the validation loss (5), or the training loss (3) if a run has no validation set.
    """
    runs = first_of(runs, MOST_CURVES)
    validated = all(len(run.validation_loss) == len(run.epochs) for run in runs.values())
    curves = [run.validation_loss if validated else run.train_loss for run in runs.values()]
    floor = min(run.negligible_loss for run in runs.values())
    picture, (axes,) = style.panels(width=9.0, key=0.1 + 0.25 * ((len(runs) + 1) // 2))
    epoch_axis(axes, max(run.ended_at for run in runs.values()), log_from=100)
    loss_axis(axes, curves, floor, any(run.status == "diverged" for run in runs.values()))
    for number, ((name, run), curve) in enumerate(zip(runs.items(), curves, strict=True)):
        if run.status in ("diverged", "dropped"):
            name += f" ({run.status} at epoch {run.ended_at:,})"
        _draw_curve(axes, run, curve, linewidth=1.8, label=name, **style.look(number))
    title = "Validation loss (5)" if validated else "Training loss (3)"
    units = loss_units(next(iter(runs.values())), target)
    style.label(axes, f"{title} during training", "epoch", f"loss ({units})")
    style.legend(picture, axes, columns=2)
    return picture


def first_of(runs: Mapping[str, Run], most: int) -> dict[str, Run]:
    """As many of the named runs as a figure has room for."""
    if not isinstance(runs, Mapping) or not runs:
        raise ValueError("runs must be a dict from names to runs, such as {'relu': run}")
    return {str(name): run for name, run in list(runs.items())[:most]}


def loss_units(run: Run, target: str | None = None) -> str:
    if not run.architecture.loss.squared:
        return "cross-entropy"
    if run.architecture.outputs > 1:
        return "sum of the squared errors"
    return style.squared_units(target or run.description.get("target", "t"))


def epoch_axis(axes: Axes, last: int, log_from: int = LOG_EPOCHS_FROM) -> None:
    if last > log_from:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_major_formatter(FuncFormatter(style.number))
        axes.set_xlim(0, 1.3 * last)
    else:
        axes.set_xlim(0, 1.03 * max(last, 1))
        axes.locator_params("x", integer=True)


def loss_axis(axes: Axes, curves: Iterable[Floats], floor: float, diverged: bool = False) -> None:
    """Losses below `floor` count as 0, which has no place on a log scale, so they lie on it."""
    drawn: Sequence[Floats] = [curve for curve in curves if len(curve)] or [np.ones(1)]
    values = np.maximum(np.concatenate(drawn), floor)
    ceiling = HIGHEST_SHOWN * max(floor, *(curve[0] for curve in drawn))
    style.log_range(axes, values.min(), ceiling if diverged else min(values.max(), ceiling))


def _draw_curve(axes: Axes, run: Run, curve: Floats, **look: Any) -> None:
    """The curve of a diverged run ends in an arrow, out through the top of the graph."""
    top, curve = axes.get_ylim()[1], np.maximum(curve, run.negligible_loss)
    shown = len(curve)
    if run.status == "diverged" and (curve <= top).any():
        shown = int(np.flatnonzero(curve <= top)[-1]) + 1
        tail = run.epochs[shown - 1], curve[shown - 1]
        tip = np.append(run.epochs, run.ended_at)[shown], top
        arrow = {"arrowstyle": "-|>", "color": look["color"], "linewidth": 1.8, "shrinkA": 0}
        axes.annotate("", tip, tail, arrowprops=arrow, annotation_clip=False)
    axes.plot(run.epochs[:shown], curve[:shown], **look)
