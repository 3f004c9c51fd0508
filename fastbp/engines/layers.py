"""Backpropagation for any number of layers and outputs, as literal loops. Read loops.py first.

    d = 1..D  samples                    o[l, j]      unit j of layer l, before its activation
    l = 1..L  layers; L is the output    h[l, j]      the same after it. h[0] is x[d], h[L] is y
    j, i      units of layers l, l − 1   delta[l, j]  δ = ∂E_d/∂o[l, j]
    k = 1..K  outputs                    sizes[l]     the units in layer l; sizes[0] is I

`layer(theta, sizes, l)` gives w[j, i] and b[j], the weights and biases into layer l. `f` holds the
network's activation, from activations.py, and its output and loss, from losses.py. The equations
are numbered as in docs/equations.md.

This file is what runs for every network but the homework's, so edit it and run again.
`fastbp check` names each equation that an edit has changed.
"""

from collections.abc import Callable

from fastbp.engines.architecture import Functions, Layer, Units, layer
from fastbp.engines.compiler import njit
from fastbp.engines.job import Job, epochs, interrupted, record, sample_at, schedule
from fastbp.engines.optimizers import apply_optimizer
from fastbp.engines.primitives import Array, Number


def starting_weights(
    sizes: tuple[int, ...], spreads: list[float], random: Callable[..., Array]
) -> list[Layer]:
    """Random weights, of a deviation for each layer. `random` draws with mean 0 and deviation 1."""
    return [
        Layer(w=spread * random(sizes[l], sizes[l - 1]), b=spread * random(sizes[l]))
        for l, spread in enumerate(spreads, start=1)
    ]


@njit
def forward(theta: Array, sizes: Array, f: Functions, x: Array, d: int, units: Units) -> None:
    """Takes sample d through the network. Fills in o and h."""
    o, h, L = units.o, units.h, len(sizes) - 1
    for i in range(sizes[0]):
        h[0, i] = x[d, i]
    for l in range(1, L + 1):
        w, b = layer(theta, sizes, l)
        for j in range(sizes[l]):
            # o_l[j] = b_l[j] + Σ_i w_l[j,i]·h_{l−1}[i]                                 (13)
            total = b[j]
            for i in range(sizes[l - 1]):
                total += w[j, i] * h[l - 1, i]
            o[l, j] = total
            if l < L:
                # h_l[j] = f(o_l[j])                                                    (14)
                h[l, j] = f.activation(total)
    # y = output(o_L)                                                                   (15)
    f.output(o[L], h[L], sizes[L])


@njit
def add_errors(
    theta: Array, sizes: Array, f: Functions, x: Array, t: Array, weight: Array, units: Units,
    errors: Array, totals: Array,
) -> None:  # fmt: skip
    """Adds up the first term of E_d over all samples, for each output apart.           (16)"""
    L = len(sizes) - 1
    for d in range(len(x)):
        forward(theta, sizes, f, x, d, units)
        f.error(units.o[L], t[d], errors, sizes[L])
        for k in range(sizes[L]):
            totals[k] += float(weight[d] * errors[k])


@njit
def penalty(theta: Array, lam: float) -> float:
    """λ|θ|², the second term of E_d.                                                   (16)"""
    total = 0.0
    for p in range(len(theta)):
        total += theta[p] * theta[p]
    return lam * total


@njit
def penalty_gradient(weight: Number, lam: Number, samples: int) -> Number:
    """The term 2λθ of (19) and (20), once for each of a batch's samples."""
    return samples * 2.0 * lam * weight


@njit
def output_deltas(sizes: Array, f: Functions, t: Array, weight: Number, units: Units) -> None:
    """δ_L[k] = ∂E_d/∂o_L[k], for a sample with the targets t and the given weight.     (17)"""
    o, h, delta, L = units.o, units.h, units.delta, len(sizes) - 1
    for k in range(sizes[L]):
        delta[L, k] = weight * f.delta(o[L, k], h[L, k], t[k])


@njit
def backward(theta: Array, gradient: Array, sizes: Array, f: Functions, units: Units) -> None:
    """Takes δ_L back through the layers, and adds the sample's δ terms to the gradient."""
    o, h, delta, L = units.o, units.h, units.delta, len(sizes) - 1
    for l in range(L, 0, -1):
        w, _ = layer(theta, sizes, l)
        grad_w, grad_b = layer(gradient, sizes, l)
        if l > 1:
            for i in range(sizes[l - 1]):
                # δ_{l−1}[i] = f′(o_{l−1}[i])·Σ_j w_l[j,i]·δ_l[j]                       (18)
                total = 0.0
                for j in range(sizes[l]):
                    total += w[j, i] * delta[l, j]
                delta[l - 1, i] = f.slope(o[l - 1, i], h[l - 1, i]) * total

        for j in range(sizes[l]):
            # ∂E_d/∂w_l[j,i] = 2λ·w_l[j,i] + δ_l[j]·h_{l−1}[i]                          (19)
            for i in range(sizes[l - 1]):
                grad_w[j, i] += delta[l, j] * h[l - 1, i]
            # ∂E_d/∂b_l[j] = 2λ·b_l[j] + δ_l[j]                                         (20)
            grad_b[j] += delta[l, j]


@njit
def descend(weight: Number, gradient: Number, eta: Number) -> Number:
    """θ ← θ − η Σ_d ∂E_d/∂θ                                                             (7)"""
    return weight - eta * gradient


@njit
def train(
    theta: Array, gradient: Array, sizes: Array, f: Functions, x: Array, t: Array, weight: Array,
    units: Units, eta: Number, lam: Number, B: int, job: Job,
) -> None:  # fmt: skip
    """T passes over the samples, with a step after each batch of B."""
    D = len(x)
    for epoch in epochs(job):  # 1..T
        rate = eta * schedule(job, epoch)  # η itself, unless a falling schedule was asked for
        for first in range(0, D, B):
            last = min(first + B, D)
            for p in range(len(theta)):
                gradient[p] = penalty_gradient(theta[p], lam, last - first)

            for position in range(first, last):
                d = sample_at(job, epoch, position)  # each epoch shuffles the samples
                forward(theta, sizes, f, x, d, units)
                output_deltas(sizes, f, t[d], weight[d], units)
                backward(theta, gradient, sizes, f, units)
                if interrupted(job):  # by Ctrl-C
                    return

            apply_optimizer(job, theta, gradient)  # does nothing, except for momentum and Adam
            for p in range(len(theta)):
                theta[p] = descend(theta[p], gradient[p], rate)
        record(job, epoch, theta)  # keeps the weights, to draw the losses
