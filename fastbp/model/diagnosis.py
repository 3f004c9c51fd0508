"""Why a network does not learn: relus that are off on every sample."""

import numpy as np
from numpy.typing import NDArray

from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats
from fastbp.engines.numpy_engine import CACHED_TERMS
from fastbp.engines.vectorized import forward
from fastbp.engines.weights import Weights, split

DEAD_OUTPUT = "the output relu is dead (o2 < 0) on every sample, so nothing can be learned"


def output_is_dead(theta: Floats, x: Floats) -> bool:
    net = split(theta, x.shape[1])
    return all(
        (forward(net, x[rows], True)[2] < 0).all()
        for rows in blocks(len(x), CACHED_TERMS // len(theta))
    )


def dead_units(theta: Floats, x: Floats) -> NDArray[np.bool_]:
    """For each hidden unit, whether o1 < 0 on every sample."""
    net = split(theta, x.shape[1])
    dead = np.ones(len(net.b2), bool)
    for rows in blocks(len(x), CACHED_TERMS // len(theta)):
        suspects = Weights(net.w1[dead], net.b2[dead], net.w2[dead], net.b3)
        dead[dead] = (forward(suspects, x[rows], False)[0] < 0).all(axis=0)
        if not dead.any():
            break
    return dead
