"""The one look of all figures. Nothing here touches pyplot.

Every function that returns a Picture is decorated with `default_settings()`.
"""

import io
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image, PngImagePlugin

from fastbp.base.errors import warn
from fastbp.reporting.figures import fonts
from fastbp.reporting.figures.isolation import default_settings

# Okabe and Ito's palette, which colour-blind readers can tell apart. Lines differ in dashes too.
BLUE, ORANGE, GREEN, PURPLE, RED, SKY = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9",
)  # fmt: skip
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)
DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))
INK, GREY = "#222222", "#999999"
SEQUENTIAL, DIVERGING = "viridis", "PuOr_r"
DPI = 120
ROW_HEIGHT = 4.6  # inches
MOST_PANELS = 6
MAKER = "fastbp"  # written into each picture, so that a later run knows it from the user's own
LONGEST_NAME = 28


class Picture(Figure):
    def draw(self, renderer: RendererBase) -> None:
        with default_settings():  # some parts, such as ticks, are made only now
            super().draw(renderer)

    def pixels(self) -> Image.Image:
        self.set_dpi(DPI)
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def png(self) -> bytes:
        return as_png(self.pixels())

    _repr_png_ = png


def as_png(image: Image.Image) -> bytes:
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", MAKER)
    image.save(file := io.BytesIO(), "PNG", pnginfo=notes, dpi=(DPI, DPI), compress_level=3)
    return file.getvalue()


def pngs(pictures: Mapping[str, Picture]) -> dict[str, bytes]:
    """Each picture is compressed on another thread while the next one is drawn."""
    with ThreadPoolExecutor(1) as pool:
        started = {name: pool.submit(as_png, each.pixels()) for name, each in pictures.items()}
    return {name: future.result() for name, future in started.items()}


def panels(
    count: int = 1, width: float = 7.2, key: float = 0.0, rows: int = 1
) -> tuple[Picture, list[Axes]]:
    """Axes in one or more rows, with `key` inches below for a legend.

    Margins are fixed, since an automatic layout draws everything twice.
    """
    height, columns = ROW_HEIGHT * rows + key, math.ceil(count / rows)
    picture = Picture(figsize=(width, height), facecolor="white")
    each, all_axes = width / columns, []
    for k in range(count):
        row, column = divmod(k, columns)
        left, bottom = column * each + 1.0, key + (rows - 1 - row) * ROW_HEIGHT + 0.65
        axes = picture.add_axes(
            (left / width, bottom / height, (each - 1.25) / width, 3.5 / height)
        )
        axes.spines[["top", "right"]].set_visible(False)
        all_axes.append(axes)
    return picture, all_axes


def gallery(count: int, key: float = 0.0) -> tuple[Picture, list[Axes]]:
    """Up to MOST_PANELS like panels, laid out to fit a slide."""
    rows = 1 if count <= 3 else 2
    width = {1: 7.2, 2: 11.6, 3: 15.0}[math.ceil(count / rows)]
    return panels(count, width, key, rows)


def legend(picture: Picture, axes: Axes, columns: int) -> None:
    """The legend of these axes, in the room that `key` left below the panels."""
    made = picture.legend(
        *axes.get_legend_handles_labels(), loc="lower center", ncols=columns, frameon=False
    )
    for text in made.get_texts():
        text.set(**plain(text.get_text()))


def look(number: int) -> dict[str, Any]:
    """The colour and the dashes of one line among several."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def colour_bar(axes: Axes, colours: ScalarMappable, text: str) -> Colorbar:
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, 0.76 * width, height))
    beside = axes.figure.add_axes((left + 0.79 * width, bottom, 0.035 * width, height))
    bar = axes.figure.colorbar(
        colours, cax=beside, ticks=MaxNLocator(5), format=FuncFormatter(number)
    )
    bar.set_label(text, **plain(text))
    return bar


def label(axes: Axes, title: str, x: str = "", y: str = "") -> None:
    axes.set_title(title, loc="left", y=1.01, fontsize=11, **plain(title))
    axes.set_xlabel(x, **plain(x))
    axes.set_ylabel(y, **plain(y))


def plain(text: str) -> dict[str, Any]:
    """Options for text with a user's names in it: a $ stays a $, and each character gets a font."""
    return {"parse_math": False, "fontfamily": fonts.families(text)}


def input_label(name: str, index: int) -> str:
    return short(name, stand_in=f"input {index + 1}")


def short(name: str, stand_in: str = "target", longest: int = LONGEST_NAME) -> str:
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
    tail = longest // 3  # like names often differ only in their last characters
    return name if len(name) <= longest else name[: longest - tail - 1] + "…" + name[-tail:]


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
    axis.set_major_locator(LogLocator(subs=_tick_steps(low, high), numticks=9))
    axis.set_major_formatter(FuncFormatter(number))
    axis.set_minor_locator(NullLocator())


def _tick_steps(low: float, high: float) -> list[int]:
    decades = math.log10(high) - math.log10(low)
    return [1] if decades > 2.5 else [1, 2, 5] if decades > 0.8 else list(range(1, 10))


def log_range(axes: Axes, low: float, high: float) -> None:
    """A log y axis for values in this range. It begins at a tick, so the lowest can be read.

    A narrow range gets an ordinary axis, which has finer ticks.
    """
    axes.yaxis.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    if high < 3 * low:
        margin = max(0.08 * (high - low), 0.01 * high)
        axes.set_ylim(low - margin, high + margin)
        axes.yaxis.set_major_formatter(FuncFormatter(number))
        return
    low *= 0.8
    power, steps = math.floor(math.log10(low)), _tick_steps(low, high)
    first = max(step for step in steps if step <= low / 10.0**power + 1e-9)
    bottom, top = first * 10.0**power, high * max(1.15, (high / low) ** 0.05)
    axes.set(yscale="log", ylim=(bottom, top))
    powers = range(power, math.ceil(math.log10(top)) + 1)
    ticks = [step * 10.0**p for p in powers for step in steps if bottom <= step * 10.0**p <= top]
    ticks = ticks[:: math.ceil(len(ticks) / 9)]
    axes.set_yticks(ticks, [number(tick) for tick in ticks])
    axes.yaxis.set_minor_locator(NullLocator())


def log_scale(axes: Axes, which: str) -> None:
    """Put the "x" or "y" axis on a log scale. Call this once the data is drawn."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.autoscale_view()
    log_ticks(axis, *axis.get_view_interval())
    axis.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
