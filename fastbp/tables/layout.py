"""Where a grid's table lies: its header, its rows, and the text round them that is set aside.

Rows that have the table's values are data. The stretches of other rows between them are titles,
headers, remarks and legends. Some of those begin another table, and the largest table is the one
that is read. A row with a number in it is never set aside from among the data.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import counted, quoted
from fastbp.tables import arrow, totals
from fastbp.tables.columns import Vocabulary
from fastbp.tables.grid import COMMENT_MARKS, Block, Grid, Row
from fastbp.tables.numbers import Look
from fastbp.tables.options import Options
from fastbp.tables.shape import Shape

EDGE_ROWS = 20  # at each end of the data may be totals or details, although they have its shape
# A table beside the main one is taken for details about it, if it has under a third of its rows.
FEWEST_ROWS, MANY_ROWS = 5, 50  # and always below the first, and never from the second on
MOST_REMARKS = 5  # between a header and its data
EXCERPT_WIDTH = 90
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%$€£µμ²³^].*|\w{1,6}/\w{1,6}|[kMmcnuhd]?(m[23]?|g|s|[lL]|V|A|W|Wh|Pa|Hz|N|J)"
    r"|[CKF]|(?i:deg.{0,6}|min|h|sec|bar|mbar|psi|pp[mb]|rpm|ft|lbs?|mph|volts?|ohms?|units?"
    r"|percent|seconds|meters|celsius|usd|eur|utc|ts|rn|avg|smp|tot|max|\d+[sdn]"
    r"|degrees?[_ ]\w+|a\.?u\.?|counts|\w+ \w+-[123])"
)


@dataclass
class Part:
    """Rows of data with no other table's title or header among them."""

    above: list[Row]
    start: int  # the index of its first row of data
    stop: int
    among: list[Row] = field(default_factory=list)  # the rows in between that are no data
    below: list[Row] = field(default_factory=list)

    def __len__(self) -> int:
        return self.stop - self.start - len(self.among)


@dataclass
class Layout:
    shape: Shape
    header: Row | None
    width: int
    keep: NDArray[np.bool_]  # which of the grid's rows are the table's
    units: list[Row]  # what stands between the header and the data
    footer: list[Row]  # the first rows below the data
    beside: list[int]  # the lines of rows that have a remark past the last column


def find_layout(grid: Grid, options: Options, lines: range) -> Layout:
    span = range(grid.index_of(max(lines.start, (options.header or 0) + 1)), len(grid))
    if not span:
        raise ValueError("there is a header, but no rows below it")
    shape = Shape.of(grid, span, options.all_marks)
    odd = _odd_rows(grid, shape, span)
    parts = _parts(grid, shape, span, odd, options)
    main = max(reversed(parts), key=len)
    header = _known_header(grid, shape, odd, options)
    if header and header.index >= span.start:
        span = range(header.index + 1, len(grid))
        if not span:
            raise ValueError("there is a header, but no rows below it")
    if header:
        if not main.start - len(main.above) - 1 <= header.index <= main.start:
            # It heads a lesser table, which may have a shape of its own.
            shape = Shape(_first_rows(grid, span), grid.dialect, options.all_marks)
            odd = _odd_rows(grid, shape, span)
        header = shape.as_header(header) or header
        parts = _parts(grid, shape, span, [r for r in odd if r.index in span], options, header)
        main = parts[0]
    elif options.header is None:
        header = _choose_header(grid, shape, main) or _header_before(grid, shape, span.start)
    _refuse_rivals(grid, shape, parts, main, header, options)

    start, stop = _edges(grid, shape, main, header, options)
    keep = np.zeros(len(grid), bool)
    keep[start:stop] = True
    keep[[row.index for row in main.among if _is_set_aside(shape, main, row)]] = False
    if header and not shape.value_columns:
        keep &= ~_repeats_of(grid, header)
    if not keep.any():
        raise ValueError("there is a header, but no rows below it")
    if not header and not options.separator and shape.could_be_one_column:
        _refuse_cut_numbers(
            grid.rows([start])[0], [r for r in main.above if r.index < start], options
        )
    width = max(shape.width, header.filled_width if header else 0)
    rows = [row for row in odd if keep[row.index]]
    if rows and rows[-1].index == stop - 1 and len(rows[-1].cells) < width:
        rows.pop()  # a last line that was cut off has gaps
    beside = _check_widths(shape, header, width, rows, options)
    units = grid.rows(range(max(header.index + 1, span.start), start)) if header else []
    footer = grid.rows(range(stop, len(grid))[:EDGE_ROWS])
    return Layout(shape, header, width, keep, units, footer, beside)


def excerpt(rows: Sequence[Row]) -> list[str]:
    """The rows as numbered lines, for a message."""
    texts = {row.line: row.text.partition("\n")[0] for row in rows}
    return [
        f"{line:>7} | {text[:EXCERPT_WIDTH]}{'...' if len(text) > EXCERPT_WIDTH else ''}"
        for line, text in sorted(texts.items())
    ]


def _odd_rows(grid: Grid, shape: Shape, span: range) -> list[Row]:
    """Those that need a closer look. Names and units may pass for data, so they get one too."""
    is_odd = ~shape.screen(grid)[span.start :]
    is_odd[1:] |= is_odd[:-1].copy()
    is_odd[:EDGE_ROWS] = is_odd[-EDGE_ROWS:] = True
    rows = grid.rows(span.start + np.flatnonzero(is_odd))
    for row in rows:
        if "\n" in row.text and shape.swallows_rows(row):
            text = f"line {row.line}: a quote opens a cell that swallows the rows below; mend it."
            raise Question(text, excerpt=excerpt([row]))
    return rows


def _parts(
    grid: Grid, shape: Shape, span: range, odd: list[Row], options: Options,
    header: Row | None = None,
) -> list[Part]:  # fmt: skip
    others = [row for row in odd if not shape.is_data(row)]
    # A header or a detail may have a number among its words. Many such rows are data after all.
    mixed = {row for row in odd if len(row.cells) == shape.width and shape.is_mixed(row)}
    mixed = {row for row in mixed if not (shape.is_comment(row) or _is_labelled(shape, row))}
    if len(mixed) >= EDGE_ROWS:
        others = [row for row in others if row not in mixed]
    parts = [Part([header] if header else [], span.start, span.stop)]
    for _, group in groupby(enumerate(others), lambda pair: pair[1].index - pair[0]):
        rows, part = [row for _, row in group], parts[-1]
        first, stop = rows[0].index, rows[-1].index + 1
        if first == span.start:
            part.above, part.start = part.above + rows, stop
        elif stop == span.stop:
            part.stop, part.below = first, rows
        elif _begins_a_table(grid, shape, part, rows, is_one_table=bool(options.lines)):
            part.stop = first
            parts.append(Part(rows, stop, span.stop))
        else:
            part.among += rows
    return parts


def _begins_a_table(
    grid: Grid, shape: Shape, part: Part, rows: list[Row], is_one_table: bool
) -> bool:
    """Whether these rows are more than remarks, a header that is repeated, or faulty data."""
    seen = {row.text for row in part.above}
    new = [row for row in rows if row.text not in seen and not shape.is_comment(row)]
    is_set_apart = any(row.after_blank for row in rows)
    next_width = grid.widths[rows[-1].index + 1]
    for row in new:
        heads_other_rows = len(row.cells) == next_width != shape.width and not shape.fit(row).values
        if (names := shape.as_names(row)) or heads_other_rows:
            is_below_details = row.index - part.start < FEWEST_ROWS and not _names_in(shape, part)
            if is_set_apart or is_below_details or len(set(shape.fit(names or row).words)) > 1:
                return True
    has_title = any(row.filled_width == 1 or len(row.cells) != shape.width for row in new)
    has_header = any(row.text in seen and shape.as_names(row) for row in rows)
    return has_title and (is_set_apart or has_header) and not is_one_table


def _names_in(shape: Shape, part: Part) -> list[list[str]]:
    return [names.cells for row in part.above if (names := shape.as_names(row))]


def _is_set_aside(shape: Shape, part: Part, row: Row) -> bool:
    """Among the data, any other row stays, so that its faulty cells are asked about."""
    if shape.is_all_gaps(row) and row.filled_width > 1:
        return False
    is_repeated = any(row.text == other.text for other in part.above)
    return is_repeated or shape.is_remark(row) or totals.is_label(row.cells[0])


def _is_labelled(shape: Shape, row: Row) -> bool:
    return shape.has_label(row) or totals.is_label(row.cells[0])


def _repeats_of(grid: Grid, header: Row) -> NDArray[np.bool_]:
    def are_equal(block: Block) -> NDArray[np.bool_]:
        matches = [arrow.among(block.column(c), [name]) for c, name in enumerate(header.cells[:3])]
        return np.logical_and.reduce(matches)

    return grid.mask(are_equal) & (len(header.cells) > 1)


def _first_rows(grid: Grid, span: range) -> list[Row]:
    """Up to a blank line, or to a change of width."""
    first, *others = grid.rows(span[: 3 * EDGE_ROWS])
    width = len(others[0].cells) if others else 0
    return [first, *takewhile(lambda row: not row.after_blank and len(row.cells) == width, others)]


def _known_header(grid: Grid, shape: Shape, odd: list[Row], options: Options) -> Row | None:
    """The row on the line that the user gave, or the one with most of the names that are known."""
    if options.header:
        (row,) = grid.rows([min(grid.index_of(options.header), len(grid) - 1)])
        if row.line != options.header:
            raise ValueError(f"--header: line {options.header} is blank")
        return row
    names = options.expected or [name for name in options.hints if not name.isdecimal()]
    if options.header == 0 or not names:
        return None
    rows = {row.index: row for row in odd if not shape.is_data(row)}
    if options.expected or not shape.value_columns:  # then a header may look like data
        rows |= {row.index: row for row in odd[:EDGE_ROWS]}
    known, counts = Vocabulary(names), {}
    for _, row in sorted(rows.items()):
        header = shape.as_header(row)
        found = {known.find(cell) for cell in (header or row).cells if cell} - {None}
        following = grid.widths[row.index + 1 : row.index + 2]
        if header or (row.filled_width > 1 and len(row.cells) in following):
            counts[row] = len(found) if row.filled_width > 1 or shape.width == 1 else 0
    most = max(counts.values(), default=0)
    if most < max(1, len(options.expected) / 2):
        return None
    best = [row for row, count in counts.items() if count == most]
    # A title or a legend may mention a name too, so a row that fits the table comes first.
    best = [row for row in best if shape.as_names(row)] or best
    is_stacked = len(best) > 1 and best[1].index == best[0].index + 1 and not options.expected
    if is_stacked and best[0].cells != best[1].cells and not _is_units(shape, best[1]):
        raise _which_header(best[:2])
    return best[0]


def _choose_header(grid: Grid, shape: Shape, part: Part) -> Row | None:
    """One of the rows above the data, or the first row that looked like data, or None."""
    if part.start == part.stop:
        raise ValueError("there is a header, but no rows below it")
    (first,) = grid.rows([part.start])
    others = [row for row in shape.typical if row.line != first.line]
    if not shape.value_columns:  # all is text, and then a name is what no other row repeats
        columns = zip(*(row.cells for row in others if row.cells != first.cells), strict=False)
        repeats = sum(name in cells for name, cells in zip(first.cells, columns, strict=False))
        return None if 2 * repeats >= shape.width else shape.as_header(first)
    numbers = _rising_numbers(shape, first, others)
    if len(numbers) >= 4 and numbers[0] >= 100 and len({b - a for a, b in pairwise(numbers)}) == 1:
        return first  # years or wavelengths, in even steps
    stack = _stacked_names(shape, part.above)
    if not stack:
        _refuse_possible_header(shape, part.above, first, others)
        return None

    def names_of_values(row: Row) -> int:
        return len(set(shape.fit(row).words))

    # The header stands above the units, even if a later row has more different names.
    units = [
        row.line
        for before, row in pairwise(stack)
        if _is_units(shape, row) and names_of_values(before) >= names_of_values(row)
    ]
    for merit in (
        lambda row: row.filled_width <= shape.width,
        lambda row: not units or row.line < units[0],
        names_of_values,
        lambda row: len(set(row.cells) - {""}),
    ):
        most = max(map(merit, stack))
        stack = [row for row in stack if merit(row) == most]
    if len(stack) > 1 and stack[-2].last_line + 1 == stack[-1].line:
        raise _which_header(stack[-2:])
    return stack[-1]


def _which_header(rows: list[Row]) -> Question:
    answers = (Answer(["--header", str(r.line)], f"for {quoted(r.cells[-1])}") for r in rows)
    text = f"lines {rows[0].line} and {rows[1].line} could each be the header."
    return Question(text, *answers, excerpt=excerpt(rows))


def _is_units(shape: Shape, row: Row) -> bool:
    words = shape.fit(row).words
    return bool(words) and 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words)


def _stacked_names(shape: Shape, above: list[Row]) -> list[Row]:
    """The rows of names, units and the like that stand directly above the data."""
    stack: list[Row] = []
    remarks = 0
    for row in reversed(above):
        if not any(map(str.isalnum, row.text)) or (shape.is_all_gaps(row) and not stack):
            continue  # a rule, or a first row of data that lacks its values
        names = shape.as_names(row)
        if not names and _is_units(shape, row) and not shape.fit(row).values and any(row.cells[1:]):
            names = shape.as_header(row)  # few columns may have a unit
        is_comment = row.text.startswith(COMMENT_MARKS)
        has_names = not all(_is_units(shape, other) for other in stack)
        if has_names and (stack[0].after_blank or is_comment or not names):
            break
        if names and not (is_comment and remarks) and not (stack and shape.fit(names).values):
            stack.insert(0, names)
        elif has_names or (remarks := remarks + 1) > MOST_REMARKS:
            break
    return stack


def _rising_numbers(shape: Shape, row: Row, others: list[Row]) -> list[int]:
    """The row's numbers, if they are whole and rise as no others of their size do, like years."""

    def rising(row: Row) -> list[int]:
        cells = [row.cells[k] for k in shape.value_columns if k < len(row.cells)]
        cells = [cell for cell in cells if shape.look(cell) is Look.NUMBER]
        numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
        rises = all(before < after for before, after in pairwise(numbers))
        return numbers if rises and len(numbers) == len(cells) >= 2 else []

    numbers = rising(row)
    has_like = numbers and any(2 * like[0] >= numbers[0] for like in map(rising, others) if like)
    return numbers if others and not has_like else []


def _refuse_possible_header(shape: Shape, above: list[Row], first: Row, others: list[Row]) -> None:
    """Without a sure header, stop at a row that could be one, such as `400,500,yield`."""
    doubtful = shape.fit(first).words
    if numbers := _rising_numbers(shape, first, others):
        are_years = 1900 <= numbers[0] and numbers[-1] <= 2100
        only_these_are_whole = len(numbers) > 2 and not any(
            all(row.cells[k].isdecimal() for row in others) for k in shape.value_columns
        )
        if are_years or only_these_are_whole:  # or wavelengths, or the 0, 1, 2 of pandas
            doubtful = [first.cells[k] for k in shape.value_columns]
    if doubtful and not any(doubtful[0] in row.cells for row in others):
        raise Question(
            f"line {first.line}, column {first.cells.index(doubtful[0]) + 1}: "
            f"is {quoted(doubtful[0])} a column's name?",
            Answer(["--header", str(first.line)], "if so"),
            Answer(["--no-header"], "if that line is data"),
            Answer(["--lines", f"{first.last_line + 1}:"], "to leave it out"),
            excerpt=excerpt([first, *others[:1]]),
        )
    if above and not first.after_blank and not shape.is_spaced:
        row = above[-1]
        only_names = all(shape.look(cell) is Look.WORD for cell in row.cells)
        if only_names and not shape.is_comment(row) and 1 < len(row.cells) >= shape.width / 2:
            raise Question(
                f"line {row.line} has {counted(len(row.cells), 'name')}, but the rows below have "
                f"{shape.width} cells; mend it.",
                Answer(["--no-header"], "to leave it out"),
                excerpt=excerpt([row, first]),
            )


def _header_before(grid: Grid, shape: Shape, start: int) -> Row | None:
    """With --lines, the header may stand above the chosen lines."""
    rows = filter(None, map(shape.as_names, grid.rows(reversed(range(min(start, 1000))))))
    return next(
        (r for r in rows if r.filled_width <= shape.width and not _is_units(shape, r)), None
    )


def _refuse_rivals(
    grid: Grid, shape: Shape, parts: list[Part], main: Part, header: Row | None, options: Options
) -> None:
    """A table with names of its own may be passed over. One that may go on from this may not."""
    wanted = Vocabulary([*options.expected, *options.hints])
    is_named = bool(header and any(wanted.find(name) is not None for name in header.cells))
    for part in (part for part in parts if part is not main):
        first, last = grid.rows([part.start, part.stop - 1])
        names = _names_in(shape, part)
        is_alike = len(first.cells) == shape.width and not totals.is_label(first.cells[0])
        goes_on = header.cells in names or (not names and part.start > main.start) if header else 1
        has_wanted = any(wanted.find(name) is not None for cells in names for name in cells)
        is_large = len(part) >= max(FEWEST_ROWS, min(len(main) / 3, MANY_ROWS))
        if (is_alike and goes_on) or (
            is_large and (has_wanted or not (is_named or options.header))
        ):
            pair = sorted([main, part], key=lambda each: each.start)
            spans = [f"{grid.lines[p.start]}:{grid.last_lines[p.stop - 1]}" for p in pair]
            answers = [
                Answer(["--lines", span], f"for the {which}")
                for span, which in zip(spans, ("first", "second"), strict=True)
            ]
            if is_alike and goes_on:
                answers.append(Answer(["--lines", "1:"], "if they are one"))
            shown = [row for p in pair for row in [*p.above[-2:], *grid.rows([p.start])]]
            raise Question("there seem to be two tables.", *answers, excerpt=excerpt(shown))


def _edges(
    grid: Grid, shape: Shape, part: Part, header: Row | None, options: Options
) -> tuple[int, int]:
    """The index of the first row, past units and details, and the one after the last."""

    def is_row(row: Row) -> bool:
        """For one that adjoins the data. In `predict` any that might be a row must get an output."""
        if _is_rule(row) or (row.filled_width == 1 < shape.width and not options.every_row):
            return False
        if shape.is_all_gaps(row):
            return True
        is_text = shape.is_remark(row) or _is_units(shape, row) or _is_labelled(shape, row)
        return bool(options.every_row and header) and len(row.cells) == shape.width and not is_text

    above = [row for row in reversed(part.above) if not header or row.index > header.index]
    start = max(part.start, header.index + 1 if header else 0)
    for row in takewhile(is_row, above):
        if not header and grid.lines[start] > row.last_line + 1:
            break
        start = row.index
    below = takewhile(lambda row: is_row(row) and not row.after_blank, part.below)
    stop = max(start, part.stop) + len(list(below))
    head = grid.rows(range(start, stop)[:EDGE_ROWS])
    tail = grid.rows(range(start, stop)[1:][-EDGE_ROWS:])
    summaries = totals.labelled(head[:3] + tail, shape.typical)

    def is_text(row: Row) -> bool:
        if row.line in summaries:
            return not options.every_row or bool(shape.fit(row).words)
        is_short = len(row.cells) < shape.least_width and not options.every_row
        # A last line may have been cut off. A first one that is far too short is a count or a title.
        is_cut = row.index == stop - 1 or 2 * len(row.cells) <= shape.width
        return row.cells in options.like.units or (is_short and is_cut)

    def is_detail(row: Row) -> bool:
        # Agencies put 1, 2, 3, … below the names. As data, that would be a number among text.
        numbers_columns = row.cells == [str(k + 1) for k in range(max(3, shape.width))]
        if numbers_columns and len(shape.value_columns) < shape.filled_width:
            return bool(header)
        return is_text(row) or _is_subheading(shape, row)

    start += len(list(takewhile(is_detail, head)))
    if not (options.lines and options.lines[1]):  # else the user has said where the data ends
        stop -= len(list(takewhile(is_text, reversed(tail))))
    return start, stop


def _is_rule(row: Row) -> bool:
    return ("---" in row.text or "===" in row.text) and not any(map(str.isalnum, row.text))


def _is_subheading(shape: Shape, row: Row) -> bool:
    """Whether it has no value, and only words that none of their columns' few categories match."""
    if shape.fit(row).values or shape.fit(row).words:
        return False
    others = [r for r in shape.judged if r.line != row.line and len(r.cells) == shape.width]
    filled = [(k, cell) for k, cell in enumerate(row.cells[: shape.width]) if cell]
    columns = [(cell, {other.cells[k] for other in others}) for k, cell in filled]
    are_strange = all(
        cell not in seen and 2 * len(seen) < len(others) and shape.look(cell) is Look.WORD
        for cell, seen in columns
    )
    return are_strange and bool(shape.value_columns or len({c for _, c in filled}) < len(filled))


def _refuse_cut_numbers(first: Row, above: list[Row], options: Options) -> None:
    """`1,5` is two cells, unless a single column would do as well."""
    has_one_name = above and len(above[-1].text.split()) == 1 and not first.after_blank
    if len(options.expected) == 2 or (has_one_name and not above[-1].text.startswith("#")):
        raise Question(
            f"line {first.line}: is {quoted(first.text)} one number or two?",
            Answer(["--decimal", "comma"], "if it is one"),
            Answer(["--separator", "comma"], "if it is two"),
            excerpt=excerpt([*above[-1:], first]),
        )


def _check_widths(
    shape: Shape, header: Row | None, width: int, rows: list[Row], options: Options
) -> list[int]:
    """Returns the lines of rows that go on with a remark. Any other uneven row is an error.

    A separator within a cell, as in `1,200`, would have shifted the values that follow it.
    """
    if header and not options.header:
        for row in shape.typical:
            is_longer = any(shape.look(c) is Look.NUMBER for c in row.cells[len(header.cells) :])
            if is_longer and row.line > header.line:
                raise Question(
                    f"line {row.line} has {len(row.cells)} cells, but the header on line "
                    f"{header.line} has {len(header.cells)}; mend it.",
                    Answer(["--header", str(header.line)], "if it is right"),
                    excerpt=excerpt([header, row]),
                )
    beside = []
    for row in rows:
        more = [cell for cell in row.cells[width:] if cell]
        ends_in_a_value = shape.filled_width - 1 in shape.value_columns and shape.is_clean(row)
        if more and ends_in_a_value and shape.look(more[0]) in (Look.WORD, Look.GAP):
            beside.append(row.line)
        elif more or len(row.cells) < shape.least_width:
            ending = Answer(["--lines", f":{row.line - 1}"], "to end the table above it")
            raise Question(
                f"line {row.line}, column {min(len(row.cells), width) + 1}: the table has "
                f"{counted(width, 'column')}, but this row has {len(row.cells)}; mend it.",
                *([] if row is rows[0] else [ending]),
                excerpt=excerpt([header or shape.typical[0], row]),
            )
    return beside
