"""The data as training sees it, and the defaults that depend on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastbp.base import limits, randomness
from fastbp.base.errors import warn
from fastbp.base.samples import Floats, Samples, column_ranges
from fastbp.engines.weights import parameter_count, split
from fastbp.model.scaling import Scaling, varies
from fastbp.training import history
from fastbp.training.settings import Settings

LARGEST_VALUE = 1e150  # past this, a squared error overflows
OUTPUT_SPREAD = 0.3  # w2 starts smaller than the other weights, by this factor


@dataclass(frozen=True)
class Task:
    """What all networks of a search share. The samples are standardized if scaling is on."""

    training: Samples
    validation: Samples | None
    scaling: Scaling | None
    ranges: Floats  # of the raw training inputs

    @classmethod
    def prepare(cls, training: Samples, validation: Samples | None, settings: Settings) -> "Task":
        ranges = column_ranges(training.x)
        _check(training, validation, ranges, settings)
        scaling = Scaling.measure(training, settings.output) if settings.scale else None
        if scaling:
            training = scaling.standardize(training)
            validation = validation and scaling.standardize(validation)
        return cls(training, validation, scaling, ranges)

    @cached_property
    def x_power(self) -> float:
        """1 + |x|² for a typical sample. A far-out one can undo all others, so it counts too."""
        powers = 1 + np.einsum("di,di->d", self.training.x, self.training.x)
        return float(max(powers.mean(), powers.max() / 20))

    @cached_property
    def t_power(self) -> float:
        return float(np.square(self.training.t).mean())

    @property
    def inputs(self) -> int:
        return self.training.x.shape[1]

    @property
    def loss_unit(self) -> float:
        """Turns a loss on the standardized target into one in the target's own units."""
        return self.scaling.t_scale**2 if self.scaling else 1.0

    def require_room(self, settings: Settings, networks: int) -> None:
        """Refuse a job whose networks would not fit in memory."""
        P = parameter_count(settings.hidden, self.inputs)
        if settings.optimizer == "lm" and P > limits.LM_PARAMETERS:
            raise ValueError(
                f"lm takes at most {limits.LM_PARAMETERS:,} weights, and this network has {P:,}; "
                "use the optimizer adam, or fewer hidden units"
            )
        limits.require_at_most("networks in a search", networks, limits.NETWORKS)
        each = 8 * (5 * P + 3 * history.most_points(settings)) + 3000
        # A thread holds about ten copies of the weights in its lanes, and its sample orders.
        lanes, threads = 8 if networks > 1 else 1, min(settings.thread_count, networks)
        working = threads * (80 * P * lanes + 8 * len(self.training.t))
        limits.require_memory(f"training {networks:,} × {P:,} weights", networks * each + working)

    def safe_eta(self, settings: Settings) -> float | None:
        """An η that learns without diverging. A search centres its grid on it."""
        B = settings.batch(len(self.training.t))
        if settings.optimizer == "lm":
            return None
        if settings.optimizer == "adam":
            return two_digits(min(0.001 * B**0.5, 0.01))
        # The loss curves with |∂y/∂θ|², which grows with the inputs and N, and also with the target
        # once the weights have grown to fit it.
        curvature = self.x_power * (1 + settings.hidden * settings.spread**2)
        curvature = max(curvature, (self.x_power * self.t_power) ** 0.5) + 10 * settings.lam
        eta = 0.015 / curvature / (1 + (B - 1) / 12)
        return two_digits(eta / 10 if settings.optimizer == "momentum" else eta)

    def starting_weights(self, settings: Settings) -> Floats:
        """Small random weights of zero mean, or the initial network in standardized units."""
        if settings.initial:
            theta = settings.initial.theta
            return self.scaling.unfold(theta) if self.scaling else theta
        bits = randomness.stream(randomness.Purpose.WEIGHTS, settings.seed, settings.start)
        count = parameter_count(settings.hidden, self.inputs)
        theta = settings.spread * randomness.centred(bits, count)
        w1, _, w2, b3 = split(theta, self.inputs)
        w2 *= OUTPUT_SPREAD
        if self.scaling:  # nothing would ever correct a random weight that belongs to a constant
            w1[:, ~varies(*self.ranges.T)] = 0.0
            if self.t_power < 1e-20:
                w2[:] = b3[:] = 0.0
        return theta


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _check(training: Samples, validation: Samples | None, ranges: Floats, given: Settings) -> None:
    (D, I), t = training.x.shape, training.t
    if given.initial and given.initial.inputs != I:
        raise ValueError(f"initial takes {given.initial.inputs} inputs, but x has shape {(D, I)}")
    if given.patience and validation is None:
        raise ValueError("patience watches the validation loss, so it needs a validation set")
    for values in (ranges, t, *(validation or ())):
        if (largest := max(values.max(), -values.min())) > LARGEST_VALUE:
            raise ValueError(f"the data holds {largest:.3g}, too large to square; change its units")
    if 0 < (span := np.ptp(t)) < 1 / LARGEST_VALUE:
        raise ValueError(f"the targets span {span:.3g}, too little to square; change their units")
    if given.scale:
        rows = D + (len(validation.t) if validation else 0)
        limits.require_memory("a standardized copy of the data", 8 * rows * (I + 3))
    if given.output == "relu" and (negative := t[t < 0]).size:
        warn(
            f"{negative.size:,} of {D:,} training targets are negative, out of an output relu's "
            f"reach, so the training RMSE cannot fall below {np.sqrt(negative @ negative / D):.4g};"
            " the linear output has no such floor"
        )
