"""The loss (3) and its Gauss-Newton model, from the literal forward and backward passes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastbp import engines
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.loops_engine import jacobian
from fastbp.engines.protocol import Data
from fastbp.training.losses import mean_errors
from fastbp.training.methods.lm.blas import one_blas_thread
from fastbp.training.settings import Settings

# The Jacobian exists only a block of rows at a time. Below this many weights, a block must be
# longer to be worth a thread.
SMALL_NETWORK = 128


@dataclass
class Objective:
    architecture: Architecture
    data: Data
    settings: Settings
    pool: Blockwise

    def loss(self, theta: Floats) -> float:
        engine = engines.get(self.settings.engine, self.architecture)
        errors = mean_errors(engine, self.architecture, theta[None], self.data, self.pool)
        return float(errors.sum()) + self.settings.lam * float(theta @ theta)

    def quadratic(self, theta: Floats) -> tuple[Floats, Floats]:
        """Half the loss's curvature, JᵀJ/D + λ, and half its gradient, Jᵀ(y − t)/D + λθ."""
        P, lam = len(theta), self.settings.lam

        def products(block: slice) -> Floats:
            x, t, weight = self.data.take(block)
            rows = jacobian(self.architecture, theta, x)
            rows[:, :, -1] -= t
            if weight is not None:
                rows *= np.sqrt(weight)[:, None, None]
            rows = rows.reshape(-1, P + 1)
            with one_blas_thread:  # this may be another thread than the one that set the limit
                return rows.T @ rows

        both = self._mean(products)
        curvature, slope = both[:-1, :-1], both[-1, :-1]
        np.fill_diagonal(curvature, curvature.diagonal() + lam)
        return curvature, slope + lam * theta

    def bend(self, theta: Floats, trial: Floats) -> Floats:
        """Jᵀr/D at θ, where r is what the linear model misses of the outputs at `trial`."""
        engine = engines.get(self.settings.engine, self.architecture)

        def products(block: slice) -> Floats:
            x, _, weight = self.data.take(block)
            rows = jacobian(self.architecture, theta, x)
            with one_blas_thread:
                foreseen = rows.reshape(-1, len(theta) + 1) @ np.append(trial - theta, 1.0)
                missed = engine.outputs(self.architecture, trial, x) - foreseen.reshape(len(x), -1)
                missed = missed if weight is None else weight[:, None] * missed
                return missed.ravel() @ rows.reshape(missed.size, -1)

        return self._mean(products)[:-1]

    def _mean(self, of_block: Callable[[slice], Floats]) -> Floats:
        rows = 1024 if self.architecture.parameter_count < SMALL_NETWORK else 512
        return self.pool.mean(of_block, len(self.data.x), max(1, rows // self.architecture.outputs))
