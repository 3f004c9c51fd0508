"""Choosing the separator and the quote, from a sample of the text's lines."""

import re
from collections.abc import Sequence

from fastbp.tables.block import Block
from fastbp.tables.header import named_header
from fastbp.tables.lines import Dialect, Row, Text, rows_of
from fastbp.tables.notation import Missing, is_number

# The surest comes first, and wins a tie.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
HEAD_LINES, TAIL_LINES = 300, 60  # a longer text is judged by its two ends
SAMPLE_BYTES = 200_000  # for each end, unless that is fewer than
LEAST_LINES = 12

Sample = list[tuple[int, bytes]]  # runs of whole lines, each with the number of its first


def sample_lines(text: Text, first: int, last: int, scale: int = 1) -> Sample:
    """All these lines if they are few, or else their head and their tail, `scale` times as long."""
    start, end = text.offset(first), text.offset(last + 1)
    affordable = max(LEAST_LINES, SAMPLE_BYTES * (last - first + 1) // max(1, end - start))
    head_end = first + scale * min(HEAD_LINES, affordable)
    tail_start = last - scale * min(TAIL_LINES, affordable)
    if head_end >= tail_start or end - start < SAMPLE_BYTES / 4:
        return [(first, text.data[start:end])]
    head, tail = text.between(first, head_end), text.between(tail_start, last)
    while tail.count(b'"') % 2:  # it must not start inside a quoted cell
        tail, tail_start = tail.partition(b"\n")[2], tail_start + 1
    return [(first, head), (tail_start, tail)]


def find_block(
    sample: Sample,
    separator: str | None,
    decimal: str | None,
    missing: Missing,
    expected: Sequence[str],
) -> Block:
    """The main block, under the separator that explains the text best."""
    text = b"".join(data for _, data in sample).decode()
    separators = [mark for mark in SEPARATORS.values() if mark in text.replace("\t", "\t ")]
    # A separator that is not there reads each line as one cell.
    separators += [mark for mark in "\t;|\x1f" if mark not in text][:1]
    dialects = [
        Dialect(mark, _quote(text, mark)) for mark in ([separator] if separator else separators)
    ]
    blocks = [
        Block(rows, dialect, missing) for dialect in dialects if (rows := _rows(sample, dialect))
    ]
    if not blocks:
        raise ValueError("there is no table")

    def plausibility(block: Block) -> tuple[float, ...]:
        header = named_header(block, expected)
        splits = block.width > 1 and not block.is_spaced
        cuts_numbers = block.dialect.separator == decimal and could_be_one_column(block)
        return (
            bool(header and len(header.cells) == block.width),
            not cuts_numbers,
            block.evidence,
            splits and len(block.typical) / len(block.judged),
            block.width > 1 if block.with_values else block.width == 1,
        )

    return max(blocks, key=plausibility)


def could_be_one_column(block: Block) -> bool:
    """Whether rows such as `1,5` could as well be single numbers with a decimal comma."""
    is_pair = block.dialect.separator == "," and block.width == 2
    return is_pair and all(is_number(row.text) for row in block.typical)


def _rows(sample: Sample, dialect: Dialect) -> list[Row]:
    return [row for first_line, data in sample for row in rows_of(data, first_line, dialect)]


def _quote(text: str, separator: str) -> str:
    """Weka and SQL put cells in single quotes. A lone apostrophe, as in `'007`, is only text."""
    if "'" not in text:
        return '"'
    mark = re.escape(separator)
    rows = re.sub(r"(?m)^[#%@].*", "", text)
    opened = len(re.findall(rf"(?m)(?:^|{mark}) *'", rows))
    closed = len(re.findall(rf"(?m)(?:^|{mark}) *'[^'\n]*' *(?={mark}|\r?$)", rows))
    has_double = re.search(rf'(?m)(?:^|{mark}) *"[^"]*" *(?={mark}|\r?$)', rows.partition("\n")[2])
    return "'" if closed > 0.9 * opened and not has_double else '"'
