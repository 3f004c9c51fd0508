"""Which figures a run of a built-in problem gets, and its report.html."""

import io
from collections.abc import Mapping

from PIL import Image

from fastbp.reporting import departures, figures, film, page, telling, training_loss
from fastbp.reporting.figures.style import Picture, as_png
from fastbp.reporting.verdict import verdict
from fastbp.tables.columns import input_names
from fastbp.training.replay import twin_follows
from fastbp.training.run import Run
from fastbp.training.searching import Search
from fastbp.workflows.comparing import Comparison
from fastbp.workflows.diagnosing import solved_below
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal

MOST_LISTED_WEIGHTS = 5000  # past that, the page points to model.json
SMALL_PICTURE = 100_000  # bytes


def pictures(outcome: Outcome) -> dict[str, Picture]:
    """By the names of their files."""
    found, network, training = outcome.found, outcome.network, outcome.problem.training
    limit = solved_below(found.best) if outcome.problem.goal is Goal.EXACT_SOLUTION else None
    last = found.best.last if len(found.members) == 1 else None
    drawn = {
        "loss.png": figures.loss(found),
        "fit.png": figures.fit(network, *training, test=outcome.problem.test, last=last),
        "network.png": figures.network(network, training.x),
        "search.png": figures.search(found, solved_below=limit),
    }
    varied, runs = outcome.comparison.varied, {"": found.best}
    if varied:
        runs = telling.contenders(outcome.comparison)
        drawn["losses.png"] = figures.losses(runs)
        drawn["fits.png"] = figures.fits(runs, *training)
    deep = any(len(run.settings.layers) > 1 for run in runs.values())
    if deep and all(map(twin_follows, runs.values())):
        drawn["gradients.png"] = figures.gradients(runs, *training)
    if "batch_size" in varied and all(run.settings.method.USES_ETA for run in runs.values()):
        drawn["steps.png"] = figures.steps(runs, *training)
    return drawn


def divergence_pictures(result: Comparison | Search | Run) -> dict[str, Picture]:
    """What there is to see when every network has diverged."""
    if not isinstance(result, Comparison):
        return {"loss.png": figures.loss(result)}
    several = {"losses.png": figures.losses(telling.contenders(result))} if result.varied else {}
    return divergence_pictures(result.found) | several


def render(outcome: Outcome, pngs: Mapping[str, bytes], commands: Mapping[str, str]) -> str:
    """The page. `pngs` holds the pictures, and `commands` repeat the "run" and its "winner"."""
    network, loss_parts = outcome.network, training_loss.parts(outcome)
    inputs, listed = input_names(network.columns), len(network.theta) <= MOST_LISTED_WEIGHTS
    thetas = {"raw": network.theta}
    if loss_parts and loss_parts.scaling:
        thetas["standardized"] = loss_parts.theta
    return page.render(
        "report.html.jinja",
        outcome.problem.name,
        {**pngs, "network.png": _in_few_colours(pngs["network.png"])},
        outcome=outcome,
        telling=telling,
        verdict=verdict(outcome),
        departures=departures.departures(outcome),
        loss_parts=loss_parts,
        inputs=inputs,
        weights={
            units: telling.weight_tables(network.architecture, theta, inputs)
            for units, theta in thetas.items()
            if listed
        },
        film=film.of(outcome.found.best, *outcome.problem.training),
        commands=commands,
    )


def _in_few_colours(png: bytes) -> bytes:
    """A diagram of many faint lines would else take up half of the page's bytes."""
    if len(png) <= SMALL_PICTURE:
        return png
    return as_png(Image.open(io.BytesIO(png)).quantize(64, Image.Quantize.FASTOCTREE))
