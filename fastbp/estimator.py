"""fastbp as a scikit-learn regressor. It needs the extra `sklearn`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base.errors import import_extra
from fastbp.base.samples import Floats, refuse_masked
from fastbp.model.columns import Column
from fastbp.workflows import fitting

import_extra("sklearn", "sklearn")
from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class BackpropRegressor(RegressorMixin, BaseEstimator):
    """A small network, or the mean of several, that scales and tunes itself.

    The parameters are those of `fastbp.search`; None means the default for tables, and for `eta`
    and `lam` that they are estimated. `random_state`, if it is set, takes the place of `seed`.

    After `fit`, `network_` is the model, a `fastbp.Network`. `settings_` are those of its leading
    network, and `loss_curve_` holds that network's training loss at the epochs `loss_epochs_`.
    """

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

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BackpropRegressor":
        target = getattr(y, "name", None)
        refuse_masked(X, "X")  # scikit-learn would drop the mask, and fit what it hides
        refuse_masked(y, "y")
        x, t = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        settings = self.get_params()
        if isinstance(state := settings.pop("random_state"), np.random.RandomState):
            settings["seed"] = state.randint(2**31)
        elif state is not None:
            settings["seed"] = state
        run = fitting.fit_all_rows(x, t, **settings)

        self.network_, self.settings_ = run.network, run.settings
        self.loss_curve_, self.loss_epochs_ = run.train_loss[1:].tolist(), run.epochs[1:].tolist()
        if hasattr(self, "feature_names_in_"):
            self.network_.columns = tuple(Column(name) for name in self.feature_names_in_)
        if isinstance(target, str):
            self.network_.target = target
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        refuse_masked(X, "X")
        return self.network_.predict(validate_data(self, X, dtype=np.float64, reset=False))
