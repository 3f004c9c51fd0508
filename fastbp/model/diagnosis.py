"""Why a network does not learn: relus that are off on every sample, and so pass no gradient."""

import numpy as np
from numpy.typing import NDArray

from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats
from fastbp.engines import edits, vectorized
from fastbp.engines.architecture import Architecture, Layer
from fastbp.engines.numpy_engine import CACHED_TERMS

DEAD_OUTPUT = "the output relu is dead (o2 < 0) on every sample, so nothing can be learned"


def output_is_dead(architecture: Architecture, theta: Floats, x: Floats) -> bool:
    L = len(architecture.sizes) - 1
    return architecture.output == "relu" and bool(_always_off(architecture, theta, x, L).all())


def dead_units(architecture: Architecture, theta: Floats, x: Floats) -> list[NDArray[np.bool_]]:
    """For each hidden layer, which of its units are dead. Of the activations, only relu can be."""
    relu = architecture.activation == "relu"
    return [
        _always_off(architecture, theta, x, l) if relu else np.zeros(units, bool)
        for l, units in enumerate(architecture.layers, start=1)
    ]


def _always_off(architecture: Architecture, theta: Floats, x: Floats, l: int) -> NDArray[np.bool_]:
    off = np.ones(architecture.sizes[l], bool)
    test = _passes_no_gradient if edits.edited(architecture) else _is_negative
    for rows in blocks(len(x), CACHED_TERMS // len(theta)):
        off[off] = test(architecture, theta, x[rows], l, off)
        if not off.any():
            break
    return off


def _is_negative(
    architecture: Architecture, theta: Floats, x: Floats, l: int, units: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    *below, (w, b) = architecture.split(theta)[:l]
    o, _ = vectorized.forward([*below, Layer(w[units], b[units])], architecture.functions, x)
    return o[l].max(axis=1) < 0


def _passes_no_gradient(
    architecture: Architecture, theta: Floats, x: Floats, l: int, units: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """An edited relu may not be off below 0, so the edited backward pass itself is asked."""
    from fastbp.engines.loops_engine import jacobian

    slopes = jacobian(architecture, theta.astype(np.float64), x.astype(np.float64))
    return ~architecture.split(slopes.any(axis=(0, 1)))[l - 1].b[units]
