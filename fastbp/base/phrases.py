"""Names, counts, lists and small tables, as messages and printed results show them."""

from collections.abc import Iterable, Iterator, Sequence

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


def with_and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def aligned(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = ()
) -> Iterator[str]:
    """Lines of columns, right-aligned but for those in `left`. No cell is cut or wrapped."""
    from rich.cells import cell_len

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (line[k] + pad if k in left else pad + line[k] for k, pad in enumerate(pads))
        text = "  " + "  ".join(cells)
        yield text.rstrip() if left else text
