"""A table's inputs and targets as numbers: chosen for training, or matched to a model's."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise
from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import counted, listed, listed_in_quotes, on_lines, quoted
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, by_column
from fastbp.tables import cells, numbers, rules
from fastbp.tables.columns import UNSEEN, Column, find_columns, numbered_columns, recoded, tidied
from fastbp.tables.options import Memory, Options
from fastbp.tables.roles import Roles, require_inputs
from fastbp.tables.table import Table

BLOCK_VALUES = 100_000  # of x, which stay in a core's cache while they are filled in
_CODE = re.compile(r"0\d.*|\d*[.,]\d*[1-9]0+")  # `01` and `250.10` say more than their values do

Causes = dict[str, np.ndarray]  # for each cause, the rows that it applies to


@dataclass
class Dataset:
    """Every row of a table, as the matrix that columns.py describes."""

    table: Table
    columns: tuple[Column, ...]  # with the categories that this table has
    positions: list[int]  # of those in the table
    x: Floats
    notes: list[str]
    targets: tuple[str, ...] = ()
    goals: Sequence[int] = ()  # the targets' positions
    t: Floats | None = None  # rows × targets; for classes, one column of places among them
    classes: tuple[Any, ...] | None = None
    # The labels that a model's classes lack. In `t` they are −1, −2 and so on.
    unseen: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, columns: Sequence[Column], positions: Sequence[int]) -> "Dataset":
        limits.require_at_most("inputs", C := len(columns), limits.INPUTS)
        limits.require_memory(f"{table.source}, as numbers,", 9 * len(table) * (C + 1))
        read = [table.read(k, column) for k, column in zip(positions, columns, strict=True)]
        x = np.empty((len(table), C))

        def fill(block: slice) -> None:
            for c, (_, values) in enumerate(read):
                x[block, c] = values[block]

        with Blockwise(usable_cores()) as pool:
            pool.each(fill, len(table), max(1000, BLOCK_VALUES // C))
        return cls(table, tuple(own for own, _ in read), list(positions), x, list(table.notes))

    @property
    def numeric(self) -> list[int]:
        """The positions of the columns that were read as numbers, with the targets last."""
        pairs = zip(self.positions, self.columns, strict=True)
        inputs = [k for k, column in pairs if column == Column(column.name)]
        return inputs + [k for k in self.goals if not (self.classes or _is_duration(self.table, k))]

    def x_for(self, columns: Sequence[Column]) -> Floats:
        """x with a model's categories, among which some of this table's may be unseen."""
        return recoded(self.x, self.columns, columns)

    def as_classes(self) -> "Dataset":
        """With the one target's values as classes. Their labels stay as they were typed."""
        labels, codes = self.table.labels(k := self.goals[0])
        classes: Sequence[Any] = labels.categories
        is_numeric = self.t is not None or all(map(numbers.is_bare_number, labels.categories))
        if is_numeric and not any(map(_CODE.fullmatch, labels.categories)):
            values = self.table.numbers(k).values
            if np.fmax.reduce(np.abs(values), initial=0) < rules.EXACT_UP_TO:
                different, places = np.unique(values, return_inverse=True)
                codes = np.where(np.isnan(values), np.nan, places)
                classes = different[~np.isnan(different)].tolist()
        return replace(self, t=codes[:, None], classes=tuple(classes))

    def memory(self) -> dict[str, Any]:
        """How the table is written, for the model to keep."""
        table = self.table
        read = {table.names[k]: table.numbers(k) for k in self.numeric}
        written = [table.numbers(k) for k in self.numeric if table.cells[k].values is None]
        marks = {each.notation.decimal or "" for each in written} - {""}
        shares = [n for n, each in read.items() if each.symbol == "%" and _are_shares(each.values)]
        return replace(
            table.written,
            decimal=marks.pop() if len(marks) == 1 else "",
            thousands=table.notation.is_given or any(each.has_groups for each in written),
            percentages=shares,
        ).as_dict()

    def gaps(self, columns: Sequence[Column]) -> Causes:
        """Why rows lack an input for a plain network with these columns."""
        found: Causes = {}
        for c in np.flatnonzero(np.isnan(by_column(np.minimum, self.x))).tolist():
            found[f"{quoted(columns[c].name)} is missing"] = np.isnan(self.x[:, c])
        for c, (own, known) in enumerate(zip(self.columns, columns, strict=True)):
            if len(codes := np.flatnonzero(known.codes(own.categories) == UNSEEN)):
                new = listed_in_quotes([own.categories[code] for code in codes], 3)
                cause = f"{quoted(own.name)} has an unseen category ({new})"
                found[cause] = np.isin(self.x[:, c], codes)
        return {cause: rows for cause, rows in found.items() if rows.any()}

    def require_complete(self, columns: Sequence[Column]) -> None:
        """For a plain network that has nothing to fill gaps with."""
        if gaps := self.gaps(columns):
            texts = [column for column in columns if column.categories]
            known = [f"; {quoted(c.name)} is one of {listed(c.categories)}" for c in texts]
            raise ValueError(f"{self.table.source}: {self.describe(gaps)}{''.join(known[:3])}")

    def usable(self, causes: Causes | None = None) -> NDArray[np.bool_]:
        """The rows that have their targets, and none of the `causes`."""
        assert self.t is not None
        table, causes = self.table, dict(causes or {})
        for name, values in zip(self.targets, self.t.T, strict=True):
            causes[f"{quoted(name)} is missing"] = np.isnan(values)
        causes = {cause: rows for cause, rows in causes.items() if rows.any()}
        keep = ~any_of(causes, len(self.x))
        if not keep.any():
            raise ValueError(f"{table.source}: no row is complete: {self.describe(causes)}")
        if causes:
            skipped = counted(len(keep) - int(keep.sum()), "row")
            self.notes.append(f"skipped {skipped} of {len(keep):,}: {self.describe(causes)}")
        return keep

    def describe(self, causes: Causes) -> str:
        first = list(causes.items())[:5]
        texts = [f"{cause} {on_lines(self.table.lines[rows])}" for cause, rows in first]
        return "; ".join(texts) + ("; and more" if len(causes) > 5 else "")


def any_of(causes: Causes, count: int) -> NDArray[np.bool_]:
    return np.any([np.zeros(count, bool), *causes.values()], axis=0)


def of_inputs(table: Table, roles: Roles) -> Dataset:
    require_inputs(table, roles)
    return Dataset.of(table, list(roles.inputs.values()), list(roles.inputs))


def for_training(table: Table, roles: Roles, task: str | None = None) -> Dataset:
    """A target of text becomes classes. Whether one of numbers means classes is left open."""
    are_classes = _holds_classes(table, roles.targets, task)
    data = of_inputs(table, roles)
    data.targets, data.goals = tuple(table.names[k] for k in roles.targets), roles.targets
    if not are_classes or table.plain_numbers(roles.targets[0]):
        data.t = _quantities(table, roles.targets)
    return data.as_classes() if are_classes else data


def _holds_classes(table: Table, goals: Sequence[int], task: str | None) -> bool:
    """Whether the target is text. It is refused if that text is more like names or dates."""
    if len(goals) > 1 and task == "classes":
        raise ValueError("only one target can be classes; several must all be numbers")
    for k in goals:
        target = f"{table.source}: the target, {quoted(table.names[k])},"
        if table.is_empty(k):
            raise ValueError(f"{target} holds no values")
        column = rules.codes(table, k) if table.plain_numbers(k) else rules.column_of(table, k)
        texts = column.categories or table.cells[k].sample if column else ()
        is_open = len(goals) == 1 and not task
        are_labels = column and 1 < len(column.categories) <= max(2, len(table) / 2)
        if task == "classes" or (is_open and are_labels):
            return True
        is_text = column and (column.categories or column.dates)
        if is_text and 2 * sum(map(numbers.is_number, texts)) <= len(texts):
            numeric = [name for j, name in enumerate(table.names) if rules.numbers(table, j)]
            remedy = (
                f"Choose a numeric column with --target: {listed_in_quotes(numeric) or 'none'}."
            )
            answers = [Answer(["--task", "classes"], "for classes")] if is_open else []
            raise Question(f"{target} holds text such as {quoted(texts[0])}. {remedy}", *answers)
    return False


def matching(
    table: Table, columns: Sequence[Column], targets: Sequence[str] = (),
    classes: Sequence[Any] | None = None, require_targets: bool = False,
) -> Dataset:  # fmt: skip
    """A model's columns, found by their names; and its targets, if the table has them all."""
    inputs = [column.name for column in columns]
    names = [*inputs, *targets]
    found = find_columns(names, table.names, table.source) if table.has_header else {}
    is_nameless = not (found or table.is_typed_in) and columns == numbered_columns(len(columns))
    if not table.has_header or is_nameless:
        table.names = _assumed_names(table, inputs, targets)
        table.take_marks()
        found = find_columns(names, table.names, table.source)
    needed = names if require_targets else inputs
    if absent := [name for k, name in enumerate(needed) if k not in found]:
        raise _absent(table, absent)
    data = Dataset.of(table, columns, [found[k] for k in range(len(inputs))])
    data.targets, data.classes = tuple(targets), tuple(classes) if classes else None
    if targets and len(found) == len(names):
        data.goals = [found[k] for k in range(len(inputs), len(names))]
        if classes:
            data.t, data.unseen = _class_codes(table, data.goals[0], classes)
        else:
            data.t = _quantities(table, data.goals)
    for k, position in found.items():
        if names[k] in table.options.like.percentages and position in data.numeric:
            _refuse_bare_percentages(table, position)
    if not table.has_header:
        order = listed_in_quotes(table.names)
        data.notes.append(f"there is no header, so the columns are taken to be {order}")
    return data


def typed_in(rows: Sequence[str], columns: Sequence[Column], like: dict[str, Any]) -> Dataset:
    """What --at gives: a value for each column, such as `7,-8` or `1.5,diesel`."""
    names, memory = [column.name for column in columns], Memory.from_dict(like)
    split = [next(csv.reader([tidied(row)], skipinitialspace=True)) or [""] for row in rows]
    for text, values in zip(rows, split, strict=True):
        if len(values) != len(names):
            has, takes = counted(len(values), "value"), f"{len(names)}: {listed(names)}"
            raise ValueError(f"--at {quoted(text)} has {has}, and the model takes {takes}")
    read = [cells.of_texts(texts) for texts in zip(*split, strict=True)]
    options, lines = Options(like=memory, expected=names), np.arange(1, len(rows) + 1)
    notation = numbers.Notation(".", memory.thousands and memory.decimal == ".")
    table = Table("--at", names, read, lines, names, options, notation)
    table.take_marks()
    return matching(table, columns)


def _are_shares(values: Floats) -> bool:
    return not (np.abs(values) > 1).any()


def _is_duration(table: Table, k: int) -> bool:
    if table.plain_numbers(k) or table.cells[k].declared is cells.Declared.DURATIONS:
        return not table.plain_numbers(k)
    return bool(rules.durations(table, k))


def _quantities(table: Table, goals: Sequence[int]) -> Floats:
    columns = (Column("", is_duration=_is_duration(table, k)) for k in goals)
    return np.column_stack([table.read(k, c)[1] for k, c in zip(goals, columns, strict=True)])


def _class_codes(table: Table, k: int, classes: Sequence[Any]) -> tuple[Floats, tuple[str, ...]]:
    known = Column("", tuple(map(str, classes)))
    own, codes = table.labels(k, known.categories)
    places = known.codes(own.categories)
    # A label that is a number goes by its value, whatever the decimal mark.
    with_points = known.codes([label.replace(",", ".") for label in own.categories])
    places = np.where(places == UNSEEN, with_points, places)
    unseen = np.flatnonzero(places == UNSEEN)
    places[unseen] = UNSEEN - np.arange(len(unseen))
    found = np.append(places, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]
    return found[:, None], tuple(own.categories[place] for place in unseen)


def _assumed_names(table: Table, inputs: list[str], targets: Sequence[str]) -> list[str]:
    """The training table's layout, or else the one other layout that has this many columns."""
    width, training = len(table.names), table.options.like.names
    if not table.is_typed_in:  # in Python, x has the inputs alone
        training, targets = inputs, ()
    if len(training) == width:
        return training
    if not training and set(inputs) <= set(table.names):  # trained on `column 1`, `column 2`, …
        return table.names
    layouts = [[name for name in training if name not in targets], inputs, [*inputs, *targets]]
    fitting = list(dict.fromkeys(tuple(layout) for layout in layouts if len(layout) == width))
    if len(fitting) > 1:
        raise ValueError(
            f"{table.source} has no header: are its columns {listed_in_quotes(fitting[0])}, "
            f"or {listed_in_quotes(fitting[1])}? Add a line that names them"
        )
    if not fitting:
        raise _absent(table, inputs)
    return list(fitting[0])


def _refuse_bare_percentages(table: Table, k: int) -> None:
    """Where training had 15%, a bare 0.15 is the same, and a bare 15 is probably meant to be."""
    read = table.numbers(k)
    if table.is_typed_in and not read.symbol and (too_large := np.abs(read.values) > 1).any():
        row = int(too_large.argmax())
        (cell,) = table.cells[k].texts(slice(row, row + 1))
        raise ValueError(
            f"{table.locate(row, k)}: the model was trained on percentages here, so write "
            f"{quoted(cell)} as {quoted(cell + '%')} or as {read.values[row] / 100:g}"
        )


def _absent(table: Table, names: list[str]) -> ValueError:
    has = listed_in_quotes(table.names)
    if not table.has_header:
        has = f"no header and {counted(len(table.names), 'column')}"
    return ValueError(f"{table.source} has no column {listed_in_quotes(names)}; it has {has}")
