"""A table's model, measured once on rows that had no part in any choice."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.losses import model_loss
from fastbp.model.ensemble.table_model import TableModel
from fastbp.workflows.fitting import baselines, effects, intervals
from fastbp.workflows.fitting.result import Fit
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.sets import Sets, TableSets

ROWS_FOR_THE_TRAINING_LOSS = 2000


@dataclass(eq=False)
class Assessment:
    fit: Fit
    sets: Sets
    training: Rows  # in the model's categories, like `test`
    test: Rows
    outputs: Floats
    measures: dict[str, Any]  # under the names that `run --json` gives them
    # Where known and new values of a column are measured apart: which of them these test rows
    # are, and the assessment of the others, whose error is smaller.
    values: str = ""
    other: "Assessment | None" = None

    @classmethod
    def of(cls, fit: Fit, table: TableSets) -> "Assessment":
        """This adds the training and test losses to the model."""
        sets, model = table.sets, fit.model
        if fit.for_new and table.for_new and sets.method != "file":
            is_known = sets.test.recoded(model.columns).x[:, model.individuals] >= 0
            found = cls._of(fit, table.for_new, fit.for_new, "new")
            found.training = sets.training.recoded(model.columns)
            if is_known.any():
                known = cls._of(fit, replace(sets, test=sets.test.take(is_known)), fit, "known")
                found = _worse_first(found, known)
        else:
            found = cls._of(fit, sets, fit)
        if sets.is_held_out and "train" not in model.losses:
            some = found.training.thinned(ROWS_FOR_THE_TRAINING_LOSS)
            model.losses["train"] = some.loss(model.forward(some.x))
        loss = model_loss(model, found.test.x, found.test.t, found.outputs)
        model.losses["test" if sets.is_held_out else "train"] = loss
        if fit.network:
            fit.network.losses = model.losses
        return found

    @classmethod
    def _of(cls, fit: Fit, sets: Sets, answering: Fit, values: str = "") -> "Assessment":
        model = fit.model
        training, test = sets.training.recoded(model.columns), sets.test.recoded(model.columns)
        with np.errstate(all="ignore"):
            outputs = model.forward(test.x)
        if not np.isfinite(model_loss(model, test.x, test.t, outputs)):
            raise ValueError("the generalization set holds values so large that the loss overflows")
        found = cls(fit, sets, training, test, outputs, {}, values)
        measures = found._of_classes(answering) if model.classes else found._of_numbers(answering)
        if not sets.is_held_out:  # a training error has no interval, and is no test error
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

    @property
    def is_held_out(self) -> bool:
        return self.sets.is_held_out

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

    def _of_classes(self, answering: Fit) -> dict[str, Any]:
        """A class that training lacks is last in the confusion matrix, and never predicted."""
        test, K = self.test, self.test.outputs
        true, predicted = test.label_places, self.outputs.argmax(axis=1)
        shares = np.bincount(self.training.t[:, 0].astype(int), minlength=K) / len(self.training)
        confusion = np.zeros((len(test.labels),) * 2, int)
        np.add.at(confusion, (true, predicted), 1)
        line = baselines.logistic(self.training, test, answering.settings)
        return {
            "classes": test.labels,
            **({"unseen_classes": test.unseen} if test.unseen else {}),
            "test_accuracy": float(np.mean(predicted == true)),
            "test_accuracy_interval": intervals.widest(
                test, partial(intervals.of_share, predicted == true)
            ),
            "test_log_loss": model_loss(self.model, test.x, test.t, self.outputs),
            "test_log_loss_interval": self._interval(slice(None), answering),
            "majority_accuracy": float(np.mean(true == shares.argmax())),
            "majority_log_loss": test.loss(np.broadcast_to(shares, self.outputs.shape)),
            "linear_accuracy": float(np.mean(line.argmax(axis=1) == true)),
            "linear_log_loss": test.loss(line),
            "confusion": confusion.tolist(),
        }

    def _of_numbers(self, answering: Fit) -> dict[str, Any]:
        t, simple = self.test.t, baselines.of_numbers(self.training, self.test)

        def of(targets: slice) -> dict[str, Any]:
            def rmse(outputs: Floats) -> float:
                return math.sqrt(np.square(outputs - t)[:, targets].sum(axis=1).mean())

            return {
                "test_rmse": rmse(self.outputs),
                "test_rmse_interval": tuple(map(math.sqrt, self._interval(targets, answering))),
                "largest_error": float(np.abs(self.outputs - t)[:, targets].max()),
            } | {f"{name}_rmse": rmse(each) for name, each in simple.items()}

        measures, names = of(slice(None)), self.test.targets
        if len(names) > 1:
            measures["targets"] = {name: of(slice(k, k + 1)) for k, name in enumerate(names)}
        if self.model.parts[0].members[0].output == "sigmoid" and np.isin(t, (0, 1)).all():
            measures["test_accuracy"] = float(np.mean((self.outputs > 0.5) == t))
        return measures

    def _interval(self, targets: slice, answering: Fit) -> intervals.Interval:
        def losses(rows: Rows, outputs: Floats) -> Floats:
            if rows.classes:
                return rows.row_losses(outputs)
            return replace(rows, t=rows.t[:, targets]).row_losses(outputs[:, targets])

        others = None
        if answering.held_out and answering.held_out_outputs is not None:
            others = losses(answering.held_out, answering.held_out_outputs)
        own = losses(self.test, self.outputs)
        return intervals.widest(self.test, partial(intervals.of_mean_loss, own, others=others))


def _worse_first(new: Assessment, known: Assessment) -> Assessment:
    """The worse of the two, with both errors among its measures."""
    name = "test_accuracy" if new.model.classes else "test_rmse"
    sign = -1 if new.model.classes else 1
    is_new_worse = sign * new.measures[name] >= sign * known.measures[name]
    worse, better = (new, known) if is_new_worse else (known, new)
    worse.other = better
    for each in (new, known):
        worse.measures[f"{name}_{each.values}"] = each.measures[name]
        for target, own in each.measures.get("targets", {}).items():
            worse.measures["targets"][target][f"{name}_{each.values}"] = own[name]
    return worse
