"""How good a result is and, for a failed run, why it failed and what to try."""

from typing import Any

from fastbp.base.phrases import counted
from fastbp.model.equation_check import describe_edits
from fastbp.reporting.wording import as_options, percent
from fastbp.training.searching.failure_causes import SOLVED, cause_of_failure
from fastbp.workflows.diagnosing import solved_below
from fastbp.workflows.outcome import Outcome
from fastbp.workflows.problems import Goal

SENTENCES = {  # each is told if the outcome has that measure
    "test_accuracy": "{test_accuracy} of the generalization samples are in the right class.",
    "test_rmse": "Generalization RMSE {test_rmse:.4g}, largest error {largest_error:.4g}.",
    "exact_share": "{exact_share} of the outputs are right after rounding.",
    "mean_rmse": "The mean has an RMSE of {mean_rmse:.4g}, and a linear fit {linear_rmse:.4g}.",
}
SHARES = ("test_accuracy", "exact_share")
UNLUCKY_STARTS = {
    "dead from the start": "the output relu was off on every sample from the start, so no "
    "gradient flows and no η can help",
    "output died": "the output relu went off on every sample, so no gradient flows",
    "dead hidden unit": "a hidden unit is off on every sample, and too few are left",
    "still learning": "the loss falls so slowly from this start that more epochs were not enough",
}
LOCAL_MINIMUM = (
    "the loss has stopped in a local minimum, and neither more epochs nor a smaller η leads out"
)


def verdict(outcome: Outcome) -> list[str]:
    measures, network = outcome.measures, outcome.network
    lines = [f"{describe_edits(network.architecture)}."] if network.edits else []
    if outcome.problem.goal is not Goal.EXACT_SOLUTION:
        shares = {name: percent(measures[name]) for name in SHARES if name in measures}
        lines += [
            text.format_map(measures | shares)
            for name, text in SENTENCES.items()
            if name in measures
        ]
    elif not outcome.failed:
        causes = measures["starts"]
        others = ", ".join(f"{name}: {count}" for name, count in causes.items() if name != SOLVED)
        share = f"{causes[SOLVED]} of {counted(sum(causes.values()), 'start')}"
        lines += [f"Solved by {share} at the chosen η and λ" + (f" ({others})." if others else ".")]
    return lines + (_diagnosis(outcome) if outcome.failed else [])


def _diagnosis(outcome: Outcome) -> list[str]:
    exact, remedy = outcome.problem.goal is Goal.EXACT_SOLUTION, outcome.remedy
    failure = "No solution" if exact else "The network has learned little"
    if outcome.network.edits:
        return [f"{failure} with the edited equations. `fastbp check` shows how they differ."]
    if not remedy:
        hint = "" if exact else " The samples may be too noisy, or too few."
        return [f"{failure}, and none of the changes that fastbp tried helps.{hint}"]
    causes = "; and because ".join(_cause(outcome, name, value) for name, value in remedy.items())
    options = " ".join(as_options({name: v for name, v in remedy.items() if v is not None}))
    ways = [f"with {options}"] if options else []
    ways += [
        f"without --{name.replace('_', '-')}" for name, value in remedy.items() if value is None
    ]
    result = "reaches a solution" if exact else "learns"
    return [
        f"{failure}, because {causes}.",
        f"Try it {' and '.join(ways)} instead. fastbp has tried that, and it {result}.",
    ]


def _cause(outcome: Outcome, name: str, better: Any) -> str:
    best = outcome.found.best
    settings = best.settings
    match name:
        case "eta" if better < settings.eta:
            return f"η is too large: at {settings.eta:g} the steps overshoot"
        case "eta":
            return f"η is too small: at {settings.eta:g} the weights hardly move"
        case "epochs":
            return f"T is too small: it takes more than {counted(settings.epochs, 'epoch')}"
        case "lam":
            return f"λ is too large: at {settings.lam:g} the penalty holds the weights back"
        case "stop_after" | "patience":
            return f"T is too small: training was stopped at epoch {best.ended_at:,}"
        case "average":
            return "the average takes in networks that failed"
        case "layers" | "hidden" if not settings.layers:
            return "a network with no hidden layer can only divide its inputs by one straight line"
        case "layers" | "hidden" if min(settings.layers) == 1:
            return "a layer of one unit passes on too little"
        case "starts" if len(outcome.remedy) > 1:
            return "there are too few starts"
        case "starts":
            state = cause_of_failure(best, outcome.problem.training.x, solved_below(best))
            return UNLUCKY_STARTS.get(state, LOCAL_MINIMUM)
    option = " ".join(as_options({name: settings[name]}))
    return f"{option} does not suit this problem with these settings"
