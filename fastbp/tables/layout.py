"""Where a grid's table lies: its header, its rows, and the text round them that is set aside.

Each row is data, names or text (shape.py). Names, or a title set apart, begin another table.
The largest table is read, or the one with the names that are wanted. Where two could be meant, or
two rows could be the header, there is a Question that shows their lines.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import counted, on_lines, quoted
from fastbp.tables.columns import Vocabulary
from fastbp.tables.grid import COMMENT_MARKS, Grid, Row
from fastbp.tables.numbers import TOTAL, Look
from fastbp.tables.options import Options
from fastbp.tables.shape import Kind, Shape
from fastbp.tables.table import NO_ROWS

EDGE_ROWS = 20  # at each end of the data may be totals or details, although they have its shape
HEADER_ROWS = 8  # above the data may be its header, units and remarks
# A table beside the main one is taken for details about it, if it has under a third of its rows.
FEWEST_ROWS, MANY_ROWS = 5, 50  # and always below the first, and never from the second on
EXCERPT_WIDTH = 90
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%$€£µμ²³^].*|\w{1,6}/\w{1,6}|[kMmcnuhd]?(m[23]?|g|s|[lL]|V|A|W|Wh|Pa|Hz|N|J)"
    r"|[CKF]|(?i:deg.{0,6}|min|h|sec|bar|mbar|psi|pp[mb]|rpm|ft|lbs?|mph|volts?|ohms?|units?"
    r"|percent|seconds|meters|celsius|usd|eur|utc|ts|rn|avg|smp|tot|max|\d+[sdn]"
    r"|degrees?[_ ]\w+|a\.?u\.?|counts|\w+ \w+-[123])"
)
# Alone, one of these is as likely to be somebody's name or a place's code as a row of statistics.
_STATISTIC = re.compile(r"(min|max|minimum|maximum|count|n|sd|se|sem|range)\.?:?", re.IGNORECASE)


@dataclass
class Part:
    """Rows of data, from the index `start` up to `stop`, with no other table's among them."""

    above: list[Row]
    start: int
    stop: int
    among: list[Row] = field(default_factory=list)  # the rows in between that are no data

    def __len__(self) -> int:
        return self.stop - self.start - len(self.among)


class Layout:
    """`keep` says which of the grid's rows are the table's, and `notes` what was set aside."""

    def __init__(self, grid: Grid, options: Options, lines: range) -> None:
        self.grid, self.options, self.notes = grid, options, list[str]()
        self.header: Row | None = None
        first = grid.index_of(max(lines.start, (options.header or 0) + 1))
        parts = self._parts(first)
        main = max(reversed(parts), key=len)
        if known := self._known_header():
            is_lesser = not main.start - len(main.above) - 1 <= known.index <= main.start
            parts = self._parts(max(first, known.index + 1), known, is_lesser)
            self.header, main = self.shape.as_header(known) or known, parts[0]
        elif options.header is None and main.start < main.stop:
            self.header = self._found_header(main) or self._header_before(first)
        self._refuse_rivals(parts, main)
        self.width = max(self.shape.width, self.header.filled_width if self.header else 0)
        self.keep = self._rows_of(main)
        self._check_widths()

    def _parts(self, first: int, header: Row | None = None, is_lesser: bool = False) -> list[Part]:
        """The tables from this row on. A lesser one has a shape of its own, up to a blank line."""
        grid, span = self.grid, range(first, len(self.grid))
        if not span:
            raise ValueError(NO_ROWS)
        if is_lesser or not header:
            blanks = np.flatnonzero(grid.lines[first + 1 :] > grid.last_lines[first:-1] + 1)
            judged = span[: blanks[0] + 1] if is_lesser and len(blanks) else span
            self.shape = Shape.of(grid, judged, self.options.all_marks)
            # Units may pass for data at a glance, so the ends and each next row get a look too.
            is_odd = ~self.shape.screen(grid)[first:]
            is_odd[1:] |= is_odd[:-1].copy()
            is_odd[:EDGE_ROWS] = is_odd[-EDGE_ROWS:] = True
            self.odd = grid.rows(first + np.flatnonzero(is_odd))
        shape, odd = self.shape, [row for row in self.odd if row.index >= first]
        others = {row for row in odd if shape.kind(row) is not Kind.DATA}
        if not (header and self.options.every_row):  # details above the data have numbers too
            others |= {*takewhile(lambda row: row in others or shape.is_detail(row), odd)}
        parts = [Part([header] if header else [], first, len(grid))]
        numbered = enumerate(row for row in odd if row in others)
        for _, group in groupby(numbered, lambda pair: pair[1].index - pair[0]):
            rows, part = [row for _, row in group], parts[-1]
            start, stop = rows[0].index, rows[-1].index + 1
            if start == first:
                part.above, part.start = part.above + rows, stop
            elif stop == len(grid) or self._begins_a_table(part, rows):
                part.stop = start
                parts += [Part(rows, stop, len(grid))] if stop < len(grid) else []
            else:
                part.among += rows
        return parts

    def _begins_a_table(self, part: Part, rows: list[Row]) -> bool:
        """Whether these rows are more than remarks, a header that is repeated, or faulty data."""
        shape, seen = self.shape, {row.text for row in part.above}
        new = [r for r in rows if r.text not in seen and not r.text.startswith(COMMENT_MARKS)]
        is_set_apart = any(row.after_blank for row in rows)
        is_below_details = rows[0].index - part.start < FEWEST_ROWS and not self._names(part.above)
        for names in self._names(new):
            if is_set_apart or is_below_details or len(set(shape.fit(names).words)) > 1:
                return True
        is_other_width = len(rows[-1].cells) == self.grid.widths[rows[-1].index + 1] != shape.width
        has_title = bool(new) and (is_set_apart or bool(self._names(rows)) and not self._names(new))
        return is_other_width or (has_title and not self.options.lines)

    def _names(self, rows: Sequence[Row]) -> list[Row]:
        return list(filter(None, map(self.shape.as_names, rows)))

    def _known_header(self) -> Row | None:
        """The row on the line that the user gave, or the one with most of the wanted names."""
        grid, shape, options = self.grid, self.shape, self.options
        if options.header:
            (row,) = grid.rows([min(grid.index_of(options.header), len(grid) - 1)])
            if row.line != options.header:
                raise ValueError(f"--header: line {options.header} is blank")
            return row
        wanted, counts = Vocabulary(options.wanted_names), dict[Row, int]()
        may_look_like_data = options.expected or not shape.value_columns
        is_sought = options.header is None and options.wanted_names
        for k, row in enumerate(self.odd if is_sought else ()):
            if shape.kind(row) is not Kind.DATA or (may_look_like_data and k < EDGE_ROWS):
                header = shape.as_header(row)
                heads_rows = len(row.cells) in grid.widths[row.index + 1 :][:1]
                if (header or heads_rows) and row.filled_width >= min(2, shape.width):
                    counts[row] = len({*map(wanted.find, (header or row).cells)} - {None})
        least = max(1, len(options.expected) / 2, *counts.values())
        best = [row for row, count in counts.items() if count >= least]
        best = [row for row in best if shape.as_names(row)] or best  # a legend may have names too
        if not options.expected and len({row.text for row in best if not self._is_units(row)}) > 1:
            self._refuse_stacked(best[:2])
        return best[0] if best else None

    def _found_header(self, part: Part) -> Row | None:
        """The last row of names above the data, past any units; or a first row that has names."""
        shape, (first,) = self.shape, self.grid.rows([part.start])
        if not shape.value_columns:  # all is text, and then a name is what hardly any row repeats
            pairs = zip(first.cells, shape.columns, strict=False)
            rows_alike = sum(row.cells == first.cells for row in shape.typical)
            repeats = sum(cells[name] > np.clip(rows_alike, 1, 3) for name, cells in pairs)
            return None if 2 * repeats >= shape.width else shape.as_header(first)
        if not (rows := self._names(part.above[-HEADER_ROWS:]) or self._names([first])):
            return self._header_in_numbers(part.above, first)

        def merit(row: Row) -> tuple[bool, int, int]:
            words, names = set(shape.fit(row).words), set(row.cells) - {""}
            return row.filled_width <= shape.width, len(words), len(names)

        while rows[1:] and self._is_units(rows[-1]) and merit(rows[-2])[1] >= merit(rows[-1])[1]:
            rows.pop()
        stack = [rows.pop()]
        while rows and _adjoin(rows[-1], stack[0]) and rows[-1].text[0] not in "#%/":
            stack.insert(0, rows.pop())
        stack = [row for row in stack if merit(row) == max(map(merit, stack))]
        self._refuse_stacked(stack[-2:])
        return stack[-1]

    def _is_units(self, row: Row) -> bool:
        words = self.shape.fit(row).words
        return bool(words) and 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words)

    def _refuse_stacked(self, rows: list[Row]) -> None:
        if len(rows) == 2 and _adjoin(*rows):
            last_names = {str(row.line): quoted(row.cells[-1]) for row in rows}
            answers = (Answer(["--header", k], f"for {name}") for k, name in last_names.items())
            text = f"lines {rows[0].line} and {rows[1].line} could each be the header."
            raise _question(text, rows, *answers)

    def _header_in_numbers(self, above: list[Row], first: Row) -> Row | None:
        """Years or wavelengths in even steps are names. Less sure ones are asked about."""
        shape, line = self.shape, first.line
        places = [k for k in shape.value_columns if k < len(first.cells) and (k or first.cells[0])]
        cells = [first.cells[k] for k in places]  # an index has no name
        numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
        steps = {after - before for before, after in pairwise(numbers)}
        others = [row for row in shape.typical if row.line != line]
        doubtful = [w for w in shape.fit(first).words if not any(w in row.cells for row in others)]
        if len(numbers) == len(cells) and min(steps, default=0) > 0 and others:
            below = [row.cells[k] for row in others for k in places]
            whole = [int(cell) for cell in below if cell.isdecimal() and len(cell) < 20]
            is_apart = not any(numbers[0] / 2 <= each <= 2 * numbers[-1] for each in whole)
            is_apart |= len(whole) < len(below) / 2 < sum("." in cell for cell in below)
            if is_apart and len(numbers) > 3 and len(steps) == 1 and numbers[0] >= 100:
                return first
            is_counted = numbers == list(range(max(3, len(numbers))))  # as pandas names columns
            if is_counted and not first.cells[0]:
                return first
            if is_counted or (is_apart and (len(numbers) > 2 or numbers[0] >= 1900)):
                doubtful = cells
        if doubtful:
            place = f"line {line}, column {first.cells.index(doubtful[0]) + 1}"
            raise _question(
                f"{place}: is {quoted(doubtful[0])} a column's name?",
                [first, *others[:1]],
                Answer(["--header", str(line)], "if so"),
                Answer(["--no-header"], "if that line is data"),
                Answer(["--lines", f"{first.last_line + 1}:"], "to leave it out"),
            )
        for row in above[-1:] if not (first.after_blank or shape.is_spaced) else ():
            are_words = all(shape.look(cell) is Look.WORD for cell in row.cells)
            if are_words and row.text[0] not in "#%/" and 1 < len(row.cells) >= shape.width / 2:
                text = f"has {len(row.cells)} names, but the rows below have {shape.width} cells"
                leave = Answer(["--no-header"], "to leave it out")
                raise _question(f"line {row.line} {text}; mend it.", [row, first], leave)
        has_one_name = above and not first.after_blank and re.fullmatch(r"\w\S*", above[-1].text)
        is_open = has_one_name or len(self.options.expected) == 2
        if shape.could_be_one_column and is_open and not self.options.separator:
            raise _question(
                f"line {line}: is {quoted(first.text)} one number or two?",
                [*above[-1:], first],
                Answer(["--decimal", "comma"], "if it is one"),
                Answer(["--separator", "comma"], "if it is two"),
            )
        return None

    def _header_before(self, first: int) -> Row | None:
        """With --lines, the header may stand above the chosen lines."""
        rows = self._names(self.grid.rows(reversed(range(min(first, 1000)))))
        fitting = (row for row in rows if row.filled_width <= self.shape.width)
        return next((row for row in fitting if not self._is_units(row)), None)

    def _refuse_rivals(self, parts: list[Part], main: Part) -> None:
        """A table with its own names may be passed over, but not one that may go on from this."""
        grid, header, wanted = self.grid, self.header, Vocabulary(self.options.wanted_names)

        def is_wanted(rows: Sequence[Row]) -> bool:
            return any(wanted.find(name) is not None for row in rows for name in row.cells)

        is_chosen = bool(header and (self.options.header or is_wanted([header])))
        for part in (part for part in parts if part is not main):
            names, (row,) = self._names(part.above), grid.rows([part.start])
            is_alike = len(row.cells) == self.shape.width and not self.shape.fit(row).words
            has_same_names = not header or header.cells in [each.cells for each in names]
            goes_on = has_same_names or (not names and part.start > main.start)
            goes_on = goes_on and is_alike and not TOTAL.fullmatch(row.cells[0])
            is_large = len(part) >= max(FEWEST_ROWS, min(len(main) / 3, MANY_ROWS))
            if goes_on or (is_large and (is_wanted(names) or not is_chosen)):
                pair = sorted([main, part], key=lambda each: each.start)
                one, other = (f"{grid.lines[p.start]}:{grid.last_lines[p.stop - 1]}" for p in pair)
                raise _question(
                    "there seem to be two tables.",
                    [row for p in pair for row in [*p.above[-2:], *grid.rows([p.start])]],
                    Answer(["--lines", one], "for the first"),
                    Answer(["--lines", other], "for the second"),
                    *([Answer(["--lines", "1:"], "if they are one")] if goes_on else []),
                )

    def _rows_of(self, part: Part) -> NDArray[np.bool_]:
        """Without the details and totals at its ends, and the text among its rows."""
        grid, shape, header, options = self.grid, self.shape, self.header, self.options
        start, stop = max(part.start, header.index + 1 if header else 0), part.stop
        if options.every_row:  # then what might be a faulty row must not go without an output
            above = [row for row in reversed(part.above) if not header or row.index > header.index]
            start -= len(list(takewhile(self.might_be_a_row, above)))
            below = grid.rows(range(stop, len(grid))[:EDGE_ROWS])
            stop += len(list(takewhile(self.might_be_a_row, below)))
        span = range(start, stop)
        head, tail = grid.rows(span[:HEADER_ROWS]), grid.rows(span[1:][-EDGE_ROWS:])
        totals = set() if options.every_row else self._totals(head[:3]) | self._totals(tail)

        def is_text(row: Row) -> bool:
            is_last = row.index == stop - 1 and len(row.cells) < shape.least_width
            is_cut_off = (is_last or shape.is_detail(row)) and not options.every_row
            return row.line in totals or is_cut_off or row.cells in options.like.units

        start += len(list(takewhile(lambda row: is_text(row) or self._is_heading(row), head)))
        if not (options.lines and options.lines[1]):  # else the user has said where the data ends
            stop -= len(list(takewhile(is_text, reversed(tail))))
        keep, seen = np.zeros(len(grid), bool), {row.text for row in part.above}
        keep[start:stop] = True
        for row in part.among:  # names stay, as faulty data that is asked about, unless they repeat
            is_labelled = row.text[0].isalpha() and shape.fit(row).numbers
            is_a_row = shape.kind(row) is Kind.NAMES or (is_labelled and not TOTAL.match(row.text))
            keep[row.index] &= bool(is_a_row or self.might_be_a_row(row)) and row.text not in seen
        if header and not shape.value_columns and shape.width > 1:
            keep &= ~grid.starts_with(header.cells[:2])
        if not keep.any():
            raise ValueError(NO_ROWS)
        return keep

    def might_be_a_row(self, row: Row) -> bool:
        shape = self.shape
        has_only_a_label = row.filled_width == 1 and not shape.fit(row).words
        is_in_line = len(row.cells) == shape.width and not (row.after_blank or self._is_units(row))
        return is_in_line and (has_only_a_label or shape.kind(row) is Kind.NAMES)

    def _totals(self, rows: list[Row]) -> set[int]:
        """The lines that are labelled as a total or a statistic. A label that recurs is data."""
        labels = {row.line: next(filter(None, row.cells)) for row in rows}
        found = {line for line, label in labels.items() if TOTAL.fullmatch(label)}
        statistics = {line for line, label in labels.items() if _STATISTIC.fullmatch(label)}
        has_extremes = {"min", "max"} <= {labels[line][:3].lower() for line in statistics}
        found |= statistics if found or has_extremes else set()
        seen = {row.line: row.cells for row in [*self.shape.typical, *rows]}.values()
        return {line for line in found if sum(labels[line] in cells for cells in seen) == 1}

    def _is_heading(self, row: Row) -> bool:
        """Such as `,Response,Response` below a survey's questions, or an agency's 1, 2, 3, …"""
        shape, filled = self.shape, [k for k, cell in enumerate(row.cells) if cell]
        if row.cells == [str(k + 1) for k in range(max(3, shape.width))]:
            return bool(self.header) and len(shape.value_columns) < shape.filled_width
        others = [r.cells for r in shape.judged if r.line != row.line]
        are_new = set(filled) <= shape.categories and not any(
            cells[k : k + 1] == [row.cells[k]] for cells in others for k in filled
        )
        return are_new and bool(shape.value_columns or len({*row.cells} - {""}) < len(filled))

    def _check_widths(self) -> None:
        """A row may go on with a remark. Any other uneven row may have had its cells shifted."""
        shape, header, beside = self.shape, self.header, []
        named = len(header.cells) if header and not self.options.header else self.width
        rows = [row for row in self.odd if self.keep[row.index]]
        for row in rows:
            more = [shape.look(cell) for cell in row.cells[self.width :] if cell]
            ends_in_a_value = shape.filled_width - 1 in shape.value_columns and shape.is_clean(row)
            is_short = len(row.cells) < shape.least_width and row is not rows[-1]
            if "\n" in row.text and self._swallows_rows(row):
                text = "a quote opens a cell that swallows the rows below; mend it."
                raise _question(f"line {row.line}: {text}", [row])
            if more and ends_in_a_value and more[0] in (Look.WORD, Look.GAP):
                beside.append(row.line)
            elif more or is_short or Look.NUMBER in map(shape.look, row.cells[named:]):
                place = f"line {row.line}, column {min(len(row.cells), named) + 1}"
                text = f"has {counted(named, 'column')}, but this row has {len(row.cells)}; mend it"
                ending = Answer(["--lines", f":{row.line - 1}"], "to end the table above it")
                answers = [] if row is rows[0] else [ending]
                raise _question(f"{place}: the table {text}.", [header or rows[0], row], *answers)
        if beside:
            remarks = counted(len(beside), "remark")
            self.notes.append(f"set aside {remarks} beside the data, {on_lines(beside)}")

    def _swallows_rows(self, row: Row) -> bool:
        """A quoted cell may span lines, but not if most of those are rows in their own right."""
        shape = self.shape
        separator = None if shape.is_spaced else shape.dialect.separator
        first, *others = (Row(0, line.split(separator), "") for line in row.text.split("\n"))
        whole = [line for line in others if len(line.cells) == shape.width]
        count = sum(bool(shape.fit(line).values or not shape.value_columns) for line in whole)
        return len(first.cells) >= shape.width > 1 and 2 * count >= len(others)


def _adjoin(upper: Row, lower: Row) -> bool:
    """With no blank line between them, and at most a row of units."""
    return lower.line - upper.last_line <= 2 and not lower.after_blank


def _question(text: str, rows: Sequence[Row], *answers: Answer) -> Question:
    """With the rows as numbered lines."""
    lines = {row.line: row.text.partition("\n")[0][:EXCERPT_WIDTH] for row in rows}
    return Question(text, *answers, excerpt=[f"{k:>7} | {lines[k]}" for k in sorted(lines)])
