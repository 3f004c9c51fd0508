"""A run's figures, and report.html: one page that needs nothing outside itself."""

from collections.abc import Callable, Mapping

from fastbp.reporting import figures, page, telling
from fastbp.reporting.figures.style import Picture
from fastbp.workflows.outcome import SOLVED_BELOW, Outcome
from fastbp.workflows.problems import Goal

FIGURES: dict[str, Callable[[Outcome], Picture]] = {
    "loss.png": lambda o: figures.loss(o.found, o.network.target),
    "fit.png": lambda o: figures.fit(o.network, *o.problem.training, test=o.problem.test),
    "network.png": lambda o: figures.network(o.network, o.problem.training.x),
    "search.png": lambda o: figures.search(o.found, o.network.target, _solved_below(o)),
}


def render(outcome: Outcome, pngs: Mapping[str, bytes], command: str) -> str:
    """The page. `pngs` holds the FIGURES, and `command` repeats the run."""
    values = {"outcome": outcome, "telling": telling, "command": command}
    return page.render("report.html.jinja", outcome.problem.name, pngs, **values)


def _solved_below(outcome: Outcome) -> float | None:
    return SOLVED_BELOW if outcome.problem.goal is Goal.EXACT_SOLUTION else None
