"""How a table's columns become a network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    """A numeric column is one input. A text column is one 0/1 input for each of its categories."""

    name: str
    categories: tuple[str, ...] = ()


def input_names(columns: Sequence[Column]) -> list[str]:
    """One name for each input, in order: `speed`, `fuel=diesel`, `fuel=petrol`."""
    names = []
    for column in columns:
        names += [f"{column.name}={category}" for category in column.categories] or [column.name]
    return names


def column_names(columns: Sequence[Column], target: str) -> list[str]:
    """The names that a model looks for in a table's header, with the target's last."""
    return [*(column.name for column in columns), target]


def numbered_columns(count: int) -> tuple[Column, ...]:
    """The homework's names, x1 to xI, for inputs that have none."""
    return tuple(Column(f"x{i + 1}") for i in range(count))
