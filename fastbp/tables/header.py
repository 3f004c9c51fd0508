"""Which of the rows above a block names its columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from fastbp.base.phrases import counted, quoted
from fastbp.model.columns import Vocabulary
from fastbp.tables.block import Block
from fastbp.tables.lines import COMMENT_MARKS, Row, Text
from fastbp.tables.notation import Look

MOST_REMARKS = 5
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%$€£µμ²³^].*|\w{1,6}/\w{1,6}|[kMmcnuhd]?(m[23]?|g|s|[lL]|V|A|W|Wh|Pa|Hz|N|J)"
    r"|[CKF]|(?i:deg.{0,6}|min|h|sec|bar|mbar|psi|pp[mb]|rpm|ft|lbs?|mph|volts?|ohms?|units?"
    r"|percent|seconds|meters|celsius|usd|eur|utc|ts|rn|avg|smp|tot|max|\d+[sdn]"
    r"|degrees?[_ ]\w+|a\.?u\.?|counts|\w+ \w+-[123])"
)
_WEKA_START = re.compile(rb"(?:\s*+%.*)*+\s*+@")  # only comments come before the declarations
_WEKA_DATA = re.compile(rb"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


def as_header(block: Block, row: Row) -> Row | None:
    """The row with one name for each column, or None if it does not fit the block."""
    cells = row.cells
    spellings = [[cells[0].lstrip("# ") or cells[0], *cells[1:]]]  # as numpy.savetxt writes it
    if block.is_spaced:  # there, names may hold spaces or be set apart by other means
        text = row.text.lstrip("#%/ \t").rstrip()
        spellings = [re.split(r"\s*[,;]\s*", text), *spellings, re.split(r"\s\s+|\t", text)]
        spellings.append(re.split(r"\s+(?![\s(\[])", text))  # `time (s) height (m)`
        if cells[0] in COMMENT_MARKS or cells[0].endswith(":"):
            spellings.append(cells[1:])
    widths = {block.width, block.filled_width}
    widths |= {len(other.cells) for other in block.with_values if block.is_typical(other)}
    for names in spellings:
        named = replace(row, cells=names)
        fits = len(names) == block.width or named.filled_width in widths
        if fits and (names[0] not in COMMENT_MARKS or row.text[1:2] != " " or not block.is_spaced):
            return named
    if row.text.startswith(COMMENT_MARKS):
        return None
    if len(cells) == block.filled_width - 1 and _has_row_names(block, row):
        return replace(row, cells=["", *cells])
    has_unused_names = row.filled_width > block.width and not block.is_spaced
    return row if has_unused_names else None


def _has_row_names(block: Block, header: Row) -> bool:
    """R writes a name at the start of each row, and none above that column."""
    rows = [row for row in block.rows if row.line > header.line and len(row.cells) == block.width]
    if len(header.cells) == 1 and not header.text.startswith(block.dialect.quote):
        return False  # a single word is a title
    if len({row.cells[0] for row in rows[:10]}) < len(rows[:10]):
        return False
    is_quoted = header.text.startswith(block.dialect.quote)
    if (
        block.dialect.separator == ","
        and not is_quoted
        and all(r.cells[-1].isdecimal() for r in rows)
    ):
        return False  # the extra cell may be the end of `1,200` or `1,5`
    # Row numbers rise, but so do years under a title that happens to have as many words.
    numbers = [int(row.cells[0]) for row in rows[:10] if re.fullmatch(r"\d{1,9}", row.cells[0])]
    counts = len(numbers) == len(rows[:10]) > 0 and numbers[0] < 1000
    counts = counts and all(before < after for before, after in pairwise(numbers))
    is_text = block.value_columns.get(0) is not Look.NUMBER
    return counts or is_text or all(row.text.startswith(block.dialect.quote) for row in rows[:5])


def as_names(block: Block, row: Row) -> Row | None:
    """`as_header`, for a row that has words above most of the block's values."""
    if block.is_typical(row) or not (header := as_header(block, row)):
        return None
    values, words = block.fit(header)
    if block.width > 1 and not any(header.cells[1:]):
        return None  # a title
    if list(block.value_columns) == [0] and not header.cells[0] and all(header.cells[1:]):
        return header  # the only numbers are an unnamed index
    if values:
        return header if len(set(words)) > max(1, values) else None
    return header if words and 2 * len(words) >= len(block.value_columns) else None


def named_header(block: Block, expected: Sequence[str]) -> Row | None:
    """The first row with the most of the expected names, if it has at least half of them."""
    known = Vocabulary(expected)
    best, most, typical_rows = None, 0, 0
    for row in block.rows if expected else []:
        header = as_header(block, row) or row
        count = len({known.find(cell) for cell in header.cells if cell} - {None})
        fits = header is not row or len(row.cells) >= block.filled_width
        if count > most and 2 * count >= len(expected) and (fits or count == len(expected) > 1):
            best, most = header, count
        typical_rows += block.is_typical(row)
        if most == len(expected) or typical_rows > 20:
            break
    return best


def choose_header(block: Block, above: list[Row], first: Row, hints: Sequence[str]) -> Row | None:
    """The header among the rows `above` the block's `first` row, or that row itself, or None.

    `hints` are names that the user has mentioned.
    """
    if not block.value_columns:  # all is text, and then a name is what no other row repeats
        columns = zip(*(row.cells for row in block.typical if row is not first), strict=False)
        repeats = sum(name in cells for name, cells in zip(first.cells, columns, strict=False))
        return None if 2 * repeats >= block.width else as_header(block, first)
    numbers = _rising_numbers(block, first)
    if len(numbers) >= 4 and numbers[0] >= 100 and len({b - a for a, b in pairwise(numbers)}) == 1:
        return first  # years or wavelengths, in even steps
    candidates = _stacked_names(block, above)
    if not candidates:
        _refuse_possible_header(block, above, first)
        return None

    def names_of_values(row: Row) -> int:
        return len(set(block.fit(row).words))

    known = Vocabulary(hints)
    # The header stands above the units, even if a later row has more different names.
    units = [
        row.line
        for before, row in pairwise(candidates)
        if is_units(block, row) and names_of_values(before) >= names_of_values(row)
    ]
    for merit in (
        lambda row: sum(known.find(cell) is not None for cell in row.cells),
        lambda row: row.filled_width <= block.width,
        lambda row: not units or row.line < units[0],
        names_of_values,
        lambda row: len(set(row.cells) - {""}),
    ):
        most = max(map(merit, candidates))
        candidates = [row for row in candidates if merit(row) == most]
    if len(candidates) > 1 and candidates[-2].last_line + 1 == candidates[-1].line:
        one, other = (f"line {row.line} ({quoted(row.cells[-1])})" for row in candidates[-2:])
        raise ValueError(f"{one} and {other} could each be the header; pass --header LINE")
    return candidates[-1]


def is_units(block: Block, row: Row) -> bool:
    words = block.fit(row).words
    return bool(words) and 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words)


def _stacked_names(block: Block, above: list[Row]) -> list[Row]:
    """The rows of names, units and the like that stand directly above the data."""
    stack: list[Row] = []
    remarks = 0  # a few may stand between the header and the data
    for row in reversed(above):
        if not any(map(str.isalnum, row.text)):
            continue  # a rule
        names = as_names(block, row)
        if not names and is_units(block, row) and not block.fit(row).values and any(row.cells[1:]):
            names = as_header(block, row)  # few columns may have a unit
        is_comment = row.text.startswith(COMMENT_MARKS)
        has_names = not all(is_units(block, other) for other in stack)
        if has_names and (stack[0].after_blank or is_comment or not names):
            break
        if names and not (is_comment and remarks) and not (stack and block.fit(names).values):
            stack.insert(0, names)
        elif has_names or (remarks := remarks + 1) > MOST_REMARKS:
            break
    return stack


def _rising_numbers(block: Block, row: Row) -> list[int]:
    """The row's numbers, if they are whole and rise as no others of their size do, like years."""

    def rising(row: Row) -> list[int]:
        cells = [row.cells[k] for k in block.value_columns if k < len(row.cells)]
        cells = [cell for cell in cells if block.look(cell) is Look.NUMBER]
        numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
        rises = all(before < after for before, after in pairwise(numbers))
        return numbers if rises and len(numbers) == len(cells) >= 2 else []

    numbers, others = rising(row), [rising(other) for other in block.typical if other is not row]
    has_like = any(other and numbers and 2 * other[0] >= numbers[0] for other in others)
    return numbers if others and not has_like else []


def _refuse_possible_header(block: Block, above: list[Row], first: Row) -> None:
    """Without a sure header, stop at a row that could be one, such as `400,500,yield`."""
    doubtful = block.fit(first).words
    if numbers := _rising_numbers(block, first):
        others = [row for row in block.typical if row is not first]
        are_years = 1900 <= numbers[0] and numbers[-1] <= 2100
        only_these_are_whole = len(numbers) > 2 and not any(
            all(row.cells[k].isdecimal() for row in others) for k in block.value_columns
        )
        if are_years or only_these_are_whole:  # or wavelengths, or the 0, 1, 2 of pandas
            doubtful = [first.cells[k] for k in block.value_columns]
    if doubtful:
        raise ValueError(
            f"line {first.line}, column {first.cells.index(doubtful[0]) + 1}: "
            f"is {quoted(doubtful[0])} a column's name? Pass --header {first.line} if so, "
            f"--no-header if that line is data, or --lines {first.last_line + 1}: to leave it out"
        )
    if above and not first.after_blank and not block.is_spaced:
        row = above[-1]
        only_names = all(block.look(cell) is Look.WORD for cell in row.cells)
        if only_names and not block.is_comment(row) and 1 < len(row.cells) >= block.width / 2:
            raise ValueError(
                f"line {row.line} has {counted(len(row.cells), 'name')}, but the rows below have "
                f"{block.width} cells; mend it, or pass --no-header to leave it out"
            )


def weka_header(text: Text, first: int, last: int) -> Row | None:
    """The names that an ARFF file declares, as a row on its `@data` line."""
    start, end = text.offset(first), text.offset(last + 1)
    found = _WEKA_START.match(text.data, start, end) and _WEKA_DATA.search(text.data, start, end)
    if not found:
        return None
    lines = text.data[start : found.end()].decode().split("\n")
    names = ["".join(name.groups("")) for name in map(_ATTRIBUTE.match, lines) if name]
    return Row(first + len(lines) - 1, names, lines[-1]) if names else None
