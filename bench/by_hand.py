"""The loops that someone might write for two inputs, with Numba free to reorder the sums."""

import numba
import numpy as np


@numba.njit(fastmath=True, cache=True)
def train(u, v, b2, w2, b3, x1, x2, t, eta, B, epochs):
    """u and v are the two columns of w1. They, b2 and w2 change in place; b3 is returned."""
    zero, rate = eta - eta, eta + eta
    if B == 1:  # the loops over the units are the ones to vectorize
        for _ in range(epochs):
            for d in range(len(t)):
                y = b3
                for j in range(len(u)):
                    y += w2[j] * max(b2[j] + u[j] * x1[d] + v[j] * x2[d], zero)
                step = rate * (y - t[d])
                for j in range(len(u)):
                    o1 = b2[j] + u[j] * x1[d] + v[j] * x2[d]
                    back = step * w2[j] if o1 >= 0 else zero
                    w2[j] -= step * max(o1, zero)
                    u[j], v[j], b2[j] = u[j] - back * x1[d], v[j] - back * x2[d], b2[j] - back
                b3 -= step
        return b3

    steps = np.empty(B, t.dtype)  # in batches, the loops over the samples are
    for _ in range(epochs):
        for first in range(0, len(t), B):
            a, b, targets = x1[first : first + B], x2[first : first + B], t[first : first + B]
            for d in range(B):
                steps[d] = b3 - targets[d]
            for j in range(len(u)):
                bias, on_a, on_b, weight = b2[j], u[j], v[j], w2[j]
                for d in range(B):
                    steps[d] += weight * max(bias + on_a * a[d] + on_b * b[d], zero)
            for j in range(len(u)):
                with_a = with_b = total = zero
                for d in range(B):
                    step = steps[d] if b2[j] + u[j] * a[d] + v[j] * b[d] >= 0 else zero
                    with_a, with_b, total = with_a + step * a[d], with_b + step * b[d], total + step
                back = rate * w2[j]
                w2[j] -= rate * (b2[j] * total + u[j] * with_a + v[j] * with_b)
                u[j], v[j], b2[j] = u[j] - back * with_a, v[j] - back * with_b, b2[j] - back * total
            b3 -= rate * steps.sum()
    return b3
