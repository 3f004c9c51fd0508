"""Reading the tables that `run`, `study` or `columns` is given, and splitting them."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fastbp import tables
from fastbp.base.errors import Question, located
from fastbp.base.phrases import aligned, counted, listed_in_quotes, quoted
from fastbp.base.samples import Floats
from fastbp.cli import table_options
from fastbp.cli.console import note, tell
from fastbp.reporting import table_columns
from fastbp.tables import dataset, roles, rules
from fastbp.tables.columns import Column, folded
from fastbp.tables.dataset import Dataset
from fastbp.tables.roles import Roles
from fastbp.tables.table import Table
from fastbp.training.settings import checked
from fastbp.workflows.fitting import Rows, doubts, relations, sets, task
from fastbp.workflows.fitting.relations import Key, Relation

OUTPUT_TASKS = {"softmax": "classes", "linear": "numbers", "relu": "numbers"}
COLUMNS_IN_BRIEF = 12

OnDoubt = Callable[[Question], None]


@dataclass
class Reading:
    """The main table, once its columns have their types and roles."""

    data: Dataset
    rows: Rows  # those that can be used
    keep: np.ndarray  # which of the table's they are


def read(arguments: argparse.Namespace, given: dict[str, Any]) -> sets.TableSets:
    """This also tells the user how the table was read."""
    table, chosen = columns_of(arguments, roles.stop)
    output = given["initial"].output if "initial" in given else given.get("output", "")
    implied = OUTPUT_TASKS.get("linear" if given.get("optimizer") == "lm" else output)
    if output == "sigmoid" and table.plain_numbers(chosen.targets[0]):
        implied = "numbers"  # it gives one number from 0 to 1, so that is taken as it stands
    reading = rows_of(table, chosen, arguments, arguments.task or implied, roles.stop)
    data, seed = reading.data, checked("seed", arguments.seed or 0)

    keys = {option: _key(table, option, vars(arguments)[option]) for option in ("group", "time")}
    group, time = (
        key and Key(key[0].name, key[1][reading.keep], bool(key[0].dates)) for key in keys.values()
    )
    is_random, test_seed = arguments.split == "random", None if arguments.test else seed
    relation = relations.relate(reading.rows, group, time, is_random, test_seed)
    if (c := relation.individuals) is not None:
        chosen.inputs[data.positions[c]] = relation.rows.columns[c]

    memory, notes = data.memory(), [*data.notes, *relation.notes]
    validation, test = (
        path and _other_rows(path, arguments, relation, table, memory, notes)
        for path in (arguments.validation, arguments.test)
    )
    main, for_new = sets.split(relation, test or None, seed)
    # What the rows were split by stands beside them in test.csv, even if it is no input.
    more = [key for key in keys.values() if key and key[0].name not in _names(relation.rows)]
    whole = reading.rows
    for column, values in reversed(more):
        x = np.column_stack([values[reading.keep], whole.x])
        whole = replace(whole, columns=(column, *whole.columns), x=x)
    found = sets.TableSets(
        "stdin" if arguments.problem == "-" else Path(arguments.problem).stem,
        len(relation.rows) + len(validation or ()) + len(test or ()),
        main, validation or None, for_new, relation.individuals, whole, memory,
        table_columns.summaries(table, chosen, bool(relation.rows.classes)), notes,
    )  # fmt: skip
    note(notes[0])
    listing = table_columns.in_brief(found.columns, COLUMNS_IN_BRIEF)
    tell("\n".join(aligned(*listing, table_columns.LEFT_ALIGNED)))
    for text in notes[1:]:
        note(text)
    return found


def columns_of(arguments: argparse.Namespace, on_doubt: OnDoubt) -> tuple[Table, Roles]:
    goals = [arguments.target or "", *(arguments.target or "").split(",")]
    hints = filter(None, [*goals, arguments.group, arguments.time, *(arguments.inputs or [])])
    reading = table_options.reading_options(arguments)
    table = tables.read_table(arguments.problem, hints=list(dict.fromkeys(hints)), **reading)
    for text in arguments.dates or ():
        table.position(text.partition("=")[0].strip(), "--date")
    ignore, inputs = list(arguments.ignore or ()), arguments.inputs or ()
    group = None if arguments.group is None else table.position(arguments.group, "--group")
    no_targets = [*ignore, *filter(None, [arguments.group])]
    targets = roles.target_positions(table, arguments.target, no_targets)
    for option in ("group", "time"):
        if (name := vars(arguments)[option]) and table.position(name, f"--{option}") in targets:
            raise ValueError(f"--{option} cannot be the target")
    is_only_a_key = group not in [None, *(table.position(name, "--inputs") for name in inputs)]
    ignore += [arguments.group] if is_only_a_key else []
    chosen = roles.assign(table, targets, inputs, ignore, arguments.categorical, on_doubt)
    if group is not None and is_only_a_key:
        chosen.ignored[group] = "it groups the rows"
    return table, chosen


def rows_of(
    table: Table, chosen: Roles, arguments: argparse.Namespace, given_task: str | None,
    on_doubt: OnDoubt,
) -> Reading:  # fmt: skip
    data = dataset.for_training(table, chosen, given_task)
    questions = [*doubts.marks_for_gaps(data)]
    if not (arguments.split or arguments.time or arguments.group or arguments.test):
        forced = {table.position(name, "--categorical") for name in arguments.categorical or ()}
        has_dates = any(column.dates for column in data.columns)
        questions += [] if has_dates else doubts.unread_dates(table, chosen, forced)
    keep = data.usable()
    if not (data.classes or given_task) and len(data.targets) == 1:
        try:
            data = data.as_classes() if task.are_classes(sets.rows_of(data, keep)) else data
        except Question as doubt:
            questions.append(doubt)
    rows = sets.with_present_classes(sets.rows_of(data, keep))
    wanted = [*(arguments.inputs or ()), *filter(None, [arguments.time])]
    questions += doubts.row_numbers(rows, [table.names[table.position(n, "")] for n in wanted])
    for question in questions:
        on_doubt(located(question, table.source))
    data.notes += _remarks(data, rows)
    return Reading(data, rows, keep)


def _remarks(data: Dataset, rows: Rows) -> list[str]:
    table, remarks = data.table, []
    if in_percent := [table.names[k] for k in data.numeric if table.numbers(k).symbol == "%"]:
        remarks.append(f"in {listed_in_quotes(in_percent)}, 10% is read as 0.1")
    lists = [(rows.targets[0], rows.labels), *((c.name, c.categories) for c in rows.columns)]
    if names := [name for name, labels in lists if _has_twins(labels)]:
        remarks.append(
            f"in {listed_in_quotes(names)}, some values differ only in letter case or a full stop, "
            "and are kept apart"
        )
    return remarks


def _has_twins(labels: tuple[Any, ...]) -> bool:
    some = labels[: rules.SAMPLE]
    return len({folded(str(label)).rstrip(".") for label in some}) < len(some)


def _names(rows: Rows) -> list[str]:
    return [column.name for column in rows.columns]


def _key(table: Table, option: str, name: str | None) -> tuple[Column, Floats] | None:
    """The column that --group or --time names, whether or not it is an input."""
    if name is None:
        return None
    k = table.position(name, f"--{option}")
    if option == "group":
        return table.labels(k)
    column = rules.column_of(table, k)
    if column.categories and not table.plain_numbers(k):
        raise ValueError(f"--time: {quoted(table.names[k])} holds neither dates nor numbers")
    return table.read(k, Column(column.name) if column.categories else column)


def _other_rows(
    path: str, arguments: argparse.Namespace, relation: Relation, main: Table,
    memory: dict[str, Any], notes: list[str],
) -> Rows:  # fmt: skip
    """A validation or test table. What it needs of the main table's options is in the `memory`."""
    like, options = relation.rows, table_options.reading_options(arguments)
    options = {name: options[name] for name in ("separator", "decimal", "header", "encoding")}
    table = tables.read_table(path, expected=[*_names(like), *like.targets], like=memory, **options)
    data = dataset.matching(table, like.columns, like.targets, like.classes, require_targets=True)
    for question in doubts.marks_for_gaps(data):
        raise located(question, table.source)
    rows = sets.rows_of(data, keep := data.usable())
    notes += data.notes
    if repeats := relations.count_repeats(like, rows):
        notes.append(
            f"{table.source} repeats {counted(repeats, 'row')} of {main.source}, "
            "which makes its error look smaller than that of new rows"
        )
    # The interval counts related rows as about one, and the baselines need the times.
    name = (relation.for_new or relation).group
    group = Key("", table.labels(table.names.index(name))[1][keep]) if name in table.names else None
    times = rows.x[:, _names(like).index(relation.time)] if relation.time in _names(like) else None
    return replace(rows, groups=relations.groups_of(rows, group), times=times)
