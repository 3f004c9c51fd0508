"""The data as training sees it: standardized, in its width of float, and with D×K targets."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise, numpy_rows
from fastbp.base.errors import warn
from fastbp.base.samples import Floats, Samples, column_ranges, require_finite, with_mean_one
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.engines.protocol import Data
from fastbp.model.scaling import Scaling, varies
from fastbp.model.targets import target_matrix
from fastbp.training.sets import OwnSplit, Sets
from fastbp.training.settings import Settings

LARGEST_VALUE = {"float64": 1e150, "float32": 1e17}  # past this, a squared error overflows


@dataclass(frozen=True)
class PreparedData:
    """What all networks of a search share."""

    training: Data
    validation: Data | None
    scaling: Scaling | None
    ranges: Floats  # of the raw training inputs
    names: dict[str, Any]
    sample_weight: Floats | None  # as it was given
    own_split: OwnSplit | None = None
    # Another machine that is sent this must have the same equations.
    equations: dict[str, str] = field(default_factory=lambda: edits.LOADED)

    @classmethod
    def prepare(
        cls, sets: Sets, settings: Settings, scaling: Scaling | None = None
    ) -> "PreparedData":
        """A run that is resumed brings its own `scaling`."""
        with Blockwise(settings.thread_count) as pool:
            return cls._prepare(sets, settings, scaling, pool)

    @classmethod
    def _prepare(
        cls, sets: Sets, settings: Settings, scaling: Scaling | None, pool: Blockwise
    ) -> "PreparedData":
        classes, dtype = sets.names.get("classes"), settings.dtype
        training, ranges = _checked(sets.training, sets.sample_weight, settings, classes, "", pool)
        validation = None
        if sets.validation:
            held_out = sets.validation, sets.validation_weight
            validation, _ = _checked(*held_out, settings, classes, "validation ", pool)
        _check_together(training, validation, settings)
        if settings.scale or dtype != "float64":
            rows = len(training.x) + (len(validation.x) if validation else 0)
            columns = training.x.shape[1] + training.t.shape[1] + 2
            limits.require_memory("a standardized copy of the data", 8 * rows * columns)
        if settings.scale and not scaling:
            scaling = Scaling.measure(
                training.x, training.t, settings.output, training.weight, ranges, pool
            )

        def converted(data: Data, copy: bool) -> Data:
            weight = None if data.weight is None else data.weight.astype(dtype)
            if scaling:
                x = scaling.inputs(data.x, dtype, pool)
                return Data(x, scaling.targets(data.t, dtype), weight)
            return Data(data.x.astype(dtype, copy=copy), data.t.astype(dtype, copy=copy), weight)

        # A run keeps the validation set and the weights, which their owner may change later.
        training = converted(training, copy=False)
        validation = validation and converted(validation, copy=True)
        weight = None if sets.sample_weight is None else sets.sample_weight.copy()
        return cls(training, validation, scaling, ranges, sets.names, weight, sets.own_split)

    def architecture(self, settings: Settings) -> Architecture:
        sizes = self.training.x.shape[1], *settings.layers, self.training.t.shape[1]
        return _architecture(sizes, settings.activation, settings.output)

    @property
    def rows(self) -> int:
        return len(self.training.x)

    @cached_property
    def x_powers(self) -> tuple[float, float]:
        """The mean and the largest value of 1 + |x|²."""
        powers = 1 + np.einsum("di,di->d", self.training.x, self.training.x).astype(np.float64)
        if self.training.weight is not None:
            powers *= self.training.weight
        return float(powers.mean()), float(powers.max())

    @property
    def x_power(self) -> float:
        """1 + |x|² for a typical sample.

        One step on a sample that lies far out can undo the steps on all others. So this is never
        less than a twentieth of the largest value.
        """
        return max(self.x_powers[0], self.x_powers[1] / 20)

    @cached_property
    def constant_inputs(self) -> np.ndarray:
        return np.flatnonzero(~varies(*self.ranges.T))

    @cached_property
    def zero_targets(self) -> np.ndarray:
        """The outputs whose target is always 0, as a constant one is once it is standardized."""
        return np.flatnonzero(np.abs(column_ranges(self.training.t)).max(axis=1) < 1e-10)

    @cached_property
    def t_power(self) -> float:
        """The mean of t²."""
        return float(np.square(self.training.t, dtype=np.float64).mean())

    @cached_property
    def loss_units(self) -> Floats:
        """For each output, what turns a loss in training's units into one in the target's."""
        return self.scaling.t_scale**2 if self.scaling else np.ones(self.training.t.shape[1])

    @cached_property
    def typical_loss(self) -> float:
        """About that of a network that always answers 0, in the targets' units."""
        return self.t_power * float(self.loss_units.sum())

    def description(self) -> dict[str, Any]:
        """What every network that is trained on this data knows of it."""
        return self.names | {"ranges": self.ranges, "scaling": self.scaling}


_architecture = lru_cache(maxsize=256)(Architecture)  # so that its own cached values are kept


def _checked(
    samples: Samples, weight: Floats | None, settings: Settings, classes: Any, prefix: str,
    pool: Blockwise,
) -> tuple[Data, Floats]:  # fmt: skip
    """The samples that count, with weights of mean 1, and the ranges of their inputs."""
    data = Data(samples.x, target_matrix(samples.t, settings.output, classes, prefix + "t"))
    if weight is not None:
        require_finite(data.x, prefix + "x")
        if weight.min() == 0:
            data, weight = data.take(weight > 0), weight[weight > 0]
        data = data._replace(weight=None if weight.min() == weight.max() else with_mean_one(weight))
    extremes = pool.each(
        lambda rows: column_ranges(data.x[rows]).T, len(data.x), numpy_rows(data.x)
    )
    ranges = column_ranges(np.concatenate(extremes))
    if not np.isfinite(ranges).all():
        require_finite(data.x, prefix + "x")
    require_squarable(ranges, data.t, "float64" if settings.scale else settings.dtype)
    return data, ranges


def require_squarable(ranges: Floats, t: Floats, dtype: str = "float64") -> None:
    if (largest := max(np.abs(ranges).max(), t.max(), -t.min())) > LARGEST_VALUE[dtype]:
        raise ValueError(f"the data holds {largest:.3g}, too large to square; change its units")


def _check_together(training: Data, validation: Data | None, settings: Settings) -> None:
    (D, I), t, initial = training.x.shape, training.t, settings.initial
    limits.require_at_most("outputs", K := t.shape[1], limits.OUTPUTS)
    if initial and (initial.inputs, initial.outputs) != (I, K):
        raise ValueError(
            f"initial takes {initial.inputs} inputs and gives {initial.outputs} outputs, "
            f"but the data has {I} and {K}"
        )
    if validation and validation.t.shape[1] != K:
        raise ValueError(
            f"validation t has {validation.t.shape[1]} columns, but the training t {K}"
        )
    spans = np.ptp(column_ranges(t), axis=1)
    if (tiny := spans[(spans > 0) & (spans < 1 / LARGEST_VALUE["float64"])]).size:
        raise ValueError(
            f"the targets span {tiny[0]:.3g}, too little to square; change their units"
        )
    if settings.output == "relu" and (negative := t[t < 0]).size:
        warn(
            f"{negative.size:,} of {t.size:,} training targets are negative, out of an output "
            "relu's reach, so the training RMSE cannot fall below "
            f"{np.sqrt(negative @ negative / D):.4g}; the linear output has no such floor"
        )
