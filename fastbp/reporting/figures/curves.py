"""The loss graph."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter

from fastbp.reporting.figures import style
from fastbp.training.run import Run
from fastbp.training.searching import Search

MOST_OTHERS = 64
LOG_EPOCHS_FROM = 2000  # a longer run does nearly all its falling in its first pixels


@style.default_settings()
def loss(result: Run | Search, target: str = "t") -> style.Picture:
    """Losses (3) and (5) against the epoch, with T marked; for a search, other starts too."""
    run = result.best if isinstance(result, Search) else result
    picture, (axes,) = style.panels(key=0.5)
    # A loss of exactly 0 has no place on a log scale, so it is drawn at the least other one.
    both = np.concatenate([run.train_loss, run.validation_loss])
    floor = both[both > 0].min() if both.any() else 1e-32

    axes.plot(
        run.epochs, np.maximum(run.train_loss, floor), color=style.BLUE, linewidth=2, zorder=3,
        label="training loss (3), with the penalty",
    )  # fmt: skip
    if len(run.validation_loss):
        axes.plot(
            run.epochs, np.maximum(run.validation_loss, floor), color=style.ORANGE, zorder=4,
            linestyle="--", label="validation loss (5), without it",
        )  # fmt: skip
    axes.axvline(run.best_epoch, color=style.INK, linestyle=":", label=f"T = {run.best_epoch:,}")
    if run.epochs[-1] > LOG_EPOCHS_FROM:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_major_formatter(FuncFormatter(style.number))
        axes.set_xlim(0, 1.3 * run.epochs[-1])
    style.log_scale(axes, "y")

    rivals = result.starts_like_best() if isinstance(result, Search) else []
    if others := [other for other in rivals if other.settings is not run.settings][:MOST_OTHERS]:
        lines = [np.column_stack([o.epochs, np.maximum(o.validation_loss, floor)]) for o in others]
        faint = LineCollection(
            lines, color=style.GREY, linewidth=0.6, alpha=0.4, label="other starts, validation"
        )
        axes.add_collection(faint, autolim=False)
    units = style.squared_units(target)
    style.label(axes, "Loss during training", "epoch", f"loss ({units})")
    picture.legend(loc="lower center", ncols=2, frameon=False)
    return picture
