"""The one look of all figures. Nothing here touches pyplot.

Every function that returns a Picture is decorated with `default_settings()`.
"""

import io
import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from fastbp.base.errors import warn
from fastbp.reporting.figures import fonts
from fastbp.reporting.figures.isolation import default_settings

# Okabe and Ito's palette, which colour-blind readers can tell apart. Lines differ in dashes too.
BLUE, ORANGE, GREEN, PURPLE, RED, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9",
)  # fmt: skip
INK, GREY = "#222222", "#999999"
SEQUENTIAL, DIVERGING = "viridis", "PuOr_r"
DPI = 120
MAKER = "fastbp"  # written into each picture, so that a later run knows it from the user's own
LONGEST_NAME = 28


class Picture(Figure):
    def draw(self, renderer: RendererBase) -> None:
        with default_settings():  # some parts, such as ticks, are made only now
            super().draw(renderer)

    def png(self) -> bytes:
        buffer = io.BytesIO()
        with default_settings():
            self.savefig(
                buffer, format="png", dpi=DPI, metadata={"Software": MAKER},
                pil_kwargs={"compress_level": 3},
            )  # fmt: skip
        return buffer.getvalue()

    _repr_png_ = png


def panels(count: int = 1, width: float = 7.2, key: float = 0.0) -> tuple[Picture, list[Axes]]:
    """A row of axes, with `key` inches below for a legend.

    Margins are fixed, since an automatic layout draws everything twice.
    """
    height = 4.6 + key
    picture = Picture(figsize=(width, height), facecolor="white")
    each = width / count
    boxes = [
        ((k * each + 1.0) / width, (0.65 + key) / height, (each - 1.25) / width, 3.5 / height)
        for k in range(count)
    ]
    all_axes = [picture.add_axes(box) for box in boxes]
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
    return picture, all_axes


def label(axes: Axes, title: str, x: str = "", y: str = "") -> None:
    axes.set_title(title, loc="left", y=1.01, fontsize=11, **plain(title))
    axes.set_xlabel(x, **plain(x))
    axes.set_ylabel(y, **plain(y))


def plain(text: str) -> dict[str, Any]:
    """Options for text with a user's names in it: a $ stays a $, and each character gets a font."""
    return {"parse_math": False, "fontfamily": fonts.families(text)}


def input_label(name: str, index: int) -> str:
    return short(name, stand_in=f"input {index + 1}")


def short(name: str, stand_in: str = "target") -> str:
    """A user's name for a column, on one line and cut to fit.

    If no installed font can draw all of it, `stand_in` is shown, with the part that can be drawn.
    """
    name = "".join(character if character.isprintable() else " " for character in name)
    if not all(map(fonts.family_with, name)):
        warn(
            f"no installed font can draw the name '{name}', so the figures call it '{stand_in}'; "
            "the Noto fonts cover nearly every script"
        )
        rest = "".join(filter(fonts.family_with, name)).strip(" _-=")
        name = f"{stand_in} {rest}" if any(map(str.isalnum, rest)) else stand_in
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def squared_units(target: str) -> str:
    return f"units of {short(target)}, squared"


def number(value: float, _position: Any = None) -> str:
    """A tick's text: 0.01, 2,000 or 1e−9."""
    if value == 0 or 1e-4 <= abs(value) < 1e3:
        return f"{value:.3g}".replace("-", "−")
    if 1e3 <= abs(value) < 1e6:
        return f"{value:,.0f}".replace("-", "−")
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Plain-text ticks for a log axis, between the decades too if it spans few of them."""
    decades = math.log10(high) - math.log10(low)
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else range(1, 10)
    axis.set_major_locator(LogLocator(subs=list(steps), numticks=9))
    axis.set_major_formatter(FuncFormatter(number))
    axis.set_minor_locator(NullLocator())


def log_scale(axes: Axes, which: str) -> None:
    """Put the "x" or "y" axis on a log scale. Call this once the data is drawn."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.autoscale_view()
    log_ticks(axis, *axis.get_view_interval())
    axis.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
