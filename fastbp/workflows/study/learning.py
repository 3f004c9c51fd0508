"""How fast one batch size learns, with its own best η and the same time as the others."""

import time

from fastbp.base.errors import TrainingError
from fastbp.base.samples import Samples
from fastbp.training.searching import search
from fastbp.training.settings import Settings
from fastbp.training.single import train
from fastbp.workflows.study.results import Curve, Learning

SECONDS = 0.4  # for one start
MOST_EPOCHS = 100_000
TRIED, SHOWN = 16, 5  # starts; on XOR most of them never learn


def measure(
    training: Samples, validation: Samples, settings: Settings, pace: float, effort: float
) -> Learning:
    """`pace` is in nanoseconds per sample."""
    D = len(training.t)
    epochs = int(min(effort * MOST_EPOCHS, effort * SECONDS * 1e9 / (pace * D))) + 2
    found = search(*training, validation, starts=TRIED, **settings.but(epochs=epochs))
    sound = [run for run in found.starts_like_best() if run.status != "diverged"]
    curves = []
    for rival in sorted(sound, key=lambda run: run.best.validation_loss)[:SHOWN]:
        # Alone and on the clock, so that shuffling and recording count too.
        began = time.perf_counter()
        try:
            run = train(*training, validation, **rival.settings.but(stop_after=None))
        except TrainingError:  # it was dropped before it could diverge
            continue
        seconds = (time.perf_counter() - began) * run.epochs / run.epochs[-1]
        curves.append(Curve(run.settings.start, run.epochs, seconds, run.validation_loss))
    return Learning(settings.batch(D), found.best.settings.eta or 0.0, curves)
