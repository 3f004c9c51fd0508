"""Finding installed fonts for the characters that matplotlib's own font lacks, such as Chinese."""

import functools
import os
from collections.abc import Iterator
from contextlib import suppress

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"  # comes with matplotlib


def families(text: str) -> list[str]:
    """The font families in which to look for this text's characters, in order."""
    return list(dict.fromkeys([USUAL, *filter(None, map(family_with, text))]))


@functools.cache
def family_with(character: str) -> str | None:
    """A font family that can draw this character, or None if there is none."""
    if character.isascii():
        return USUAL
    return next((name for name in _candidates() if _has(name, character)), None)


def _candidates() -> Iterator[str]:
    yield USUAL
    yield from _installed()  # slow, so it waits until the usual font has failed


def _has(family: str, character: str) -> bool:
    font = _font(family)
    return font is not None and font.get_char_index(ord(character)) != 0


@functools.cache
def _font(family: str) -> FT2Font | None:
    """The file that matplotlib would use for this family, if it is still there and sound."""
    properties = font_manager.FontProperties(family=[family])
    try:
        path = font_manager.fontManager.findfont(
            properties, fallback_to_default=False, rebuild_if_missing=False
        )
        return font_manager.get_font(path)
    except (OSError, RuntimeError, ValueError):
        return None


@functools.cache
def _installed() -> list[str]:
    """The system's font families, with those first that are sans-serif like the usual one."""
    manager = font_manager.fontManager
    # matplotlib lists the fonts once and keeps that list, so it misses any installed since.
    for path in sorted(
        {*font_manager.findSystemFonts()} - {font.fname for font in manager.ttflist}
    ):
        with suppress(OSError, RuntimeError, ValueError):  # a damaged font, or one of bitmaps
            manager.addfont(path)
    # matplotlib's other fonts are for formulas. Its "Last Resort" draws boxes, as does macOS's.
    bundled = matplotlib.get_data_path() + os.sep
    names = {
        font.name
        for font in manager.ttflist
        if not font.fname.startswith(bundled) and "LastResort" not in font.name.replace(" ", "")
    }
    return sorted(names, key=lambda name: ("Sans" not in name, name))
