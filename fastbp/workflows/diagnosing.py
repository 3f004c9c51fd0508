"""Why a run failed, found by experiment.

A loss curve alone cannot tell a local minimum from too few epochs or too large an η. So the run is
repeated with one suspect after another changed, and the first change that succeeds is both the
diagnosis and the advice. Training repeats bit for bit, so the advice works when it is followed.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbp.base.errors import FastbpWarning, TrainingError
from fastbp.engines import edits
from fastbp.training.defaults import resolve_search
from fastbp.training.run import Diverged, Run
from fastbp.training.searching import Search
from fastbp.training.settings import Settings
from fastbp.workflows.comparing import compare
from fastbp.workflows.problems import Goal, Problem

Changes = dict[str, Any]  # settings, and the values to give them

# The loss that counts as an exact solution. Cross-entropy only creeps towards 0, so it gets more.
SOLVED_BELOW, SOLVED_BELOW_CROSS_ENTROPY = 1e-6, 1e-2
# Where no solution is exact, these are shares of the loss of the best constant answer.
FAILED_ABOVE, MENDED_BELOW, EARLY_GAINS = 0.7, 0.5, 0.1
FAR_TOO_SMALL = 10  # a merely larger η that succeeds may have jumped out of a local minimum by luck
MOST_WORK = 10**9  # samples × weights, in an experiment with more epochs than the problem's default
# Besides η, λ, T and the starts. If the user changed one of these, its default is tried.
OTHER_SUSPECTS = (
    "stop_after", "patience", "layers", "activation", "output", "spread", "scale", "batch_size",
    "decay",
)  # fmt: skip


def solved_below(run: Run) -> float:
    return SOLVED_BELOW if run.architecture.loss.squared else SOLVED_BELOW_CROSS_ENTROPY


def has_failed(problem: Problem, run: Run, share: float = FAILED_ABOVE) -> bool:
    """Judged on the validation set."""
    if run.status == "diverged":
        return True
    loss, t = run.network.losses["validation"], problem.validation.t
    if problem.goal is Goal.EXACT_SOLUTION:
        return loss > solved_below(run)
    constant = float(t.var())
    if not run.architecture.loss.squared:
        shares = np.unique(t, return_counts=True)[1] / len(t)
        constant = -float(shares @ np.log(shares))
    # Too large an η may make some early gains, and then lose them all without quite diverging.
    lost_again = run.train_loss[-1] > max(constant, run.train_loss[0])
    return constant > 0 and loss > (EARLY_GAINS if lost_again else share) * constant


def with_tried_eta(error: Diverged, problem: Problem, given: Changes) -> Diverged:
    """Where only an exact solution counts, a safe η is not enough: advise one that reaches it."""
    found = error.result.found
    if problem.goal is not Goal.EXACT_SOLUTION or edits.edited(found.best.architecture):
        return error
    eta = Experiments(problem, given, found).better_eta({}).get("eta")
    if eta is None or eta >= found.best.settings.eta:
        return error
    return Diverged(replace(found.best, safer_eta=eta).divergence(), error.result)


@dataclass
class Experiments:
    problem: Problem
    given: Changes  # the user's own settings
    found: Search  # what they gave

    def remedy(self) -> Changes:
        """The first change that succeeds. It is empty if none does."""
        changes = next((each for each in self._suspects() if self._success(each)), {})
        # --layers would clash with a --hidden that the user has typed.
        if "hidden" in self.given and len(changes.get("layers", ())) == 1:
            (changes["hidden"],) = changes.pop("layers")
        return changes

    def _suspects(self) -> Iterator[Changes]:
        """The likeliest first. More starts come late, since luck hides every other cause."""
        settings, exact = self.found.best.settings, self.problem.goal is Goal.EXACT_SOLUTION
        usual, usual_starts = self._usual
        count = len(self.found.starts_like_best())
        starts = {"starts": max(usual_starts, 4 * count)} if exact else {}
        no_penalty = {"lam": 0.0} if "lam" in self.given and settings.lam else {}
        others = {
            name: usual[name]
            for name in OTHER_SUSPECTS
            if self._is_given(name) and settings[name] != usual[name]
        }
        if len(self.found.members) > 1:
            yield {"average": 1}
        if min(settings.layers, default=0) < 2 and "layers" in others:
            yield {"layers": usual.layers}
        if all(run.dead_from_the_start for run in self.found.starts_like_best()):
            yield starts or {"starts": 8 * count}
        yield {name: None for name in ("stop_after", "patience") if name in others}
        yield no_penalty
        eta = self.better_eta({})
        if eta and eta["eta"] < settings.eta:
            yield eta
        longer = self._longer()
        yield from longer
        if eta and eta["eta"] > FAR_TOO_SMALL * (settings.eta or 0):
            yield eta
        # From here on, several things may be wrong at once.
        enough = {"epochs": usual.epochs} if exact and settings.epochs < usual.epochs else {}
        if enough and (eta := self.better_eta(enough)) and eta["eta"] < settings.eta:
            yield eta | enough
        yield starts
        yield from ({name: value} for name, value in others.items())
        rest = no_penalty | enough | (starts if count < usual_starts else {}) | others
        if everything := self.better_eta(rest) | rest:
            yield self._fewest(everything)

    def _fewest(self, changes: Changes) -> Changes:
        """Without each change that the others succeed without."""
        if self._success(changes):
            for name in reversed(list(changes)):
                fewer = {key: value for key, value in changes.items() if key != name}
                changes = fewer if self._success(fewer) else changes
        return changes

    def better_eta(self, changes: Changes) -> Changes:
        """If the user fixed η: the one that a search would choose, provided that it succeeds."""
        run = self._success(changes | {"eta": None}) if "eta" in self.given else None
        return {"eta": run.settings.eta} if run else {}

    def _longer(self) -> list[Changes]:
        """More epochs by powers of ten: up to the default, and past it while that is quick."""
        best, usual = self.found.best, self._usual[0].epochs
        work = len(self.found.runs) * len(self.found.training.t) * best.architecture.parameter_count
        now, most = best.settings.epochs, usual
        if self.problem.goal is Goal.EXACT_SOLUTION:
            most = max(usual, min(10 * max(usual, now), MOST_WORK // work))
        steps = {usual, *(10**power for power in range(2, 10))}
        return [{"epochs": epochs} for epochs in sorted(steps) if now < epochs <= most]

    def _success(self, changes: Changes) -> Run | None:
        """The best run with these changes, unless it fails too."""
        if not changes:
            return None
        given: Changes = self.given | changes | {"engine": "simd"}  # all engines give the same bits
        if "layers" in changes:
            given |= {"hidden": None}
        try:
            with warnings.catch_warnings(action="ignore", category=FastbpWarning):
                best = compare(self.problem, **given).found.best
        except (TrainingError, ValueError):  # it diverged, or does not go with the other settings
            return None
        return None if has_failed(self.problem, best, MENDED_BELOW) else best

    def _is_given(self, name: str) -> bool:
        return name in self.given or (name == "layers" and "hidden" in self.given)

    @cached_property
    def _usual(self) -> tuple[Settings, int]:
        """The problem's defaults for the optimizer in use, and its number of starts."""
        method = {"optimizer": self.found.best.settings.optimizer}
        settings, options = resolve_search(method, self.problem.preset)
        return settings, options.starts
