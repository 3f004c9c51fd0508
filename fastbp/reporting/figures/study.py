"""The figures of the per-sample versus batch study."""

import math

import numpy as np
from matplotlib.axes import Axes

from fastbp.reporting.figures import style
from fastbp.workflows.study.results import CONTENDERS, Study, Timing

LOOKS = {
    "uncompiled": (style.GREY, "v"),
    "numpy": (style.PURPLE, "D"),
    "matmul": (style.ORANGE, "s"),
    "loops": (style.GREEN, "^"),
    "simd": (style.BLUE, "o"),
}
MODE_LOOKS = ((style.BLUE, "-"), (style.ORANGE, "--"), (style.GREEN, ":"))
TIME = "time per sample (ns)"


@style.default_settings()
def batch_size(study: Study) -> style.Picture:
    picture, (axes,) = style.panels(key=0.6)
    _lines(axes, [t for t in study.timings if t.sweep == "batch size"], "B")
    for rival in ("loops", "simd"):
        if B := study.crossover("matmul", rival):
            axes.axvline(B, color=style.INK, linestyle=":", label=f"@ overtakes {rival} at {B:,}")
    title = f"{study.architecture} network, D = {study.D:,}: median and range of the repeats"
    style.label(axes, title, "batch size (samples)", TIME)
    picture.legend(loc="lower center", ncols=3, frameon=False)
    return picture


@style.default_settings()
def size(study: Study, symbol: str) -> style.Picture:
    """Time per sample against "N" or "D"."""
    picture, both = style.panels(2, width=11.6, key=0.35)
    meaning = {"N": "hidden units N", "D": "training samples D"}[symbol]
    for axes, title in zip(both, ("Per-sample", "Full batch"), strict=True):
        mine = [t for t in study.timings if t.sweep == symbol and (t.B == 1) == (axes is both[0])]
        _lines(axes, mine, symbol)
        style.label(axes, title, meaning, TIME)
    picture.legend(*both[0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False)
    return picture


@style.default_settings()
def learning(study: Study) -> style.Picture:
    picture, both = style.panels(2, width=11.6, key=0.35)
    clocks = (("epochs", "Against epochs", "epoch"), ("seconds", "Against time", "wall time (s)"))
    for axes, (clock, title, unit) in zip(both, clocks, strict=True):
        for mode, (colour, dashes) in zip(study.learning, MODE_LOOKS, strict=False):
            for curve in mode.curves:
                name = f"{study.mode_name(mode.B)}, η = {mode.eta:g}"
                lowest = np.maximum(np.minimum.accumulate(curve.validation_loss), 1e-32)
                axes.plot(
                    getattr(curve, clock)[1:], lowest[1:], dashes, color=colour, alpha=0.8,
                    label=name if curve is mode.curves[0] else None,
                )  # fmt: skip
        axes.axhline(
            max(study.goal, 1e-32), color=style.INK, linewidth=0.8, label="the common goal"
        )
        style.log_scale(axes, "x")
        style.log_scale(axes, "y")
        units = style.squared_units(study.target)
        style.label(axes, f"{title}: lowest validation loss so far", unit, f"loss ({units})")
    picture.legend(*both[0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False)
    return picture


@style.default_settings()
def compiling(study: Study) -> style.Picture:
    picture, (axes,) = style.panels(key=0.6)
    B = min(study.by_batch_size("simd"))
    paybacks = [study.payback(compilation, "matmul") for compilation in study.compilations]
    epochs = np.geomspace(1, 100 * max([10, *filter(math.isfinite, paybacks)]), 200)
    for name, (colour, marker) in LOOKS.items():
        compiled = dict(study.compilations).get(name, 0)
        seconds = compiled + epochs * study.D * study.by_batch_size(name)[B] * 1e-9
        # Only the compiling and one epoch's time were measured, so only that point is marked.
        axes.plot(
            epochs,
            seconds,
            "--",
            color=colour,
            marker=marker,
            markevery=[0],
            label=CONTENDERS[name],
        )
    if math.isfinite(paybacks[-1]):
        axes.axvline(paybacks[-1], color=style.INK, linestyle=":", label="simd overtakes @")
    style.log_scale(axes, "x")
    style.log_scale(axes, "y")
    title = f"From an empty cache, {study.mode_name(B)}: points measured, dashes extrapolated"
    style.label(axes, title, "epochs", "compiling and training (s)")
    picture.legend(loc="lower center", ncols=3, frameon=False)
    return picture


def _lines(axes: Axes, timings: list[Timing], along: str) -> None:
    for name, (colour, marker) in LOOKS.items():
        if mine := [t for t in timings if t.contender == name]:
            places = [getattr(t, along) for t in mine]
            axes.plot(
                places,
                [t.median for t in mine],
                color=colour,
                marker=marker,
                label=CONTENDERS[name],
            )
            least, most = ([end(t.nanoseconds) for t in mine] for end in (min, max))
            axes.fill_between(places, least, most, color=colour, alpha=0.25, linewidth=0)
    style.log_scale(axes, "x")
    style.log_scale(axes, "y")


def pictures(study: Study) -> dict[str, style.Picture]:
    return {
        "study-batch-size.png": batch_size(study),
        "study-hidden.png": size(study, "N"),
        "study-samples.png": size(study, "D"),
        "study-learning.png": learning(study),
        "study-compiling.png": compiling(study),
    }
