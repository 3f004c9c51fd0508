"""The options of every command that reads a table."""

import argparse
import re
from typing import Any

from fastbp.cli.parsing import list_of
from fastbp.tables.dialects import SEPARATORS
from fastbp.tables.notation import MARKS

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
        metavar="MARK",
        help="a further mark for a missing cell, such as -999; may be repeated "
        "(default: the usual ones, such as NA)",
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
    names = ("separator", "decimal", "header", "encoding", "lines", "missing", "sheet")
    return {name: getattr(arguments, name) for name in names}


def add_column_options(parser: argparse.ArgumentParser) -> None:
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
        help="the columns to predict from (default: all others but names and ids)",
    )
    group.add_argument(
        "--categorical",
        type=list_of(str),
        metavar="A,B,...",
        help="columns that are categories although they hold numbers (default: none)",
    )


def column_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `training_rows`."""
    return {name: getattr(arguments, name) for name in ("target", "inputs", "categorical")}
