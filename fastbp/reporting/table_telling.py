"""A table's result in words and small tables, for the terminal and for report.html."""

import shlex
from typing import Any

import numpy as np

from fastbp.base.phrases import counted, listed_in_quotes, on_lines, quoted, with_and
from fastbp.reporting import predictions
from fastbp.reporting.telling import Section, Table, weight_tables
from fastbp.reporting.wording import network_words, setting_words
from fastbp.tables.cells import text_of
from fastbp.tables.columns import input_names
from fastbp.workflows.fitting import Fit, Rows
from fastbp.workflows.fitting.assessment import Assessment
from fastbp.workflows.fitting.sets import TableSets

MOST_PRINTED_WEIGHTS, MOST_PRINTED_CLASSES, PRINTED_COLUMNS, EXAMPLES = 250, 12, 8, 5
BASELINES = {
    "mean": "always the training mean",
    "last": "each series' latest training value",
    "last_week": "the same time in the last training week",
    "last_year": "the same time in the last training year",
    "majority": "always the commonest class",
    "linear": "a linear model",
}
BETWEEN = {
    "earlier": "this model on the test groups' earlier rows",
    "later": "this model on the other groups' later rows",
}


def heading(found: Assessment, sets: TableSets) -> str:
    model = found.model
    goal = with_and(list(model.targets))
    goal += f", in {len(model.classes)} classes," if model.classes else ""
    return f"{sets.name}: {goal} from {counted(len(model.columns), 'column')}"


def choices(found: Assessment) -> list[str]:
    fit, model, sets = found.fit, found.model, found.sets
    split = f"With only {counted(len(found.test), 'row')}, none can be held out."
    if found.is_held_out:
        split = " ".join(_split(each) for each in (found, found.other) if each)
    if between := sum(map(len, sets.between.values())):
        split += (
            f" The other {between:,} are new only in group or only in time, and are scored apart."
        )
    if fit.tried:
        kinds = counted(len({part.name for part in model.all_parts}), "kind")
        made = f"The model mixes {model.network_count} networks of {kinds}"
        return [
            split,
            f"{made}, out of {fit.networks_trained} trained.",
            f"They were chosen {fit.method}.",
        ]
    settings, count = fit.settings, fit.averaged
    shape = network_words(fit.search.best.architecture) if fit.search else "network"
    made = f"the mean of {count}, led by a {shape}" if count > 1 else f"one {shape}"
    values = [setting_words(n, settings[n]) for n in ("eta", "lam") if settings[n] is not None]
    chosen = ", ".join([settings.optimizer, *values, f"T = {fit.curve.best_epoch:,}"])
    among = f"among {counted(fit.networks_trained, 'network')} {fit.method}"
    return [split, f"The model is {made}.", f"Its settings ({chosen}) were chosen {among}."]


def _split(found: Assessment) -> str:
    sizes = f"{len(found.sets.training):,} rows train and {len(found.test):,} test"
    purpose = f"For {_values(found)}, " if found.values else ""
    return f"{purpose}{sizes}. They were split {found.sets.description}."


def _values(found: Assessment) -> str:
    assert found.model.individuals is not None
    return f"{found.values} values of {quoted(found.model.columns[found.model.individuals].name)}"


def far_off(rows: Rows, lines: np.ndarray) -> str:
    (first,) = rows.take(rows.places == lines[0]).t
    k = np.abs((first - np.median(rows.t, axis=0)) / (rows.t.std(axis=0) + 1e-300)).argmax()
    option = shlex.join(["--missing", f"{rows.targets[k]}={text_of(float(first[k]))}"])
    return (
        f"the target {on_lines(lines)} is far from all others, and stays in; to leave out a value "
        f"that is a mistake, delete its line, or pass an option such as {option}"
    )


def printed_tables(found: Assessment) -> list[Section]:
    """Each with its title, and a remark to go below it."""
    network, model = found.fit.network, found.model
    tables = []
    if network and len(network.theta) <= MOST_PRINTED_WEIGHTS:
        tables += weight_tables(network.architecture, network.theta, input_names(network.columns))
    if len(model.columns) > 1:
        tables.append(Section("The columns that matter most", importances(found, PRINTED_COLUMNS)))
    if model.classes and len(model.classes) <= MOST_PRINTED_CLASSES:
        tables.append(Section("Confusion matrix: a row for each true class", confusion(found)))
    elif not model.classes:
        title = f"Outputs, {min(EXAMPLES, len(found.test))} of {len(found.test):,}"
        tables.append(Section(title, examples(found, EXAMPLES)))
    return [*tables, Section(error_title(found), errors(found))]


def error_title(found: Assessment) -> str:
    rows = counted(len(found.test), f"{set_name(found)} row")
    return f"On the {rows}, of {_values(found)}" if found.values else f"On the {rows}"


def set_name(found: Assessment) -> str:
    return "test" if found.is_held_out else "training"


def errors(found: Assessment) -> Table:
    """A row for the model, its interval and each baseline; a column for each measure."""
    measures, own = found.measures, "test" if found.is_held_out else "train"
    if found.model.classes:
        columns = {"accuracy": (measures, "accuracy"), "log loss": (measures, "log_loss")}
    else:
        targets = measures.get("targets", {found.model.target: measures})
        columns = {f"RMSE of {name}": (each, "rmse") for name, each in targets.items()}

    def cells(key: str) -> list[str]:
        values = [(each.get(key.format(name)), name) for each, name in columns.values()]
        return [_shown(value, name) for value, name in values]

    rows = [["this model", *cells(own + "_{}")], ["95% interval", *cells("test_{}_interval")]]
    if found.other:
        rows.append(
            [f"this model on {_values(found.other)}", *cells(f"test_{{}}_{found.other.values}")]
        )
    rows += [[words, *cells(name + "_{}")] for name, words in (BASELINES | BETWEEN).items()]
    return ["", *columns], [row for row in rows if any(row[1:])]


def verdict(found: Assessment, giveaways: list[str]) -> list[str]:
    if not found.is_held_out:
        return ["This is a training error. To measure one on new rows takes 10 rows or more."]
    lines = _of_classes(found) if found.model.classes else _of_numbers(found)
    if giveaways:
        each = " each" if len(giveaways) > 1 else ""
        lines.append(
            f"{listed_in_quotes(giveaways, 5)}{each} alone explains the target. If that is not "
            "known before the target is, leave it out with --ignore."
        )
    return lines


def both_errors(found: Assessment) -> list[str]:
    """One line, where the error differs between known and new values of a column."""
    if not found.other:
        return []
    measure = "accuracy" if found.model.classes else "rmse"
    first, second = (
        _shown(each.measures[f"test_{measure}"], measure) for each in (found, found.other)
    )
    name = "accuracy" if found.model.classes else "RMSE"
    return [f"Test {name} {first} on {_values(found)}, and {second} on {found.other.values} ones."]


def _of_classes(found: Assessment) -> list[str]:
    measures = found.measures
    accuracy, interval = measures["test_accuracy"], measures["test_accuracy_interval"]
    lines = [f"Test accuracy {accuracy:.1%} (95% interval {_shown(interval, 'accuracy')})."]
    counts = zip(found.test.labels, measures["confusion"], strict=True)
    if untested := [str(name) for name, row in counts if not any(row)]:
        lines.append(f"No test row is of class {listed_in_quotes(untested)}, so that is untested.")
    if unseen := found.test.unseen:
        lines.append(
            f"Training has no class {listed_in_quotes(unseen)}, so its rows count as wrong."
        )
    best = max(("majority", "linear"), key=lambda baseline: measures[f"{baseline}_accuracy"])
    if measures[f"{best}_accuracy"] > accuracy:
        lines.append(f"On these rows, {BASELINES[best]} does better.")
    if measures["majority_log_loss"] <= measures["test_log_loss"]:
        lines.append("The columns seem to say little about the class.")
    return lines


def _of_numbers(found: Assessment) -> list[str]:
    measures, lines = found.measures, []
    for name, each in measures.get("targets", {found.model.target: measures}).items():
        rmse, interval = each["test_rmse"], _shown(each["test_rmse_interval"], "rmse")
        lines.append(f"Test RMSE of {name}: {_shown(rmse, 'rmse')} (95% interval {interval}).")
        best = min(BASELINES, key=lambda baseline: each.get(f"{baseline}_rmse", np.inf))
        if each[f"{best}_rmse"] < 0.98 * rmse:
            lines.append(f"On these rows, {BASELINES[best]} does better.")
    if "test_accuracy" in measures:  # of a sigmoid output
        share = measures["test_accuracy"]
        lines.append(f"Rounded to 0 or 1, {share:.1%} of the outputs are right.")
    return lines


def importances(found: Assessment, most: int) -> Table:
    order, columns = np.argsort(-found.importances, kind="stable")[:most], found.model.columns
    return ["column", "share"], [[columns[c].name, f"{found.importances[c]:.1%}"] for c in order]


def confusion(found: Assessment) -> Table:
    names = list(map(str, found.test.labels))
    rows = zip(names, found.measures["confusion"], strict=True)
    return ["", *names], [[name, *(f"{n:,}" for n in counts)] for name, counts in rows]


def kinds(fit: Fit) -> Table:
    rows = [
        [each.name, each.shape, f"{each.epochs:,.4g}", f"{each.loss:.4g}", f"{each.share:.0%}"]
        for each in fit.tried
    ]
    return ["kind", "shape", "epochs", "held-out loss", "share"], rows


def examples(found: Assessment, most: int) -> Table:
    """The first test rows, by their lines, with their targets and outputs."""
    model, test, outputs = found.model, found.test.take(slice(most)), found.outputs[:most]
    if model.classes:
        header = [model.target, "output", "probability"]
        both = predictions.true_labels(test), model.labels_of(outputs)
        cells = [*(map(str, labels) for labels in both), (f"{p:.1%}" for p in outputs.max(axis=1))]
    else:
        header = [text for name in model.targets[:3] for text in (name, "output")]
        pairs = np.stack([test.t, outputs], axis=2).reshape(len(test), -1)[:, : len(header)]
        cells = [(f"{value:.6g}" for value in column) for column in pairs.T]
    return ["line", *header], [list(row) for row in zip(map(str, test.places), *cells, strict=True)]


def _shown(value: Any, measure: str) -> str:
    if isinstance(value, tuple):
        return " to ".join(_shown(end, measure) for end in value)
    if value is None:
        return ""
    if measure == "accuracy":
        return f"{value:.1%}"
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"
