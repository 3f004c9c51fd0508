"""fastbp as a scikit-learn regressor and classifier. They need the extra `sklearn`."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks, limits
from fastbp.base.errors import Question, import_extra, warn
from fastbp.base.phrases import counted, listed, listed_in_quotes
from fastbp.base.samples import Floats, as_weights, refuse_masked
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.network import Network
from fastbp.model.targets import as_labels
from fastbp.tables import cells, dataset, frames, roles
from fastbp.tables.columns import UNSEEN, Column
from fastbp.workflows import fitting
from fastbp.workflows.fitting import continuing, doubts, relations
from fastbp.workflows.fitting.relations import Key

import_extra("sklearn", "sklearn")
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import validation  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402

__all__ = ["BackpropClassifier", "BackpropRegressor"]

ROWS_TO_SCALE_BY = 10
COPIES_IN_FITTING = 8  # of a wide table's numbers, in its sets and encodings


class _Backprop(BaseEstimator):
    model_: TableModel
    network_: Network | TableModel
    loss_curve_: list[float]
    loss_epochs_: list[float]
    _runs: Any  # what `partial_fit` goes on from
    _too_few: fitting.Rows | None

    def __init__(
        self,
        hidden: int | None = None,
        *,
        layers: tuple[int, ...] | None = None,
        activation: str | None = None,
        output: str | None = None,
        eta: Any = None,
        lam: Any = None,
        epochs: int | None = None,
        batch_size: int | str | None = None,
        optimizer: str | None = None,
        beta2: float | None = None,
        decay: float | None = None,
        schedule: str | None = None,
        starts: int | None = None,
        average: int | None = None,
        patience: int | None = None,
        shuffle: bool | None = None,
        scale: bool | None = None,
        record_every: int | None = None,
        dtype: str | None = None,
        engine: str | None = None,
        threads: int | None = None,
        seed: int | None = None,
        random_state: Any = None,
        split: str | None = None,
        time: str | int | None = None,
    ) -> None:
        self.hidden = hidden
        self.layers = layers
        self.activation = activation
        self.output = output
        self.eta = eta
        self.lam = lam
        self.epochs = epochs
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.beta2 = beta2
        self.decay = decay
        self.schedule = schedule
        self.starts = starts
        self.average = average
        self.patience = patience
        self.shuffle = shuffle
        self.scale = scale
        self.record_every = record_every
        self.dtype = dtype
        self.engine = engine
        self.threads = threads
        self.seed = seed
        self.random_state = random_state
        self.split = split
        self.time = time

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None, *, executor: Executor | None = None, progress: Any = None,
    ) -> Self:  # fmt: skip
        """Rows with the same value in `groups` are never held out from one another.

        `executor` trains the networks elsewhere, and `progress` is called with the share done.
        """
        rows = self._first_rows(X, y, sample_weight)
        for question in doubts.row_numbers(rows, [str(self.time)]):
            _warn_of(question)
        if len(far_off := doubts.far_off(rows)):
            warn(
                f"the target is far from all others in {counted(len(far_off), 'row')}, counted "
                f"from 0: {listed(far_off, 10)}; if that is a mistake, drop them before fitting"
            )
        relation, for_new = self._related(rows, groups), None
        if relation.for_new and relation.individuals is not None:
            for_new = relation.individuals, relation.for_new.rows
        found = fitting.fit(
            relation.rows, self._settings(), for_new=for_new, executor=executor,
            progress=progress or (lambda share: None),
        )  # fmt: skip
        return self._keep(found, relation)

    def _partial_fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, classes: Any
    ) -> Self:
        if not hasattr(self, "model_"):
            return self._begin(self._first_rows(X, y, sample_weight, classes))
        rows = self._rows(self.model_.columns, self._matrix(X), y, sample_weight)
        pairs = zip(rows.columns, rows.x.T, strict=True)
        if new := [column.name for column, values in pairs if _has_unseen(column, values)]:
            warn(f"partial_fit cannot learn the new categories of {listed_in_quotes(new)}; fit can")
        if self._too_few:
            return self._begin(self._too_few.followed_by(rows))
        more = continuing.go_on(self.model_, self._runs, rows, self._settings())
        is_plain = self.network_ is not self.model_
        self.model_, self._runs = more.model, more.runs
        self.network_ = more.runs[0][0].last if is_plain else more.model
        self.loss_curve_.append(float(more.runs[0][0].train_loss[-1]))
        self.loss_epochs_.append(self.loss_epochs_[-1] + 1)
        return self

    def _begin(self, rows: fitting.Rows) -> Self:
        """A few rows cannot settle the scaling, so they are kept, to begin anew with the next."""
        rows = replace(rows, weight=np.ones(len(rows))) if rows.weight is None else rows
        curve = self.loss_curve_ if hasattr(self, "model_") else []
        relation = relations.relate(rows, random=True)
        self._keep(found := continuing.begin(relation.rows, self._settings()), relation)
        self._runs = found.runs
        if len(rows) < ROWS_TO_SCALE_BY:
            self._too_few = rows.recoded(self.model_.columns).take(np.arange(len(rows)))  # a copy
        self.loss_curve_ = [*curve, self.loss_curve_[-1]]
        self.loss_epochs_ = list(range(1, len(self.loss_curve_) + 1))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _targets(self, y: Any) -> Floats:
        """Rows × targets; for classes, each row's place among them."""
        raise NotImplementedError

    def _learn_classes(self, labels: Any) -> None:
        """Called before `_targets` when fitting begins."""

    def _settings(self) -> dict[str, Any]:
        settings = self.get_params()
        del settings["split"], settings["time"]
        if isinstance(state := settings.pop("random_state"), np.random.RandomState):
            settings["seed"] = state.randint(2**31)
        elif state is not None:
            settings["seed"] = state
        return {name: value for name, value in settings.items() if value is not None}

    def _checked(self, X: Any, first: bool) -> Any:
        """scikit-learn checks the shape and the names. The cells are ours to read."""
        refuse_masked(X, "X")
        if frames.is_frame(X) and not (hasattr(X, "dtypes") and len(X.shape) == 2):
            if first:  # scikit-learn knows no names but a DataFrame's, so we match these ourselves
                self.feature_names_in_ = np.array(frames.training_table(X).names, object)
                self.n_features_in_ = len(self.feature_names_in_)
            return X
        if not (frames.is_frame(X) and all(X.shape)):
            given = np.array(X, object) if isinstance(X, list | tuple) else X
            X = validation.check_array(
                given, accept_sparse=True, dtype=None, ensure_all_finite=False, estimator=self
            )
        return validation.validate_data(self, X, reset=first, skip_check_array=True)

    def _matrix(self, X: Any) -> Floats:
        validation.check_is_fitted(self)
        X, model = self._checked(X, first=False), self.model_
        if self._positions == list(range(self.n_features_in_)):
            return model.matrix(X)
        table = frames.as_table(X, model.table)  # it also has columns that the model ignores
        if table.has_header and hasattr(self, "feature_names_in_"):
            return model.matrix(X)
        return dataset.Dataset.of(table, model.columns, self._positions).x_for(model.columns)

    def _first_rows(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> fitting.Rows:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        if hasattr(self, "model_"):
            del self.model_  # should this fit fail, the old model must not answer for it
        X = self._checked(X, first=True)
        if hasattr(X, "toarray"):
            size = 8.0 * COPIES_IN_FITTING * X.shape[0] * X.shape[1]
            limits.require_memory("fitting a sparse matrix, which is written out in full,", size)
        self._learn_classes(y if classes is None else classes)
        table = frames.training_table(X)
        chosen = roles.assign(table, [], on_doubt=_warn_of)
        if not chosen.inputs:  # better to learn from row numbers than from nothing
            chosen = roles.assign(table, [], inputs=table.names, on_doubt=lambda _: None)
        data = dataset.of_inputs(table, chosen)
        for text in roles.describe_ignored(table, chosen):
            warn(text)
        for question in doubts.marks_for_gaps(data):
            _warn_of(question)
        self._positions, self._memory = data.positions, data.memory() if table.has_header else {}
        return self._rows(data.columns, data.x, y, sample_weight)

    def _rows(
        self, columns: tuple[Column, ...], x: Floats, y: Any, sample_weight: Any
    ) -> fitting.Rows:
        refuse_masked(y, "y")  # scikit-learn would drop the mask, and fit what it hides
        t = self._targets(y)
        validation.check_consistent_length(x, t)
        names = list(getattr(y, "columns", [getattr(y, "name", None)]))
        if not all(isinstance(name, str) and name for name in names) or len(names) != t.shape[1]:
            names = ["t"] if t.shape[1] == 1 else [f"t{k + 1}" for k in range(t.shape[1])]
        classes = as_labels(self.classes_.tolist()) if hasattr(self, "classes_") else None
        weight = as_weights(sample_weight, len(t), "sample_weight")
        return fitting.Rows(columns, x, t, tuple(names), np.arange(len(t)), classes, weight)

    def _related(self, rows: fitting.Rows, groups: ArrayLike | None) -> relations.Relation:
        group = time = None
        if groups is not None:
            labels = validation.column_or_1d(np.asarray(groups, object))
            validation.check_consistent_length(rows.x, labels)
            found = cells.of_objects(labels.tolist())
            group = Key("groups", np.where(found.empty, np.nan, found.distinct[1]))
        if self.time is not None:
            places: dict[Any, int] = {k: c for c, k in enumerate(self._positions)}
            c = (places | {column.name: c for c, column in enumerate(rows.columns)}).get(self.time)
            column = None if c is None or rows.columns[c].categories else rows.columns[c]
            checks.require(bool(column), "time", self.time, "a column of dates or numbers")
            time = Key(column.name, rows.x[:, c], bool(column.dates)) if column else None
        is_random = self.split is not None and bool(checks.one_of("split", self.split, ["random"]))
        return relations.relate(rows, group, time, is_random)

    def _keep(self, found: fitting.Fit, relation: relations.Relation) -> Self:
        self.model_, self.network_, self.settings_ = found.model, found.saved, found.settings
        self.model_.table = self.network_.table = self._memory
        self.split_ = relation.description
        if relation.for_new:
            self.split_ += f"; and for new values, {relation.for_new.description}"
        self._runs = self._too_few = None
        trained = found.curve.epochs > 0
        self.loss_curve_ = found.curve.train_loss[trained].tolist()
        self.loss_epochs_ = found.curve.epochs[trained].tolist()
        for note in relation.notes:
            warn(note)
        return self


class BackpropRegressor(RegressorMixin, _Backprop):
    """Predicts one quantity or several from a table, with nothing to scale, encode or tune.

    By default the model is a mix of many networks. Naming any setting of `fastbp.search` but
    `epochs`, `dtype`, `engine`, `threads` and `seed` asks for a network of one's own instead.
    `random_state`, if it is set, takes the place of `seed`. `time` names the column that orders the
    rows, and `split="random"` says that no rows are related. docs/fitting.md tells more.

    After `fit`, `model_` is a `fastbp.TableModel`. `network_` is the same, or a `fastbp.Network` if
    one can hold it. `settings_` are those of the leading network, and `loss_curve_` holds its
    training loss at the epochs `loss_epochs_`. `split_` says how rows were held out.
    """

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train for one more epoch, on these rows. Without an earlier `fit`, it is one network."""
        return self._partial_fit(X, y, sample_weight, None)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also the deviation of a new observation from each prediction."""
        x = self._matrix(X)
        return self.model_.predict_matrix(x, return_std)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: Any) -> Floats:
        if (given := np.asarray(y)).dtype.kind in "mM":  # as a number, a gap would be −9·10¹⁸
            y = np.where(np.isnat(given), np.nan, given.astype(np.int64))
        t = validation.check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        return t.reshape(len(t), -1)


class BackpropClassifier(ClassifierMixin, _Backprop):
    """Tells classes apart from a table. Its parameters and attributes are BackpropRegressor's."""

    def partial_fit(
        self, X: Any, y: ArrayLike, classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:  # fmt: skip
        """As BackpropRegressor's. The first call takes all `classes`, in case `y` lacks some."""
        is_later = classes is not None and hasattr(self, "model_")
        if is_later and not np.array_equal(np.unique(classes), self.classes_):  # type: ignore[arg-type]
            raise ValueError(f"`classes` is not the same as at first, {self.classes_.tolist()}")
        return self._partial_fit(X, y, sample_weight, classes)

    def predict_proba(self, X: Any) -> Floats:
        """Rows × `classes_`."""
        x = self._matrix(X)
        return self.model_.predict_matrix(x)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _learn_classes(self, labels: Any) -> None:
        self.classes_ = np.unique(_labels(labels, warn=False))
        if len(self.classes_) < 2:
            raise ValueError(f"there is only one class to learn, {self.classes_.tolist()[0]!r}")

    def _targets(self, y: Any) -> Floats:
        labels = _labels(y, warn=True)
        if (unknown := ~np.isin(labels, self.classes_)).any():
            raise ValueError(
                f"y has the label {labels[unknown].tolist()[0]!r}, not one of classes_"
            )
        return np.searchsorted(self.classes_, labels).astype(float)[:, None]


def _labels(y: Any, warn: bool) -> np.ndarray:
    # Through NumPy, pandas' nullable whole numbers and booleans stay what they are.
    y = np.asarray(y) if hasattr(y, "iloc") else y
    labels = validation.check_array(y, dtype=None, ensure_2d=False, input_name="y")
    labels = validation.column_or_1d(labels, warn=warn)
    check_classification_targets(labels)
    return labels


def _has_unseen(column: Column, values: Floats) -> bool:
    return bool(column.categories) and UNSEEN in values


def _warn_of(question: Question) -> None:
    """An estimator cannot ask."""
    warn(f"{question.args[0]} The column is taken as it is typed.")
