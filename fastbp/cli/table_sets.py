"""Reading the tables that `run` or `study` is given, and splitting them."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastbp import tables
from fastbp.base.phrases import counted
from fastbp.base.samples import Floats
from fastbp.cli import table_options
from fastbp.model.ensemble.fields import Field
from fastbp.tables import selection
from fastbp.training.settings import checked
from fastbp.workflows.fitting import Rows, relations, sets
from fastbp.workflows.fitting.relations import Key

OUTPUT_TASKS = {"softmax": "classes", "linear": "numbers", "relu": "numbers"}


def read(arguments: argparse.Namespace, given: dict[str, Any]) -> sets.TableSets:
    output = given["initial"].output if "initial" in given else given.get("output", "")
    task = arguments.task or OUTPUT_TASKS.get(
        "linear" if given.get("optimizer") == "lm" else output
    )
    table = _main_table(arguments)
    found = selection.training_rows(table, **table_options.column_options(arguments), task=task)
    unread = [text for text in found.left_out if text.endswith(selection.UNREAD_DATES)]
    if unread and not (arguments.split or arguments.time or arguments.group or arguments.test):
        raise ValueError(
            f"{table.source}: {unread[0]}, so the latest rows cannot be held out. Write the dates "
            "like 2024-01-31, or pass --split random if the order of the rows means nothing"
        )
    rows, keep = sets.usable_rows(found)
    # A sigmoid gives one number from 0 to 1, so a numeric target is taken as it stands.
    rows, note = sets.with_task(rows, task or ("numbers" if output == "sigmoid" else None))

    keys: dict[str, tuple[Field, Floats]] = {}  # columns that test.csv shows, though no inputs
    named: dict[str, Key] = {}
    for option in ("group", "time"):
        if (name := vars(arguments)[option]) is not None:
            field, values = selection.named_column(table, name, f"--{option}", option == "group")
            if field.name in rows.targets:
                raise ValueError(f"--{option} cannot be the target")
            keys[field.name] = field, values[keep]
            named[option] = Key(field.name, values[keep])
    asked_for = [*(arguments.inputs or ()), *(arguments.categorical or ())]
    inputs = frozenset(table.names[selection.position(table, name, "")] for name in asked_for)
    relation = relations.relate(
        rows, named.get("group"), named.get("time"), arguments.split == "random", inputs
    )
    keys |= {field.name: (field, rows.x[:, c]) for c, field in enumerate(rows.fields)}
    for field in relation.rows.fields:
        del keys[field.name]
    selection.describe(found, relation.rows.fields, [*relation.notes, *filter(None, [note])])

    def other(path: str | None) -> Rows | None:
        if path is None:
            return None
        like = relation.rows
        names = [*(field.name for field in like.fields), *like.targets]
        second = _other_table(arguments, path, names, found.memory)
        read = tables.matching_rows(
            second, like.fields, *like.targets, classes=like.classes, require_targets=True
        )
        more, kept = sets.usable_rows(read)
        found.notes += read.notes
        if repeats := relations.count_repeats(like, more):
            found.notes.append(
                f"{second.source} repeats {counted(repeats, 'row')} of {table.source}, "
                "which makes its error look smaller than that of new rows"
            )
        group, times = None, None  # for the interval, which counts related rows as about one
        if relation.group in second.names:
            group = Key("", selection.named_column(second, relation.group, "", True)[1][kept])
        if relation.time in names:
            times = more.x[:, names.index(relation.time)]
        return replace(more, groups=relations.groups_of(more, group), times=times)

    name = "stdin" if arguments.problem == "-" else Path(arguments.problem).stem
    return sets.TableSets.split(
        name, found, relation, other(arguments.validation),
        other(arguments.test), dict(keys.values()), checked("seed", arguments.seed or 0),
    )  # fmt: skip


def _main_table(arguments: argparse.Namespace) -> tables.Table:
    named = [arguments.target, arguments.group, arguments.time, *(arguments.inputs or [])]
    hints = [*filter(None, named), *(arguments.target or "").split(",")[1:]]
    reading = table_options.reading_options(arguments)
    return tables.read_table(arguments.problem, hints=hints, **reading)


def _other_table(
    arguments: argparse.Namespace, path: str, names: Sequence[str], like: dict[str, Any]
) -> tables.Table:
    """--lines and --sheet name a place in one particular file, so they do not apply."""
    reading = table_options.reading_options(arguments)
    del reading["lines"], reading["sheet"]
    return tables.read_table(path, expected=names, like=like, **reading)
