"""Names, values and lines as messages show them."""

from collections.abc import Sequence

from numpy.typing import NDArray


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object] | NDArray, most: int = 20) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def listed_in_quotes(texts: Sequence[str], most: int = 20) -> str:
    return listed([quoted(text) for text in texts], most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def on_lines(lines: Sequence[int] | NDArray) -> str:
    return f"on line{'s' * (len(lines) > 1)} {listed(lines, 10)}"


def default_name(column: int) -> str:
    return f"column {column + 1}"
