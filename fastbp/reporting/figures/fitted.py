"""What a network computes, drawn against the samples. This file picks the panels that suit it."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastbp.base.files import StrPath, replacing
from fastbp.base.samples import Samples
from fastbp.model.network import Network
from fastbp.reporting.figures import classes, style, surface
from fastbp.reporting.figures.curves import first_of
from fastbp.training.run import Run

MOST_DOTS = 4000
KEY = 0.35  # inches, for a row of a legend
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 120, 2000


@style.default_settings()
def fit(
    network: Network, x: ArrayLike, t: ArrayLike, test: tuple[ArrayLike, ArrayLike] | None = None,
    last: Network | None = None,
) -> style.Picture:  # fmt: skip
    """One input: the curve. Two: the surface and the error map. More: predicted against true.

    Classes get their probabilities or their boundary, and the confusion matrix. Several outputs get
    a panel each. Errors are shown on the pair `test` if it is given, else on the samples (x, t).
    With one input, the network `last` is drawn beside this one.
    """
    training = checked(network, x, t)
    scored, name = (checked(network, *test), "generalization") if test else (training, "training")
    drawable, classifies = network.inputs <= 2, training.t.ndim == 1
    outputs = 1 if classifies else min(network.outputs, style.MOST_PANELS)
    with_errors = drawable and (classifies or (network.inputs == 2 and outputs == 1))
    picture, panels = style.gallery(outputs + with_errors, _key(network, training))
    for k in range(outputs):
        title = _title(network, classifies, name)
        _panel(panels[k], network, training if drawable else scored, title, k, last)
    if with_errors and classifies:
        _confusion(panels[-1], network, scored, f"{name.capitalize()} samples")
    elif with_errors:
        surface.error_map(panels[-1], network, scored.thinned(MOST_DOTS), name)
    _legend(picture, panels[0])
    return picture


@style.default_settings()
def fits(runs: Mapping[str, Run], x: ArrayLike, t: ArrayLike) -> style.Picture:
    """What each of some named runs has learned, side by side. Of several outputs, the first."""
    runs = first_of(runs, style.MOST_PANELS)
    some = next(iter(runs.values())).network
    picture, panels = style.gallery(len(runs), _key(some, checked(some, x, t)))
    for axes, (name, run) in zip(panels, runs.items(), strict=True):
        title = name + " (diverged)" * (run.status == "diverged")
        last = run.last if len(run.validation_loss) else None
        _panel(axes, run.network, checked(run.network, x, t), title, last=last)
    _legend(picture, panels[0])
    return picture


@style.default_settings()
def animate(
    frames: Iterable[tuple[int, Network]], x: ArrayLike, t: ArrayLike, path: StrPath
) -> None:
    """Write a GIF of (epoch, network) pairs, such as those that `fastbp.training.replay` yields."""
    images, samples = [], None
    for epoch, network in frames:
        samples = samples or checked(network, x, t).thinned(MOST_DOTS)
        picture, (axes,) = style.panels(width=5.8, key=_key(network, samples))
        _panel(axes, network, samples, f"Epoch {epoch:,}")
        _legend(picture, axes)
        images.append(picture.pixels())
    durations = [FRAME_MILLISECONDS] * (len(images) - 1) + [LAST_FRAME_MILLISECONDS]
    with replacing(path) as file:
        images[0].save(
            file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0,
            comment=style.MAKER,
        )  # fmt: skip


def checked(network: Network, x: ArrayLike, t: ArrayLike) -> Samples:
    """The samples as the panels take them: t holds the classes' numbers, or else it is D×K."""
    x, t = network.samples(x, t)
    if network.classes:
        return Samples(x, t.argmax(axis=1))
    if network.output == "sigmoid" and network.outputs == 1 and np.isin(t, (0, 1)).all():
        return Samples(x, t[:, 0].astype(int))
    return Samples(x, t)


def _panel(
    axes: Axes, network: Network, samples: Samples, title: str, k: int = 0,
    last: Network | None = None,
) -> None:  # fmt: skip
    """The one panel that says most about output k."""
    dots = samples.thinned(MOST_DOTS)
    match network.inputs, samples.t.ndim == 1:
        case 1, True:
            classes.probability_curves(axes, network, dots, title)
        case 2, True:
            classes.boundary(axes, network, dots, title)
        case _, True:
            _confusion(axes, network, samples, title)
        case 1, False:
            surface.curve(axes, network, dots, title, k, last)
        case 2, False:
            surface.surface(axes, network, dots, title, k)
        case _:
            surface.against_truth(axes, network, dots, title, k)


def _confusion(axes: Axes, network: Network, samples: Samples, title: str) -> None:
    predicted = classes.probabilities(network, samples.x).argmax(axis=1)
    classes.matrix(axes, samples.t, predicted, classes.labels(network), title)


def _title(network: Network, classifies: bool, scored: str) -> str:
    if network.inputs > 2:
        return f"Predicted against true, {scored} samples"
    if network.inputs == 1:
        return "Each class's probability, and its samples" if classifies else "The learned curve"
    if classifies:
        return "The decision boundary, and the training samples"
    if surface.shows_kinks(network):
        return "Output, training samples and each unit's kink"
    return "Output and training samples"


def _key(network: Network, samples: Samples) -> float:
    """The room below the panels: for a legend, or for the slanted names of many classes."""
    if samples.t.ndim == 1 and network.inputs > 2:
        return classes.room_for_names(classes.labels(network))
    if samples.t.ndim == 1:
        return KEY if network.outputs <= 3 else 3 * KEY
    return 0.0 if network.inputs == 2 else KEY


def _legend(picture: style.Picture, axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        style.legend(picture, axes, columns=int(picture.get_figwidth() // 1.9))
