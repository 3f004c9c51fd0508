"""What a model remembers of its training table, so that later tables are read alike."""

from dataclasses import asdict, dataclass, field
from typing import Any

from fastbp.tables.notation import MARKS


@dataclass
class Memory:
    """`Network.table`, checked. All is empty for a model that was not trained on a file."""

    names: list[str] = field(default_factory=list)  # of all the table's columns, in order
    units: list[list[str]] = field(default_factory=list)  # the rows between header and data
    separator: str = ""
    decimal: str = ""
    thousands: bool = False
    missing: list[str] = field(default_factory=list)
    percentages: list[str] = field(default_factory=list)  # columns written like 10%, up to 100%
    sheet: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Memory":
        """Keys that this release does not know are ignored."""
        known = {key: content[key] for key in _CHECKS if content.get(key) is not None}
        for key, value in known.items():
            is_valid, wanted = _CHECKS[key]
            if not is_valid(value):
                raise ValueError(f"the model's 'table' is damaged: '{key}' must be {wanted}")
        return cls(**known)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_TEXT = (lambda value: isinstance(value, str), "text")
_TEXTS = (_is_texts, "a list of texts")
_CHECKS: dict[str, tuple[Any, str]] = {
    "names": _TEXTS,
    "units": (lambda rows: isinstance(rows, list) and all(map(_is_texts, rows)), "rows of texts"),
    "separator": _TEXT,
    "decimal": (lambda value: value in tuple(MARKS), "'.' or ','"),
    "thousands": (lambda value: isinstance(value, bool), "true or false"),
    "missing": _TEXTS,
    "percentages": _TEXTS,
    "sheet": _TEXT,
}
