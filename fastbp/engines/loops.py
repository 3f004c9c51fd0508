"""The homework's backpropagation, as literal loops. Equations are numbered as in the homework.

    d = 1..D  samples         x[d, i]  inputs      w1[j, i], b2[j]  into hidden unit j
    j = 1..N  hidden units    t[d]     targets     w2[j], b3        into the output
    i = 1..I  inputs (I = 2)  eta, lam η and λ     theta            θ: all of those in one vector

`net` holds the four parts of θ under their names, and `grad` the same four parts of the gradient.
b3 is an array of one entry, so that it can change in place. Python counts d, j and i from 0.

A Number is a float. `if_negative(u, a, b)` is `a if u < 0 else b`, and an edit may write either.
`@njit` has Numba compile a function, so put it above any that you add.

This file is what runs, so edit it and run again. `fastbp check` names each equation that an edit
has changed. Start reading here, or at `train`, the last function, which calls the others.
"""

from collections.abc import Callable

from fastbp.engines.architecture import Weights, named_parts
from fastbp.engines.compiler import njit
from fastbp.engines.job import Job, epochs, interrupted, record, sample_at, schedule
from fastbp.engines.optimizers import apply_optimizer
from fastbp.engines.primitives import Array, Number, if_negative


def starting_weights(N: int, I: int, spread: float, random: Callable[..., Array]) -> Weights:
    """Small random weights. `random` draws an array of numbers with mean 0 and deviation 1."""
    w1 = spread * random(N, I)
    b2 = spread * random(N)
    w2 = spread * random(N) * 0.3  # smaller still, so that the first outputs lie near 0
    b3 = spread * random(1)
    return Weights(w1, b2, w2, b3)


@njit
def relu(u: Number) -> Number:
    """0 if u < 0, else u."""
    return if_negative(u, 0.0, u)


@njit
def back_through_relu(u: Number, delta: Number) -> Number:
    """δ times the slope of relu at u. That slope is 0 if u < 0, else 1."""
    return if_negative(u, 0.0, delta)


@njit
def forward(net: Weights, x: Array, d: int, o1: Array) -> Number:
    """Takes sample d through the network. Returns o2, and keeps o1 for `backward`."""
    w1, b2, w2, b3 = net
    N, I = w1.shape
    o2 = b3[0]
    for j in range(N):
        # o1[j] = b2[j] + Σ_i w1[j,i]·x[d,i]                                             (1)
        total = b2[j]
        for i in range(I):
            total = total + w1[j, i] * x[d, i]
        o1[j] = total
        h = relu(total)
        # o2 = b3 + Σ_j w2[j]·h[j]                                                       (2)
        o2 += w2[j] * h
    return o2


@njit
def output(o2: Number, relu_output: bool) -> Number:
    """y = relu(o2). Products can be negative, so for those y is o2 itself.              (2)"""
    return relu(o2) if relu_output else o2


@njit
def squared_error(y: Number, t: Number) -> Number:
    """(y − t)², the first term of E_d.                                                  (4)"""
    return (y - t) * (y - t)


@njit
def penalty(theta: Array, lam: float) -> float:
    """λ(|w1|² + |b2|² + |w2|² + b3²), the second term of E_d.                           (4)"""
    total = 0.0
    for p in range(len(theta)):
        total += theta[p] * theta[p]
    return lam * total


@njit
def squared_errors(net: Weights, x: Array, t: Array, o1: Array, relu_output: bool) -> float:
    """Σ_d (y − t[d])². Its mean is (5) or (6), and with the penalty added it is (3)."""
    total = 0.0
    for d in range(len(t)):
        y = output(forward(net, x, d, o1), relu_output)
        total += float(squared_error(y, t[d]))
    return total


@njit
def penalty_gradient(weight: Number, lam: Number, samples: int) -> Number:
    """The term 2λθ of (8) to (12), once for each of a batch's samples."""
    return samples * 2.0 * lam * weight


@njit
def output_delta(o2: Number, t: Number, relu_output: bool) -> Number:
    """δ = ∂E_d/∂o2 = 2(y − t), or 0 where an output relu is off."""
    delta = 2.0 * (output(o2, relu_output) - t)
    return back_through_relu(o2, delta) if relu_output else delta


@njit
def backward(net: Weights, grad: Weights, x: Array, d: int, o1: Array, delta: Number) -> None:
    """Adds sample d's δ terms to `grad`, which already holds the terms 2λθ."""
    N, I = net.w1.shape
    for j in range(N):
        h = relu(o1[j])
        delta_j = back_through_relu(o1[j], delta * net.w2[j])  # δ·w2[j] if o1[j] ≥ 0, else 0

        # ∂E_d/∂w2[j] = 2λ·w2[j] + δ·h[j]                                                (8)
        grad.w2[j] += delta * h
        # ∂E_d/∂w1[j,i] = 2λ·w1[j,i] + δ_j·x[d,i]                                  (10), (11)
        for i in range(I):
            grad.w1[j, i] += delta_j * x[d, i]
        # ∂E_d/∂b2[j] = 2λ·b2[j] + δ_j                                                  (12)
        grad.b2[j] += delta_j
    # ∂E_d/∂b3 = 2λ·b3 + δ                                                               (9)
    grad.b3[0] += delta


@njit
def descend(weight: Number, gradient: Number, eta: Number) -> Number:
    """θ ← θ − η Σ_d ∂E_d/∂θ                                                             (7)"""
    return weight - eta * gradient


@njit
def train(
    theta: Array, gradient: Array, x: Array, t: Array, o1: Array,
    eta: Number, lam: Number, B: int, relu_output: bool, job: Job,
) -> None:  # fmt: skip
    """The whole algorithm: T passes over the samples, with a step after each batch of B.

    The homework steps after each sample, which is B = 1, and its (7) sums over all, which is
    B = D. θ begins as `starting_weights`. `job` holds what fastbp adds round the homework's loop.
    """
    D, I = x.shape
    net, grad = named_parts(theta, I), named_parts(gradient, I)
    for epoch in epochs(job):  # 1..T
        rate = eta * schedule(job, epoch)  # η itself, unless a falling schedule was asked for
        for first in range(0, D, B):
            last = min(first + B, D)
            for p in range(len(theta)):  # every weight and bias
                gradient[p] = penalty_gradient(theta[p], lam, last - first)

            for position in range(first, last):
                d = sample_at(job, epoch, position)  # each epoch shuffles the samples
                o2 = forward(net, x, d, o1)
                delta = output_delta(o2, t[d], relu_output)
                backward(net, grad, x, d, o1, delta)
                if interrupted(job):  # by Ctrl-C
                    return

            apply_optimizer(job, theta, gradient)  # does nothing, except for momentum and Adam
            for p in range(len(theta)):
                theta[p] = descend(theta[p], gradient[p], rate)
        record(job, epoch, theta)  # keeps the weights, to draw the losses (3) and (5)
