"""The entrance for a call's data: arrays or DataFrames, checked, but still in their own units."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base.randomness import Mask, held_out_rows
from fastbp.base.samples import Floats, Samples, as_samples, as_weights
from fastbp.model.network import Network
from fastbp.model.targets import (
    as_labels,
    find_classes,
    has_several_columns,
    in_output_order,
    numbered_targets,
)
from fastbp.tables import frames
from fastbp.tables.columns import Column, input_names, numbered_columns

VALIDATION_SHARE = 0.2


class OwnSplit(NamedTuple):
    """Which of a caller's rows stayed for training, when fastbp split a validation set off them."""

    kept: Mask
    checksum: int  # of all their inputs, to know them again


@dataclass(frozen=True)
class Sets:
    training: Samples
    validation: Samples | None = None
    sample_weight: Floats | None = None
    validation_weight: Floats | None = None
    names: dict[str, Any] = field(default_factory=dict)  # a part of a network's Description
    own_split: OwnSplit | None = None

    @classmethod
    def check(
        cls, x: ArrayLike, t: ArrayLike, validation: Any, sample_weight: ArrayLike | None,
        output: str, like: Network | None = None,
    ) -> "Sets":  # fmt: skip
        """A network that training goes on from, `like`, brings its names and classes."""
        names, softmax = _names(x, t, like), output == "softmax"
        if softmax and has_several_columns(t):  # a column for each class
            labels = names.pop("targets", None) or list(t.columns)  # type: ignore[union-attr]
            names["classes"] = names.get("classes") or as_labels(list(labels))
        training = _samples(x, t, names, softmax, "")
        sets = cls(
            training, None, as_weights(sample_weight, len(training.t), "sample_weight"), None, names
        )
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
                raise ValueError("validation must be a pair (x, t), or (x, t, sample_weight)")
            held_out = _samples(validation[0], validation[1], names, softmax, "validation ")
            if held_out.x.shape[1] != (I := training.x.shape[1]):
                raise ValueError(
                    f"validation x has shape {held_out.x.shape}, but the training x has {I} inputs"
                )
            weights = as_weights((*validation, None)[2], len(held_out.t), "validation weight")
            sets = replace(sets, validation=held_out, validation_weight=weights)
        if softmax and not names.get("classes"):
            both = [samples.t for samples in (training, sets.validation) if samples]
            names["classes"] = find_classes(*both)
        return sets

    def with_validation(self, seed: int) -> "Sets":
        """These sets, with some training rows split off if there is no validation set."""
        if self.validation:
            return self
        samples, weight = self.training, self.sample_weight
        # A row of weight 0 is of no use to either set.
        useful = np.ones(len(samples.t), bool) if weight is None else weight > 0
        D, kept, held_out = int(useful.sum()), useful.copy(), useful.copy()
        kept[useful], held_out[useful] = held_out_rows(D, VALIDATION_SHARE * D, seed)
        return replace(
            self._only(kept),
            validation=samples.take(held_out),
            validation_weight=None if weight is None else weight[held_out],
            own_split=OwnSplit(kept, zlib.crc32(samples.x.data)),
        )

    def without_held_out(self, split: OwnSplit | None) -> "Sets":
        """If these are the very rows that were split, only those that stayed for training."""
        x = self.training.x
        is_same = split and len(x) == len(split.kept) and zlib.crc32(x.data) == split.checksum
        return replace(self._only(split.kept) if split and is_same else self, own_split=split)

    def _only(self, rows: Mask) -> "Sets":
        weight = None if self.sample_weight is None else self.sample_weight[rows]
        return replace(self, training=self.training.take(rows), sample_weight=weight)


def require_same_inputs(initial: Network | None, columns: tuple[Column, ...]) -> None:
    """A network to start from must have these columns, unless its own have no names."""
    if initial and initial.columns not in (columns, numbered_columns(initial.inputs)):
        its = ", ".join(input_names(initial.columns))
        raise ValueError(f"the initial model is for other inputs, or another order: {its}")


def _names(x: Any, t: Any, like: Network | None) -> dict[str, Any]:
    names: dict[str, Any] = {}
    if frames.is_frame(x) and (columns := frames.frame_columns(x)):
        names["columns"] = columns
    if isinstance(getattr(t, "name", None), str):
        names["target"] = t.name
    elif frames.is_frame(t) and (columns := frames.frame_columns(t)):
        labels = tuple(column.name for column in columns)
        names |= {"targets": labels} if len(labels) > 1 else {"target": labels[0]}
    if like is None:
        return names
    if _keeps(like.columns, numbered_columns(like.inputs), names.get("columns", ())):
        names |= {"columns": like.columns, "target": like.target, "table": like.table}
    if like.targets and _keeps(like.targets, numbered_targets(like.outputs), names.get("targets")):
        names["targets"] = like.targets
    return names | {"classes": like.classes}


def _keeps(own: tuple[Any, ...], made_up: tuple[Any, ...], given: tuple[Any, ...] | None) -> bool:
    """A network's names hold, unless they are mere numbers, such as x1, that the data lacks."""
    return own != made_up or not set(own).isdisjoint(given or ())


def _samples(x: Any, t: Any, names: dict[str, Any], softmax: bool, prefix: str) -> Samples:
    if "columns" in names and frames.is_frame(x) and getattr(x, "ndim", 2) == 2:
        x = frames.network_inputs(x, names["columns"], names.get("table"))
    t = in_output_order(t, names.get("targets") or names.get("classes") or ())
    # Whether x is finite shows in its ranges, which training finds anyway.
    return as_samples(x, t, prefix, labels=softmax, finite_x=False)
