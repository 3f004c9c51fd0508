"""The loss (3) and its Gauss-Newton model, from the forward and backward passes of loops.py."""

from dataclasses import dataclass

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats, Samples
from fastbp.engines import loops
from fastbp.engines.jit import Kernel
from fastbp.engines.weights import split
from fastbp.training.lm.blas import one_blas_thread
from fastbp.training.losses import mean_squared_errors
from fastbp.training.settings import Settings

# The Jacobian exists only a block of rows at a time. Below this many weights, a block must be
# longer to be worth a thread.
SMALL_NETWORK = 128


@Kernel
def _write_jacobian(
    rows: Floats, theta: Floats, x: Floats, t: Floats, o1: Floats, relu_output: bool
) -> None:
    """Adds ∂y/∂θ of each sample to its row, and puts y − t in the last column."""
    net = split(theta, x.shape[1])
    for d in range(len(t)):
        o2 = loops.forward(net, x, d, o1)
        dy_do2 = loops.gate(o2, 1.0) if relu_output else 1.0
        loops.backward(net, split(rows[d, :-1], x.shape[1]), x, d, o1, dy_do2)
        rows[d, -1] = loops.output(o2, relu_output) - t[d]


@dataclass
class Objective:
    samples: Samples
    settings: Settings
    pool: Blockwise

    def loss(self, theta: Floats) -> float:
        errors = mean_squared_errors(theta[None], self.samples, self.settings, self.pool)
        return errors.item() + self.settings.lam * float(theta @ theta)

    def quadratic(self, theta: Floats) -> tuple[Floats, Floats]:
        """Half the loss's curvature, JᵀJ/D + λ, and half its gradient, Jᵀ(y − t)/D + λθ."""
        P, lam, relu_output = len(theta), self.settings.lam, self.settings.output == "relu"

        def products(block: Samples) -> Floats:
            rows = np.zeros((len(block.t), P + 1))
            _write_jacobian(rows, theta, *block, np.empty(self.settings.hidden), relu_output)
            with one_blas_thread:  # this may be a thread of the pool, with a limit of its own
                return rows.T @ rows

        both = self.pool.mean(products, self.samples, 1024 if P < SMALL_NETWORK else 512)
        curvature, slope = both[:-1, :-1], both[-1, :-1]
        np.fill_diagonal(curvature, curvature.diagonal() + lam)
        return curvature, slope + lam * theta
