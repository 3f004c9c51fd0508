"""report.html for a table, and the pictures in it."""

from fastbp.reporting import figures, page, predictions, table_columns, table_telling
from fastbp.reporting.figures import columns, style, table_fit
from fastbp.reporting.telling import weight_tables
from fastbp.tables.columns import input_names
from fastbp.workflows.fitting import effects
from fastbp.workflows.fitting.assessment import Assessment
from fastbp.workflows.fitting.sets import TableSets

MOST_LISTED_WEIGHTS, MOST_LISTED_COLUMNS, EXAMPLES = 2000, 200, 10
NEGLIGIBLE = 0.05  # of the importance of the column that matters most


def pictures(found: Assessment) -> dict[str, style.Picture]:
    fit, model, test = found.fit, found.model, found.test
    rows = f"{table_telling.set_name(found)} rows"
    if model.classes:
        true, likeliest = predictions.true_labels(test), model.labels_of(found.outputs)
        drawn = {"fit.png": figures.confusion(true, likeliest, test.labels, rows.capitalize())}
    else:
        drawn = {"fit.png": table_fit.against_truth(model.targets, test.t, found.outputs, rows)}

    shares = found.importances
    main = [c for c in (-shares).argsort(kind="stable") if shares[c] >= NEGLIGIBLE * shares.max()]
    curves = [effects.effect(model, found.training, c) for c in main[: style.MOST_PANELS]]
    drawn["columns.png"] = columns.importances(model, shares)
    drawn["effects.png"] = columns.effects(model, curves)
    if fit.search:
        drawn |= {"loss.png": figures.loss(fit.search), "search.png": figures.search(fit.search)}
    else:
        drawn |= {"loss.png": table_fit.loss(fit), "search.png": table_fit.kinds(fit)}
    if fit.network and fit.search:
        drawn["network.png"] = figures.network(fit.network, fit.search.training.x)
    return drawn


def render(
    found: Assessment, sets: TableSets, giveaways: list[str], pngs: dict[str, bytes], command: str
) -> str:
    fit, network, weights = found.fit, found.fit.network, []
    if network and len(network.theta) <= MOST_LISTED_WEIGHTS:
        weights = weight_tables(network.architecture, network.theta, input_names(network.columns))
    return page.render(
        "table.html.jinja",
        table_telling.heading(found, sets),
        pngs,
        are_classes=bool(found.model.classes),
        rows=f"{table_telling.set_name(found)} rows",
        is_held_out=found.is_held_out,
        verdict=[*table_telling.both_errors(found), *table_telling.verdict(found, giveaways)],
        choices=table_telling.choices(found),
        error_title=table_telling.error_title(found),
        errors=table_telling.errors(found),
        examples=table_telling.examples(found, EXAMPLES),
        kinds=table_telling.kinds(fit) if fit.tried else None,
        weights=weights,
        notes=sets.notes,
        columns=table_columns.in_brief(sets.columns, MOST_LISTED_COLUMNS),
        command=command,
    )
