"""What the commands' options have in common."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # argparse would take `-7,8` and `-1e-3` for options
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def list_of(convert: Callable[[str], T]) -> Callable[[str], list[T]]:
    """An option type for comma-separated values."""

    def parse(text: str) -> list[T]:
        return [convert(item.strip()) for item in text.split(",")]

    parse.__name__ = f"list of {convert.__name__}"  # argparse's error quotes this
    return parse


def one_or_several(convert: Callable[[str], T]) -> Callable[[str], T | list[T]]:
    """Like `list_of`, but a value without a comma stays a single value."""

    def parse(text: str) -> T | list[T]:
        return list_of(convert)(text) if "," in text else convert(text)

    parse.__name__ = convert.__name__
    return parse


def batch_size(text: str) -> int | str:
    return text if text == "full" else int(text)


def widths(text: str) -> tuple[int, ...]:
    """Hidden layers, such as 64,64. For no hidden layer, `none`, 0 or nothing."""
    return () if text.strip() in ("", "0", "none") else tuple(list_of(int)(text))


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object instead (default: off)"
    )
