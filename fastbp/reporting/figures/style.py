"""The one look of all figures. Nothing here touches pyplot or matplotlib's global settings."""

import io
import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# Okabe and Ito's palette, which colour-blind readers can tell apart. Lines differ in dashes too.
BLUE, ORANGE, GREEN, PURPLE, RED, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9",
)  # fmt: skip
INK, GREY = "#222222", "#999999"
SEQUENTIAL, DIVERGING = "viridis", "PuOr_r"
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a $ in a name stays a $
DPI = 120
LONGEST_NAME = 28


class Picture(Figure):
    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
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
    axes.set_title(title, loc="left", y=1.01, fontsize=11, **PLAIN)
    axes.set_xlabel(x, **PLAIN)
    axes.set_ylabel(y, **PLAIN)


def short(name: str) -> str:
    """A user's name for a column, on one line and cut to fit."""
    name = "".join(character if character.isprintable() else " " for character in name)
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
