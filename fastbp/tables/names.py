"""Column names and categories: how they are tidied, written, listed and recognized again."""

import re
import unicodedata
from collections.abc import Sequence

from fastbp.tables.notation import is_word

# A spreadsheet that splits at semicolons or tabs starts new cells inside ours.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@＝＋－＠'])")


def tidied(text: str) -> str:
    """Spacing and the way accents are stored never tell two names apart."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    return tidied(unicodedata.normalize("NFKC", text).casefold())


def escaped(text: str) -> str:
    """Text that a spreadsheet will not run, and that we will not read as a number or as missing."""
    safe = _FORMULA_START.sub("'", text)
    return safe if is_word(safe.strip()) else "'" + safe


class Vocabulary:
    """Finds a text among known names: as we write them, as they are, or in another letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {tidied(name): k for k, name in enumerate(names)}
        self._exact |= {tidied(escaped(name)): k for k, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}
        for k, name in enumerate(names):
            self._loose[folded(name)] = None if folded(name) in self._loose else k

    def find_exact(self, text: str) -> int | None:
        return self._exact.get(tidied(text))

    def find(self, text: str) -> int | None:
        exact = self.find_exact(text)
        return self._loose.get(folded(text)) if exact is None else exact


def listed(items: Sequence[object], most: int = 20) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
