"""The loss (3) and its Gauss-Newton model, from the literal forward and backward passes."""

from dataclasses import dataclass

import numpy as np

from fastbp import engines
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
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
        from fastbp.engines.loops_engine import jacobian

        architecture, P, lam = self.architecture, len(theta), self.settings.lam

        def products(block: slice) -> Floats:
            x, t, weight = self.data.take(block)
            rows = jacobian(architecture, theta, x)
            rows[:, :, -1] -= t
            if weight is not None:
                rows *= np.sqrt(weight)[:, None, None]
            rows = rows.reshape(-1, P + 1)
            with one_blas_thread:  # this may be another thread than the one that set the limit
                return rows.T @ rows

        size = max(1, (1024 if P < SMALL_NETWORK else 512) // architecture.outputs)
        both = self.pool.mean(products, len(self.data.x), size)
        curvature, slope = both[:-1, :-1], both[-1, :-1]
        np.fill_diagonal(curvature, curvature.diagonal() + lam)
        return curvature, slope + lam * theta
