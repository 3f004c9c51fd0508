"""A good model of a table with nothing to tune: the routine behind `run TABLE` and the estimator.

docs/fitting.md gives the measurements that the defaults rest on.
"""

import math
import statistics
from collections import defaultdict
from typing import Any

import numpy as np

from fastbp.base.samples import Samples
from fastbp.training import Run, train_each
from fastbp.training.run import averaged, require_averageable
from fastbp.training.searching import Search, listed, search
from fastbp.training.searching.grid import FEWEST_VALUES, FirstGuesses
from fastbp.training.settings import Settings, checked, make_settings

HIDDEN, BATCH_SIZE, STARTS, AVERAGE = 50, 32, 4, 16
SPREAD = 0.02
ETAS = FirstGuesses((0.003, 0.01, 0.03))
LAMS = FirstGuesses((1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2))
STEPS, LARGE_TABLE = 30_000, 2_000  # past that many rows, steps grow as the root of the rows
LONG_RUN = 800_000  # steps × inputs
FEWEST_EPOCHS, MOST_EPOCHS_PER_ROW = 5, 20
LM_DEFAULTS = {"starts": 2, "average": 2, "epochs": 40}


def fit_all_rows(samples: Samples, **given: Any) -> Run:
    """Choose the settings on a fifth of the rows, then train the model anew on all of them."""
    settings = table_settings(samples, given)
    chosen = _without_choice(settings) or _best_settings(search(*samples, **settings))
    runs = train_each(samples, None, chosen)
    sound = [run for run in runs if run.status != "diverged"]
    return averaged(sound or runs[:1], train=samples).checked()


def table_settings(samples: Samples, given: dict[str, Any]) -> dict[str, Any]:
    """Arguments for `search`: those given, over the defaults for a table of this size."""
    D, I = samples.x.shape
    given = {name: value for name, value in given.items() if value is not None}
    steps = STEPS * math.sqrt(max(1, D / LARGE_TABLE))
    epochs = min(round(steps / math.ceil(D / BATCH_SIZE)), MOST_EPOCHS_PER_ROW * D)
    settings: dict[str, Any] = {
        "optimizer": "adam", "batch_size": BATCH_SIZE, "schedule": "cosine",
        "epochs": max(epochs, FEWEST_EPOCHS), "starts": STARTS, "average": AVERAGE,
        "spread": SPREAD,
        # Under a falling η, early losses say little about late ones. Only long runs drop any.
        "drop": steps * I > LONG_RUN,
    }  # fmt: skip
    if given.get("optimizer") == "lm":
        settings = LM_DEFAULTS | {"optimizer": "lm"}
    settings |= {"starts": 1} if "initial" in given else {"hidden": HIDDEN}
    if given.get("scale", True):  # these values are for standardized data
        settings["lam"] = LAMS
        if given.get("optimizer", "adam") == "adam":
            settings["eta"] = ETAS
    settings |= given
    if "average" not in given:
        output = given.get("output", getattr(given.get("initial"), "output", "linear"))
        most = _candidate_count(settings) or FEWEST_VALUES * checked("starts", settings["starts"])
        settings["average"] = min(settings["average"], most) if output == "linear" else 1
    return settings


def _candidate_count(settings: dict[str, Any]) -> int | None:
    """How many networks of each size a search starts with; None if it lays out a grid itself."""
    axes = ("lam",) if settings["optimizer"] == "lm" else ("eta", "lam")
    if any(name not in settings for name in axes):
        return None
    sizes = (len(listed(name, settings[name])) for name in axes)
    return checked("starts", settings["starts"]) * math.prod(sizes)


def _without_choice(settings: dict[str, Any]) -> list[Settings]:
    """The networks to train if the settings leave nothing to choose; else none."""
    starts = checked("starts", settings["starts"])
    one_cell = _candidate_count(settings) == starts == settings["average"]
    if not one_cell or "patience" in settings or any(np.ndim(v) for v in settings.values()):
        return []
    base = make_settings(
        {k: v for k, v in settings.items() if k not in ("starts", "average", "drop")}
    )
    require_averageable(base, starts)
    return [base.but(start=base.start + start) for start in range(starts)]


def _best_settings(found: Search) -> list[Settings]:
    """The starts of those cells of the grid whose mean network is best on validation.

    A cell is judged by its mean because that is how it is used: averaging cancels much of the
    overfitting that makes a small λ look bad in a single network. And it is judged by absolute
    errors, because on a small validation set one or two rows would decide the squared ones.
    """
    best = found.best.settings
    # Training anew has no validation loss to stop it. A falling η is best run to its end.
    to_the_end = best.schedule == "cosine" and not best.patience
    cells = defaultdict(list)
    for run in found.runs:
        if run.settings.hidden == best.hidden and run.status not in ("diverged", "dropped"):
            cells[run.settings.cell].append(run)

    def error(runs: list[Run]) -> float:
        x, t = found.validation
        outputs = [(run.last if to_the_end else run.network).outputs(x) for run in runs]
        return float(np.mean(np.abs(np.mean(outputs, axis=0) - t)))

    chosen = []
    for runs in sorted(cells.values(), key=error):
        end = best.stop_after if to_the_end else statistics.median_high(r.best_epoch for r in runs)
        runs.sort(key=lambda run: run.best.validation_loss)
        chosen += [run.settings.but(patience=None, stop_after=end) for run in runs]
    return chosen[: len(found.members)] or [best.but(patience=None)]
