"""Backpropagation as literal loops. The numbers are those of docs/equations.md.

    d = 1..D  samples         x[d, i]  inputs      w1[j, i], b2[j]  into hidden unit j
    j = 1..N  hidden units    t[d]     targets     w2[j], b3        into the output
    i = 1..I  inputs          θ        all weights and biases in one vector

`net` names the four parts of θ, and `grad` the same four parts of the gradient; b3 is an array of
one entry, so that it can change in place. The caller owns every array.

A Number is a float here. The simd engine compiles these same functions for wider numbers.
"""

from fastbp.engines.jit import njit, njit_for_floats
from fastbp.engines.optimizers import Memory, steer
from fastbp.engines.protocol import Array, Number, Rule
from fastbp.engines.weights import Weights, split


@njit_for_floats
def gate(u: Number, value: Number) -> Number:
    """`value` times the slope of relu at u. That slope is 1 at u = 0, and a NaN passes through."""
    return 0.0 if u < 0 else value


@njit
def relu(u: Number) -> Number:
    return gate(u, u)


@njit
def forward(net: Weights, x: Array, d: int, o1: Array) -> Number:
    """Sample d through the network: fills o1 and returns o2."""
    w1, b2, w2, b3 = net
    N, I = w1.shape
    o2 = b3[0]
    for j in range(N):
        # o1[j] = b2[j] + Σ_i w1[j,i]·x[d,i]                                             (1)
        total = w1[j, 0] * x[d, 0]
        for i in range(1, I):
            total += w1[j, i] * x[d, i]
        o1[j] = b2[j] + total
        # o2 = b3 + Σ_j w2[j]·h[j]                                                       (2)
        h = relu(o1[j])
        o2 += w2[j] * h
    return o2


@njit
def output(o2: Number, relu_output: bool) -> Number:
    """y = relu(o2), or o2 itself if the output is linear.                               (2)"""
    return relu(o2) if relu_output else o2


@njit
def output_delta(o2: Number, t: Number, relu_output: bool) -> Number:
    """δ = ∂E_d/∂o2 = 2(y − t), or 0 where an output relu is off."""
    delta = 2.0 * (output(o2, relu_output) - t)
    return gate(o2, delta) if relu_output else delta


@njit
def backward(net: Weights, grad: Weights, x: Array, d: int, o1: Array, delta: Number) -> None:
    """Adds sample d's δ terms to `grad`, which already holds the 2λθ terms."""
    N, I = net.w1.shape
    for j in range(N):
        h = relu(o1[j])
        delta_j = gate(o1[j], delta * net.w2[j])  # δ·w2[j] if o1[j] ≥ 0, else 0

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
def penalty_gradient(weight: Number, lam: Number, B: int) -> Number:
    """The 2λθ of (8) to (12), once for each of a batch's B samples."""
    return B * 2.0 * lam * weight


@njit
def descend(weight: Number, gradient: Number, eta: Number) -> Number:
    """θ ← θ − η Σ_d ∂E_d/∂θ                                                             (7)"""
    return weight - eta * gradient


@njit
def epoch(
    order: Array, rule: Rule, theta: Array, gradient: Array, memory: Memory,
    x: Array, t: Array, o1: Array,
) -> None:  # fmt: skip
    """One pass over the samples in `order`, with a step after each batch of 1, B or all D."""
    D, I = x.shape
    net, grad = split(theta, I), split(gradient, I)
    for first in range(0, D, rule.batch_size):
        last = min(first + rule.batch_size, D)
        for p in range(len(theta)):
            gradient[p] = penalty_gradient(theta[p], rule.lam, last - first)

        for position in range(first, last):
            d = order[position]
            o2 = forward(net, x, d, o1)
            delta = output_delta(o2, t[d], rule.relu_output)
            backward(net, grad, x, d, o1, delta)
            if rule.stop[0]:  # Ctrl-C
                return

        steer(gradient, memory)  # momentum or Adam; plain descent leaves the gradient as it is
        for p in range(len(theta)):
            theta[p] = descend(theta[p], gradient[p], rule.eta)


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
        total += squared_error(y, t[d])
    return total
