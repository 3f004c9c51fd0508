"""Which kinds of network the default model trains, given what the earlier ones have shown."""

from collections.abc import Callable

import numpy as np

from fastbp.workflows.fitting import kinds, target_scales
from fastbp.workflows.fitting.mixing import best_mix
from fastbp.workflows.fitting.trials import STOPS, Trial, Trials

FIRST_FOLDS, MANY_HELD_OUT, FINALISTS = 3, 2000, 4
# These two are shares of the targets' variance that remain unexplained.
LITTLE_NOISE, CLOSE_ENOUGH = 0.02, 1e-9
EXACT_INPUTS, FIRST_EXACT_STOPS = 20, 3
NEGLIGIBLE_COLUMN = 0.01  # of the largest column's weights
SMALL_TABLE = 1500

Progress = Callable[[float], None]


def hold(trials: Trials, tried: list[Trial], progress: Progress) -> int:
    """Fills `tried` as it goes, so that Ctrl-C finds it. Returns how many networks dropped out."""
    rows = trials.encoder.rows
    chosen = kinds.CLASS_KINDS if rows.classes else kinds.KINDS
    is_skewed = not rows.classes and target_scales.has_long_tail(rows.t).all()
    tried += trials.plan([*chosen, *(kinds.LOGARITHMIC_KINDS if is_skewed else ())])
    dropped = _main_kinds(trials, tried, progress)
    _try_exact(trials, tried)
    _try_patient(trials, tried)
    return dropped


def _main_kinds(trials: Trials, tried: list[Trial], progress: Progress) -> int:
    """If the first folds hold out enough rows, only the kinds that lead there stay in `tried`.

    Returns how many networks the others had trained.
    """
    if len(trials.splits) < 2 * FIRST_FOLDS or len(trials.held_out) < MANY_HELD_OUT:
        trials.train(tried, progress)
        return 0
    trials.train(tried, lambda share: progress(share / 2), members=slice(FIRST_FOLDS))
    mix, before = best_mix(tried, trials.judged_by(tried)), len(tried)
    kept = [choice.trial for choice in mix.used[:FINALISTS]]
    # Among many columns, the selective kind tells lm which ones matter.
    tried[:] = [
        trial
        for trial in tried
        if trial in kept or (trial.plan.kind is kinds.SELECTIVE and mix.error < 2 * LITTLE_NOISE)
    ]
    trials.train(tried, lambda share: progress((1 + share) / 2), members=slice(FIRST_FOLDS, None))
    return (before - len(tried)) * FIRST_FOLDS


def _try_exact(trials: Trials, tried: list[Trial]) -> None:
    """Add Levenberg-Marquardt if there is little noise and few columns matter.

    It is slow, so it goes on from one stop to the next only while it rivals the others and gains.
    """
    rows = trials.held_out
    if rows.classes or not 0 < (others := best_mix(tried, rows).error) < LITTLE_NOISE:
        return
    (exact,) = trials.plan([kinds.EXACT], _columns_that_matter(tried))
    shape, before = exact.plan.architecture, np.inf
    if shape.inputs + shape.outputs > EXACT_INPUTS:
        return
    tried.append(exact)
    for stops in range(FIRST_EXACT_STOPS, len(STOPS) + 1):
        trials.train([exact], lambda share: None, stops)
        error = best_mix([exact], rows).error
        if not CLOSE_ENOUGH < error < min(2 * others, 0.9 * before):
            break
        before = error


def _try_patient(trials: Trials, tried: list[Trial]) -> None:
    """A small table with little noise has the time to spare, unless lm has already solved it."""
    if trials.wishes.epochs or trials.held_out.classes or trials.D > SMALL_TABLE:
        return
    mix = best_mix(tried, trials.held_out)
    is_solved = mix.choices[0].trial.plan.kind is kinds.EXACT and mix.choices[0].share > 0.8
    if 0 < mix.error < LITTLE_NOISE and not is_solved:
        trials.train(patient := trials.plan([kinds.PATIENT]), lambda share: None)
        tried += patient


def _columns_that_matter(tried: list[Trial]) -> list[int] | None:
    """All of a few columns. Of many, those that the selective kind has not let go of."""
    trial = max(tried, key=lambda trial: trial.plan.kind is kinds.SELECTIVE)
    columns = trial.encoding.columns
    if len(np.unique(columns)) <= EXACT_INPUTS // 2:
        return None
    first_layers = [trial.plan.architecture.split(m.snapshots[-1].theta)[0] for m in trial.members]
    squares = sum(np.square(layer.w, dtype=float).sum(axis=0) for layer in first_layers)
    lengths = np.sqrt(np.bincount(columns, squares))
    return np.flatnonzero(lengths > NEGLIGIBLE_COLUMN * lengths.max()).tolist()
