"""The loss (3) and its Gauss-Newton model, from the forward and backward passes of loops.py."""

import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

from fastbp import engines
from fastbp.engines import loops
from fastbp.engines.jit import Kernel
from fastbp.engines.protocol import Flags
from fastbp.samples import Floats, Samples
from fastbp.settings import Settings
from fastbp.weights import split

BLOCK_ROWS = 1024  # of the Jacobian, which is never held whole
LOSS_ROWS = 64 * BLOCK_ROWS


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


class Objective:
    def __init__(
        self,
        samples: Samples,
        settings: Settings,
        stop: Flags,
        pool: ThreadPoolExecutor,
        width: int,
    ) -> None:
        self.samples, self.settings, self.stop = samples, settings, stop
        self.pool, self.width = pool, width
        self.engine, self.relu_output = engines.get(settings.engine), settings.output == "relu"

    def loss(self, theta: Floats) -> float:
        def squared_errors(block: Samples) -> Floats:
            total = np.zeros(1)
            self.engine.add_squared_errors(total, theta[None], block, self.relu_output)
            return total

        return self._mean(squared_errors, LOSS_ROWS).item() + self.settings.lam * (theta @ theta)

    def quadratic(self, theta: Floats) -> tuple[Floats, Floats]:
        """Half the loss's curvature, JᵀJ/D + λ, and half its gradient, Jᵀ(y − t)/D + λθ."""

        def products(block: Samples) -> Floats:
            rows = np.zeros((len(block.t), len(theta) + 1))
            _write_jacobian(rows, theta, *block, np.empty(self.settings.hidden), self.relu_output)
            with np.errstate(all="ignore"):
                return rows.T @ rows

        both = self._mean(products, BLOCK_ROWS)
        curvature, slope = both[:-1, :-1], both[-1, :-1]
        np.fill_diagonal(curvature, curvature.diagonal() + self.settings.lam)
        return curvature, slope + self.settings.lam * theta

    def _mean(self, of_block: Callable[[Samples], Floats], size: int) -> Floats:
        """Blocks are added in their own order, however many threads work on them."""
        x, t = self.samples
        blocks = [Samples(x[d : d + size], t[d : d + size]) for d in range(0, len(t), size)]
        total = np.zeros(())
        for first in range(0, len(blocks), self.width):
            mine, *others = blocks[first : first + self.width]
            futures = [self.pool.submit(of_block, block) for block in others]
            total = total + of_block(mine)
            for future in futures:
                total += future.result()
            if self.stop[0]:
                break
        return total / len(t)


@contextmanager
def objective_on(
    samples: Samples, settings: Settings, stop: Flags, threads: int
) -> Iterator[Objective]:
    with _one_blas_thread, ThreadPoolExecutor(threads, thread_name_prefix="fastbp") as pool:
        yield Objective(samples, settings, stop, pool, threads)


class _OneBlasThread:
    """BLAS's own threads would make the sums depend on their number, and compete with ours.

    The limit is one for the whole process, so it is lifted only when its last user leaves.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()

    @functools.cached_property
    def controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(self.controller.limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


_one_blas_thread = _OneBlasThread()
