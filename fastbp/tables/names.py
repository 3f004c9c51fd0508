"""Column names and categories: how they are tidied, written, listed and recognized again."""

import re
import unicodedata
from collections.abc import Sequence

from fastbp.tables.notation import is_word

TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)  # labels a last row
# A spreadsheet that splits at semicolons or tabs starts new cells inside ours.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@＝＋－＠])")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidied(text: str) -> str:
    """Spacing and the way accents are stored never tell two names apart."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def folded(text: str) -> str:
    return tidied(unicodedata.normalize("NFKC", text).casefold())


def escaped(text: str) -> str:
    """Text that a spreadsheet will not run, nor we take for a number, a gap or a row of totals."""
    safe = _FORMULA_START.sub("'", text.translate(_INVISIBLE))
    return safe if is_word(safe.strip()) and not TOTAL.fullmatch(safe.strip()) else "'" + safe


def escaped_apart(names: Sequence[str]) -> list[str]:
    """Each name escaped, and never into another's: `=a` must not become its neighbour `'=a`."""
    taken, written = set(map(tidied, names)), []
    for name in names:
        text = escaped(name)
        while text != name and tidied(text) in taken:
            text = "'" + text
        taken.add(tidied(text))
        written.append(text)
    return written


class Vocabulary:
    """Finds a text among known names: as they are, as we write them, or in another letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        spellings = (names, escaped_apart(names))
        self._exact = {tidied(text): k for texts in spellings for k, text in enumerate(texts)}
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
