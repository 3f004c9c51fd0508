"""Sample orders. Compiled, because sorting random keys would take longer than a fast epoch."""

import numpy as np
from numpy.typing import NDArray

from fastbp.engines.compiler.jit import Kernel


def sample_orders(bits: np.random.PCG64, first: int, count: int, D: int) -> NDArray[np.uint32]:
    """The orders of `count` epochs, as if those of `first` earlier ones had been drawn."""
    words = (D + 1) // 2  # a 64-bit word serves two samples
    orders = np.zeros((count, D), np.uint32)
    draws = bits.advance(first * words).random_raw((count, words))
    _shuffle(orders, draws.view(np.uint32))
    return orders


@Kernel
def _shuffle(orders: NDArray[np.uint32], draws: NDArray[np.uint32]) -> None:
    """Fisher and Yates's shuffle, in the form that builds the list as it goes."""
    for e in range(len(orders)):
        for d in range(orders.shape[1]):
            place = np.uint64(draws[e, d]) * np.uint64(d + 1) >> np.uint64(32)
            orders[e, d] = orders[e, place]
            orders[e, place] = d
