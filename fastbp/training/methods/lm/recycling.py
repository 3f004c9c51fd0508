"""Moving the hidden units that do least to where the error is.

With the hidden layer fixed, w2 and b3 are a linear least-squares fit. So the cost of dropping a
unit, and the gain from adding one, both follow from the inner products of the units' outputs.
"""

import numpy as np

from fastbp.base.randomness import centred, integers, uniform
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture, join, named_parts
from fastbp.engines.protocol import Data
from fastbp.engines.vectorized import forward

MOST_ROWS = 2048  # a random part of a larger set is enough to choose by
MOST_REPLACED = 3
CANDIDATES = 32  # of each random kind
CONSTANT = 1e-12  # an input that spans no more than this gets no weight
RIDGE = 1e-9  # keeps the fit well posed when units are dead or alike


def recycle(
    architecture: Architecture, theta: Floats, data: Data, lam: float, bits: np.random.PCG64
) -> Floats:
    """θ with one to three units replaced, and the output layer fitted anew: a proposal."""
    if len(data.x) > MOST_ROWS:
        data = data.take(integers(bits, MOST_ROWS, len(data.x)))
    x, t, (I, N, _) = data.x, data.t[:, 0], architecture.sizes
    net = named_parts(theta, I)
    (o2,) = forward(architecture.split(theta), architecture.functions, x)[0][-1]
    if architecture.output == "relu":  # below the relu, any o2 under 0 fits a target of 0 or less
        t = np.where(t > 0, t, np.minimum(o2, 0.0))
    x = np.column_stack([x, np.ones(len(x))])  # so a unit is one row: w1, then b2
    units = np.column_stack([net.w1, net.b2])
    units = np.concatenate([units, _candidates(units, x, t - o2, bits)])
    units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), 1e-300)

    h = np.maximum(units @ x.T, 0.0)
    h_mean = h.mean(axis=1)
    h -= h_mean[:, None]
    gram, target = h @ h.T / len(t), h @ t / len(t)
    gram += (RIDGE * gram.diagonal().mean() + lam + 1e-300) * np.eye(len(gram))
    chosen = _choose(gram, target, N, bits)
    w2 = np.linalg.solve(gram[np.ix_(chosen, chosen)], target[chosen])
    # A unit does the same at any scale; the penalty is least when its two layers match in size.
    size = np.sqrt(np.abs(w2)) + RIDGE
    units = units[chosen] * size[:, None]
    return join([units[:, :-1], units[:, -1], w2 / size, t.mean() - w2 @ h_mean[chosen]])


def _candidates(units: Floats, x: Floats, residual: Floats, bits: np.random.PCG64) -> Floats:
    """Mirrored units, shifted units and random ones. New kinks go through badly fitted samples."""
    shifted = (
        units[integers(bits, CANDIDATES, len(units))] * np.sign(centred(bits, CANDIDATES))[:, None]
    )
    new = np.concatenate([shifted, centred(bits, shifted.size).reshape(shifted.shape)])
    new[:, :-1] *= np.ptp(x[:, :-1], axis=0) > CONSTANT
    misfit = np.cumsum(np.abs(residual))
    through = x[np.searchsorted(misfit, misfit[-1] * uniform(bits, len(new)))]
    new[:, -1] -= np.einsum("ci,ci->c", new, through)
    return np.concatenate([-units, new])


def _choose(gram: Floats, target: Floats, N: int, bits: np.random.PCG64) -> list[int]:
    """From the first N units drop the cheapest few; then add the best of the others, one by one."""
    chosen = list(range(N))
    for _ in range(min(N, 1 + integers(bits, 1, MOST_REPLACED)[0])):
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        cost = np.square(inverse @ target[chosen]) / inverse.diagonal()
        # Some chance in the choice keeps one failed exchange from being tried again and again.
        del chosen[np.argmin(cost * uniform(bits, len(chosen)) ** 2)]
    while len(chosen) < N:
        explained = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[chosen])
        novelty = gram.diagonal() - np.einsum("kc,kc->c", explained, gram[chosen])
        gain = np.square(target - target[chosen] @ explained) / np.maximum(novelty, 1e-300)
        gain[:N] = gain[chosen] = -1.0
        chosen.append(int(np.argmax(gain)))
    return chosen
