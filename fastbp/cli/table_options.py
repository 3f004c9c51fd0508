"""The options of every command that reads a table."""

import argparse
import re
from typing import Any

from fastbp.cli.parsing import list_of
from fastbp.tables.numbers import MARKS
from fastbp.tables.options import SEPARATORS

_READING = ("separator", "decimal", "header", "encoding", "lines", "missing", "dates", "sheet")
_TRAINING = (
    "target", "task", "inputs", "ignore", "categorical",
    "validation", "test", "group", "time", "split",
)  # fmt: skip
_DECIMALS = {word: mark for mark, word in MARKS.items()}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a table")
    group.add_argument(
        "--separator",
        type=lambda text: SEPARATORS.get(text, text),
        metavar="SEP",
        help=f"{', '.join(SEPARATORS)} or any one character (default: found from the file)",
    )
    group.add_argument(
        "--decimal",
        type=lambda text: _DECIMALS.get(text, text),
        metavar="MARK",
        help="point or comma; the other may then stand between thousands "
        "(default: found from the file)",
    )
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--header",
        type=int,
        metavar="LINE",
        help="the line that names the columns (default: found from the file)",
    )
    header.add_argument(
        "--no-header",
        dest="header",
        action="store_const",
        const=0,
        help="no line names the columns (default: found from the file)",
    )
    group.add_argument(
        "--encoding",
        help="such as cp1250 or shift_jis (default: by byte-order mark, else UTF-8, else cp1252)",
    )
    group.add_argument(
        "--lines",
        type=_line_range,
        metavar="FIRST:LAST",
        help="read only these lines of TABLE; either end may be left open "
        "(default: the main block of like rows)",
    )
    group.add_argument(
        "--missing",
        action="append",
        metavar="[COLUMN=]MARK",
        help="a further mark for a gap, in one column or in all, such as age=99; may be repeated "
        "(default: the usual ones, such as NA)",
    )
    group.add_argument(
        "--date",
        action="append",
        dest="dates",
        metavar="COLUMN[=FORMAT]",
        help="a column of dates, such as when=%%d.%%m.%%y; may be repeated "
        "(default: found from the cells)",
    )
    group.add_argument(
        "--sheet",
        metavar="NAME",
        help="a workbook's sheet, by name or by number from 1 (default: the first with a table)",
    )


def _line_range(text: str) -> tuple[int | None, int | None]:
    found = re.fullmatch(r"([0-9]*):([0-9]*)", text)
    if not found:
        raise argparse.ArgumentTypeError(f"must be like 3:40, 3: or :40, not {text!r}")
    first, last = (int(end) if end else None for end in found.groups())
    return first, last


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `read_table`."""
    return {name: getattr(arguments, name) for name in _READING}


def add_training_options(parser: argparse.ArgumentParser) -> None:
    """All that `run` takes for a table."""
    from fastbp.workflows.fitting.splitting import TEST_SHARE

    group = parser.add_argument_group("a table's held-out rows")
    group.add_argument(
        "--validation",
        metavar="FILE",
        help="the rows that choices are made on (default: held out from TABLE)",
    )
    group.add_argument(
        "--test",
        metavar="FILE",
        help=f"the generalization set (default: {TEST_SHARE:.0%}% of the rows)",
    )
    group.add_argument(
        "--group",
        metavar="COLUMN",
        help="keep the rows that share a value in one set "
        "(default: found by measuring, and both errors are given)",
    )
    group.add_argument(
        "--time",
        metavar="COLUMN",
        help="hold out the latest rows by these dates or numbers (default: a column of dates)",
    )
    group.add_argument(
        "--split",
        choices=["random"],
        help="hold out rows at random, even equal ones (default: keep related rows together)",
    )
    _add_column_options(parser)
    add_reading_options(parser)


def _add_column_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a table's columns, by name or by number from 1")
    group.add_argument(
        "--target",
        metavar="A,B,...",
        help="the column to predict, or several numeric ones (default: the last)",
    )
    group.add_argument(
        "--task",
        choices=["numbers", "classes"],
        help="what the target holds (default: found from its values)",
    )
    group.add_argument(
        "--inputs",
        type=list_of(str),
        metavar="A,B,...",
        help="the columns to predict from (default: all others but names and row numbers)",
    )
    group.add_argument(
        "--ignore",
        type=list_of(str),
        action="extend",
        metavar="A,B,...",
        help="columns to leave out (default: none)",
    )
    group.add_argument(
        "--categorical",
        action="extend",
        type=list_of(str),
        metavar="A,B,...",
        help="columns that are categories although they hold numbers (default: none)",
    )


def given(arguments: argparse.Namespace) -> list[str]:
    """Those of the options for a table that the user has given."""
    names = [name for name in (*_READING, *_TRAINING) if vars(arguments)[name] is not None]
    return ["--date" if name == "dates" else f"--{name}" for name in names]
