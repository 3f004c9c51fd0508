"""Pictures from inside training: each layer's gradient, and the single steps of (7).

x and t are the runs' training set, on which they are trained once more.
"""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike

from fastbp.reporting.figures import curves, style
from fastbp.training.replay import gradient_sizes, single_steps
from fastbp.training.run import Run

MOST_NAMED_LAYERS = 10  # more, or several depths, get a colour bar in place of a legend
DECADES_SHOWN = 16  # of gradients; a dead network's are exactly 0
MOST_STEPS = 1000


@style.default_settings()
def gradients(runs: Mapping[str, Run], x: ArrayLike, t: ArrayLike) -> style.Picture:
    """The size of each layer's gradient through training, in a panel for each named run."""
    runs = curves.first_of(runs, style.MOST_PANELS)
    measured = [gradient_sizes(run, x, t) for run in runs.values()]
    values = np.concatenate([sizes[np.isfinite(sizes)] for _, sizes in measured])
    high = values.max(initial=0) or 1.0
    low = max(values.min(initial=high), high * 10.0**-DECADES_SHOWN)
    depths = {sizes.shape[1] for _, sizes in measured}
    one_legend = len(depths) == 1 and max(depths) <= MOST_NAMED_LAYERS
    picture, panels = style.gallery(len(runs), key=0.55 * one_legend)
    for axes, name, (epochs, sizes) in zip(panels, runs, measured, strict=True):
        L = sizes.shape[1]
        colours = ScalarMappable(Normalize(1, L + L / 8), colormaps[style.SEQUENTIAL])
        for l, curve in enumerate(np.maximum(sizes, low).T, start=1):
            label = "output" if l == L else f"layer {l}"
            axes.plot(epochs, curve, color=colours.to_rgba(np.array(l)), linewidth=1.8, label=label)
        curves.epoch_axis(axes, epochs[-1], log_from=100)
        style.log_range(axes, low, high)
        title = "Each layer's gradient" + f": {name}" * bool(name)
        style.label(axes, title, "epoch", "root mean square of ∂E_d/∂w")
        if not one_legend:
            bar = style.colour_bar(axes, colours, "layer")
            bar.ax.set_ylim(1, max(L, 1.01))
            bar.ax.locator_params("y", integer=True)
    if one_legend:
        style.legend(picture, panels[0], columns=5 if len(runs) == 1 else 7)
    return picture


@style.default_settings()
def steps(runs: Mapping[str, Run], x: ArrayLike, t: ArrayLike) -> style.Picture:
    """The first steps of some named runs, one by one: the loss, and the path of two weights."""
    runs, D = curves.first_of(runs, style.MOST_PANELS), np.shape(x)[0]
    epochs = MOST_STEPS * min(run.settings.batch(D) for run in runs.values()) / D
    picture, (left, right) = style.panels(2, width=11.6, key=0.1 + 0.25 * ((len(runs) + 2) // 3))
    walks = [single_steps(run, x, t, epochs) for run in runs.values()]
    first = next(iter(runs.values()))
    for number, ((name, run), walk) in enumerate(zip(runs.items(), walks, strict=True)):
        few = len(walk.epochs) <= 40
        look = {"color": style.look(number)["color"], "linewidth": 1.5 if few else 0.8}
        look |= {"marker": "o" * few, "markersize": 3.5}
        loss = np.maximum(walk.train_loss, run.negligible_loss)
        left.plot(walk.epochs, loss, label=name, **look)
        # Of a diverging run, the steps that lead out of sight would shrink all others to a dot.
        in_sight = np.logical_and.accumulate(loss <= curves.HIGHEST_SHOWN * loss[0])
        outputs = [run.architecture.split(theta)[-1] for theta in walk.thetas[in_sight]]
        right.plot([w[0, 0] for w, _ in outputs], [b[0] for _, b in outputs], **look)
        right.plot(outputs[0].w[0, 0], outputs[0].b[0], "*", color=style.INK, markersize=11)
    curves.loss_axis(left, [walk.train_loss for walk in walks], first.negligible_loss)
    units = curves.loss_units(first)
    style.label(left, "Training loss (3) after every step", "epoch", f"loss ({units})")
    title = "The path of two weights, from the star"
    style.label(right, title, "the output's first weight", "the output's bias")
    style.legend(picture, left, columns=3)
    return picture
