"""The default model: kinds of network, one of each for every fold, mixed by held-out errors."""

from concurrent.futures import Executor
from dataclasses import asdict, replace

import numpy as np

from fastbp.base.errors import Interrupted, TrainingError
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.workflows.fitting import contest, deviation, linear, splitting, target_scales
from fastbp.workflows.fitting.contest import Progress
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.mixing import Mix, best_mix
from fastbp.workflows.fitting.result import ON_TRAINING_ROWS, Curve, Fit, Tried
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.splitting import Split
from fastbp.workflows.fitting.trials import Trial, Trials, Wishes

FOLDS = 8
# With more rows than this, one validation set says enough, and fewer networks train for longer.
MOST_ROWS_FOR_FOLDS, LARGE_TABLE = 20_000, 100_000
VALIDATION_SHARE, MOST_VALIDATION_ROWS, LATEST_SHARE = 0.1, 25_000, 0.25
TREND_MAY_COST = 1.05  # times the held-out error without it, since few such rows are outside


def fit(
    rows: Rows, validation: Rows | None, wishes: Wishes, executor: Executor | None,
    progress: Progress,
) -> Fit:  # fmt: skip
    """On Ctrl-C this raises Interrupted, with the fit of the kinds that have got far enough."""
    in_time = validation is None and rows.times is not None and len(rows) >= splitting.FEWEST_ROWS
    trials, method = _trials(rows, validation, wishes, executor)
    tried: list[Trial] = []
    trend = None if rows.classes else linear.trend(trials.encoder)
    first_share = 0.6 if in_time else 0.95
    try:
        dropped = contest.hold(trials, tried, lambda share: progress(first_share * share))
        mix, trend = _mix(trials, tried, trend)
        found = _result(trials, mix, trend, method, "finished")
        found.networks_trained += dropped
        if found.held_out and not rows.classes:
            outputs = _floored(found.model, mix)
            if len(found.held_out) > len(trials.splits[0].held_out):  # so there are folds
                outputs = deviation.as_for_the_mean(found.model, found.held_out, outputs)
            found.model.deviation = deviation.learned(found.held_out, outputs, wishes, executor)
        if in_time:  # the latest rows say most about the future, so the model must learn them too
            _train_again(found, rows, mix, executor, lambda share: progress(0.6 + 0.4 * share))
    except KeyboardInterrupt:
        if not (ready := [trial for trial in tried if trial.stops_reached]):
            raise Interrupted(None) from None
        raise Interrupted(
            _result(trials, *_mix(trials, ready, trend), method, "interrupted")
        ) from None
    progress(1.0)
    return found


def _trials(
    rows: Rows, validation: Rows | None, wishes: Wishes, executor: Executor | None
) -> tuple[Trials, str]:
    """With the words for how the choices are made."""
    D, seed, method = len(rows), wishes.seed, "on the validation table"
    splits = splitting.folds(rows, FOLDS, seed) if D <= MOST_ROWS_FOR_FOLDS else []
    if validation is None:
        if D < splitting.FEWEST_ROWS or len(splits) == 1:
            splits = [Split(np.arange(D), np.arange(D))] * 2
            return Trials(Encoder(rows), None, splits, wishes, executor), ON_TRAINING_ROWS
        if splits and rows.times is None:
            method = f"on {len(splits)} folds of the training rows"
            return Trials(Encoder(rows), None, splits, wishes, executor), method
        share = VALIDATION_SHARE if rows.times is None else LATEST_SHARE
        split = splitting.validation_split(rows, min(share, MOST_VALIDATION_ROWS / D), seed)
        rows, validation = rows.take(split.training), rows.take(split.held_out)
        method = f"on {len(validation):,} held-out rows"
        if rows.times is not None:
            method = f"on the latest {len(validation):,} training rows, before learning those too"
    split = Split(np.arange(len(rows)), len(rows) + np.arange(len(validation)))
    return Trials(Encoder(rows), validation, [split] * _starts(D), wishes, executor), method


def _starts(D: int) -> int:
    return 2 if D > LARGE_TABLE else 4


def _mix(trials: Trials, tried: list[Trial], trend: Part | None) -> tuple[Mix, Part | None]:
    """Held-out rows outside the training ranges, as later dates are, put the trend to the test."""
    rows = trials.judged_by(tried)
    mix = best_mix(tried, rows)
    if not np.isfinite(mix.error):
        raise TrainingError("every kind of network diverged, or the targets overflow when squared")
    if trend and (added := trend.predict(rows.x)).any():
        with_trend = best_mix(tried, rows, added)
        return (with_trend, trend) if with_trend.error < TREND_MAY_COST * mix.error else (mix, None)
    return mix, trend


def _result(trials: Trials, mix: Mix, trend: Part | None, method: str, status: str) -> Fit:
    rows, leader = trials.encoder.rows, mix.choices[0]
    held_out = trials.judged_by([choice.trial for choice in mix.choices])
    parts = tuple(choice.trial.part(choice.stop, choice.scale, choice.share) for choice in mix.used)
    model = TableModel(
        **rows.description(),
        parts=parts,
        trend=trend,
        floor=None if rows.classes else target_scales.floor(rows.t),
        settings=asdict(trials.wishes),
        status=status,
        edits={name: value for part in parts for name, value in part.members[0].edits.items()},
    )
    stops = range(leader.trial.stops_reached)
    curve = Curve(
        np.array([leader.trial.epochs(stop) for stop in stops]),
        leader.trial.training_losses(),
        np.array([held_out.loss(leader.trial.held_out(stop)[0]) for stop in stops]),
        leader.trial.epochs(leader.stop),
    )
    outputs = _floored(model, mix)
    is_held_out = method != ON_TRAINING_ROWS
    model.losses = {"validation" if is_held_out else "train": held_out.loss(outputs)}
    tried = [
        Tried(
            choice.trial.plan.kind.name, str(choice.trial.plan.architecture),
            choice.trial.epochs(choice.stop), held_out.loss(choice.held_out), choice.share,
        )
        for choice in mix.choices
    ]  # fmt: skip
    return Fit(
        model=model,
        settings=leader.trial.plan.settings.but(epochs=max(1, round(curve.epochs[-1]))),
        curve=curve,
        networks_trained=len(mix.choices) * len(trials.splits),
        held_out=held_out if is_held_out else None,
        held_out_outputs=outputs if is_held_out else None,
        tried=tried,
        method=method,
    )


def _floored(model: TableModel, mix: Mix) -> np.ndarray:
    return mix.held_out if model.floor is None else np.maximum(mix.held_out, model.floor)


def _train_again(
    found: Fit, rows: Rows, mix: Mix, executor: Executor | None, progress: Progress
) -> None:
    """Replace the model's networks with ones of the same kinds and stops that saw all the rows."""
    earlier = mix.choices[0].trial.trials
    splits = [Split(np.arange(len(rows)), np.arange(0))] * len(earlier.splits)
    trials = Trials(Encoder(rows), None, splits, earlier.wishes, executor)
    again = [trials.plan_like(choice.trial, choice.stop) for choice in mix.used]
    trials.train(again, progress)
    parts = []
    for trial, choice in zip(again, mix.used, strict=True):
        scale, old = trial.plan.target_scale, choice.trial.plan.target_scale
        if scale and old and choice.scale:  # a logarithm's bias is the one that was measured
            scale = replace(scale, shift=scale.shift + choice.scale.shift - old.shift)
        parts.append(trial.part(-1, scale, choice.share))
    trend = found.model.trend and linear.trend(trials.encoder)
    found.model = replace(found.model, **rows.description(), parts=tuple(parts), trend=trend)
    found.networks_trained += len(again) * len(splits)
