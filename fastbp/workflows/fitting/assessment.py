"""A table's model, measured once on rows that had no part in any choice."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.losses import model_loss
from fastbp.model.ensemble.table_model import TableModel
from fastbp.workflows.fitting import effects, intervals, linear, wild
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.result import Fit
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.sets import TableSets

ROWS_FOR_THE_TRAINING_LOSS = 2000


@dataclass(eq=False)
class Assessment:
    fit: Fit
    training: Rows  # in the model's categories, like `test`
    test: Rows
    is_held_out: bool  # False if there were too few rows, so that `test` is the training rows
    outputs: Floats
    measures: dict[str, Any]  # under the names that `run --json` gives them
    wild_rows: np.ndarray  # which test rows have a target far from all others

    @classmethod
    def of(cls, fit: Fit, sets: TableSets) -> "Assessment":
        """This adds the training and test losses to the model."""
        model, training, test, is_held_out = fit.model, sets.training, sets.test, sets.is_held_out
        training = training.take(~np.isin(training.places, fit.left_out)).recoded(model.columns)
        test = test.recoded(model.columns)
        with np.errstate(all="ignore"):
            outputs = model.forward(test.x)
        if not np.isfinite(loss := model_loss(model, test.x, test.t, outputs)):
            raise ValueError("the generalization set holds values so large that the loss overflows")
        if not is_held_out:
            model.losses["train"] = loss
        elif "train" not in model.losses:
            some = training.thinned(ROWS_FOR_THE_TRAINING_LOSS)
            model.losses["train"] = some.loss(model.forward(some.x))
        if is_held_out:
            model.losses["test"] = loss
        if fit.network:
            fit.network.losses = model.losses

        far = wild.by_size(training.followed_by(test))[len(training) :] & is_held_out
        found = cls(fit, training, test, is_held_out, outputs, {}, far)
        measures = found._of_classes() if model.classes else found._of_numbers()
        if not is_held_out:  # a training error has no interval, and is no test error
            measures = {
                name.replace("test_", "train_"): value
                for name, value in measures.items()
                if not name.endswith("interval")
            }
        for name, rows in sets.between.items():
            found._add_error(measures, name, rows.recoded(model.columns))
        found.measures = measures
        return found

    @property
    def model(self) -> TableModel:
        return self.fit.model

    @cached_property
    def importances(self) -> Floats:
        return effects.importances(self.model, self.training)

    @cached_property
    def flags(self) -> np.ndarray:
        return self.model.flags(self.test.x)

    def _add_error(self, measures: dict[str, Any], name: str, rows: Rows) -> None:
        outputs = self.model.forward(rows.x)
        if rows.classes:
            measures[f"{name}_accuracy"] = float(np.mean(outputs.argmax(axis=1) == rows.t[:, 0]))
            measures[f"{name}_log_loss"] = rows.loss(outputs)
            return
        squares = np.square(outputs - rows.t).mean(axis=0)
        measures[f"{name}_rmse"] = math.sqrt(squares.sum())
        for each, square in zip(measures.get("targets", {}).values(), squares, strict=False):
            each[f"{name}_rmse"] = math.sqrt(square)

    def _of_classes(self) -> dict[str, Any]:
        true, K = self.test.t[:, 0].astype(int), self.test.outputs
        predicted = self.outputs.argmax(axis=1)
        shares = np.bincount(self.training.t[:, 0].astype(int), minlength=K) / len(self.training)
        confusion = np.zeros((K, K), int)
        np.add.at(confusion, (true[true >= 0], predicted[true >= 0]), 1)
        loss = self.model.losses["test" if self.is_held_out else "train"]
        return {
            "classes": self.test.classes,
            "test_accuracy": float(np.mean(predicted == true)),
            "test_accuracy_interval": intervals.widest(
                self.test, partial(intervals.of_share, predicted == true)
            ),
            "test_log_loss": loss,
            "test_log_loss_interval": self._interval(slice(None)),
            "majority_accuracy": float(np.mean(true == shares.argmax())),
            "majority_log_loss": self.test.loss(np.broadcast_to(shares, self.outputs.shape)),
            "linear_accuracy": float(np.mean(self._linear().argmax(axis=1) == true)),
            "confusion": confusion.tolist(),
        }

    def _of_numbers(self) -> dict[str, Any]:
        t, baselines = self.test.t, {"mean": self.training.t.mean(axis=0), "linear": self._linear()}
        if self.training.times is not None:  # for a series, "no change" is the forecast to beat
            baselines["last"] = self.training.t[np.nanargmax(self.training.times)]

        def of(targets: slice) -> dict[str, Any]:
            def rmse(outputs: Floats, rows: Any = slice(None)) -> float:
                return math.sqrt(np.square(outputs - t)[rows, targets].sum(axis=1).mean())

            found = {
                "test_rmse": rmse(self.outputs),
                "test_rmse_interval": tuple(map(math.sqrt, self._interval(targets))),
                "largest_error": float(np.abs(self.outputs - t)[:, targets].max()),
            }
            if 0 < self.wild_rows.sum() < len(t):
                found["test_rmse_without_wild_rows"] = rmse(self.outputs, ~self.wild_rows)
            return found | {f"{name}_rmse": rmse(each) for name, each in baselines.items()}

        measures, names = of(slice(None)), self.test.targets
        if len(names) > 1:
            measures["targets"] = {name: of(slice(k, k + 1)) for k, name in enumerate(names)}
        if self.model.parts[0].members[0].output == "sigmoid" and np.isin(t, (0, 1)).all():
            measures["test_accuracy"] = float(np.mean((self.outputs > 0.5) == t))
        return measures

    def _interval(self, targets: slice) -> intervals.Interval:
        def losses(rows: Rows, outputs: Floats) -> Floats:
            if rows.classes:
                return rows.row_losses(outputs)
            return replace(rows, t=rows.t[:, targets]).row_losses(outputs[:, targets])

        others = None
        if self.fit.held_out and self.fit.held_out_outputs is not None:
            others = losses(self.fit.held_out, self.fit.held_out_outputs)
        own = losses(self.test, self.outputs)
        return intervals.widest(self.test, partial(intervals.of_mean_loss, own, others=others))

    def _linear(self) -> Floats:
        encoding = Encoder(self.training).straight()
        return linear.baseline(encoding, self.training, self.test.x)
