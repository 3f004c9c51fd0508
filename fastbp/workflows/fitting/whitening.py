"""Training on uncorrelated mixtures of the columns.

A target may hang on a small gap between columns that rise and fall together, as in a spectrum.
Descent finds that slowly, and decay pulls it away again. Whitening makes every such direction about
as large as the others. It is linear, so afterwards it becomes part of the first layer's weights.
"""

from dataclasses import dataclass

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.model.ensemble.encoding import Encoding, Rule
from fastbp.training.methods.lm.blas import one_blas_thread
from fastbp.workflows.fitting.rows import Index, Rows

ROWS = 5000  # that it is measured on


@dataclass(frozen=True, eq=False)
class Whitening:
    places: Index  # of the inputs that it replaces
    means: Floats
    matrix: Floats

    @classmethod
    def measure(cls, encoding: Encoding, rows: Rows, least_variance: float) -> "Whitening | None":
        """For the first squashed input of each column.

        `least_variance` is added in every direction, so that rounding noise is not blown up.
        Each new input stays as near to its old one as it can, and so still belongs to its column.
        """
        squashed = np.flatnonzero(encoding.inputs[:, 0] == Rule.SQUASH)
        places = squashed[np.unique(encoding.columns[squashed], return_index=True)[1]]
        x = Encoding(encoding.inputs[places], encoding.lookup).apply(rows.thinned(ROWS).x)
        varies = np.ptp(x, axis=0) > 0
        if varies.sum() < 2:
            return None
        places, x = places[varies], x[:, varies]
        means, deviations = x.mean(axis=0), x.std(axis=0)
        x = (x - means) / deviations
        with one_blas_thread:
            variances, directions = np.linalg.eigh(x.T @ x / len(x))
            matrix = directions / np.sqrt(variances + least_variance) @ directions.T
            return cls(places, means, matrix / deviations[:, None] / (x @ matrix).std())

    def apply(self, inputs: Floats) -> None:
        """In place."""
        with one_blas_thread:
            inputs[:, self.places] = (inputs[:, self.places] - self.means) @ self.matrix

    def folded(self, architecture: Architecture, theta: Floats) -> Floats:
        """The weights that give the same outputs from the inputs as they were."""
        theta = theta.copy()
        w, b = architecture.split(theta)[0]
        with one_blas_thread:
            w[:, self.places] = unmixed = w[:, self.places] @ self.matrix.T
            b -= unmixed @ self.means
        return theta
