"""The compiled steps that every network's passes are made of. Each function returns an address.

None depends on the architecture, so each is compiled once for each width of float.
"""

import functools
from collections.abc import Callable
from typing import Any

from fastbp.engines import layers
from fastbp.engines.compiler.lane_arrays import put_tile, tile, transposed
from fastbp.engines.losses import Loss
from fastbp.engines.optimizers import Factors, direction
from fastbp.engines.simd.calls import compiled, operand
from fastbp.engines.simd.processor import vector_length

# The places of the scalars that `descent` is given.
RATE, NEXT_SAMPLES, FACTORS = range(3)


@functools.cache
def product(dtype: Any, rows: int, vectors: int) -> int:
    """c = start + a @ b. This one kernel serves the forward pass, δ and the gradient.

    A tile of c stays in registers while its sums run over k in their order. So the vectors go
    along an axis that is not summed, and keeping the order costs nothing.
    """
    columns = vectors * vector_length(dtype)

    def product(memory: Any, call: Any, scalars: Any) -> None:
        c, start = operand(memory, call, 0, 1), operand(memory, call, 1, 1)
        a, b = operand(memory, call, 2, 1), operand(memory, call, 3, 1)
        for j in range(0, c.shape[1], columns):
            for i in range(0, c.shape[0], rows):
                total = tile(start, i, j, rows, columns)
                for k in range(a.shape[1]):
                    total += tile(a, i, k, rows, 1) * tile(b, k, j, 1, columns)
                put_tile(c, i, j, total)

    return compiled(product, dtype)


@functools.cache
def transpose(dtype: Any) -> int:
    V = vector_length(dtype)

    def transpose(memory: Any, call: Any, scalars: Any) -> None:
        target, source = operand(memory, call, 0, 1), operand(memory, call, 1, 1)
        for i in range(0, source.shape[0], V):
            for j in range(0, source.shape[1], V):
                put_tile(target, j, i, transposed(tile(source, i, j, V, V)))

    return compiled(transpose, dtype)


@functools.cache
def activate(dtype: Any, activation: Callable[..., Any], rows: int) -> int:
    """Equation (14). Taking several rows at once lets their long chains of operations overlap."""
    V = vector_length(dtype)

    def activate(memory: Any, call: Any, scalars: Any) -> None:
        h, o = operand(memory, call, 0, 1), operand(memory, call, 1, 1)
        for d in range(0, o.shape[0], rows):
            for j in range(0, o.shape[1], V):
                put_tile(h, d, j, activation(tile(o, d, j, rows, V)))

    return compiled(activate, dtype)


@functools.cache
def times_slope(dtype: Any, slope: Callable[..., Any], rows: int) -> int:
    """The factor f′ of equation (18)."""
    V = vector_length(dtype)

    def times_slope(memory: Any, call: Any, scalars: Any) -> None:
        delta = operand(memory, call, 0, 1)
        o, h = operand(memory, call, 1, 1), operand(memory, call, 2, 1)
        for d in range(0, o.shape[0], rows):
            for j in range(0, o.shape[1], V):
                factor = slope(tile(o, d, j, rows, V), tile(h, d, j, rows, V))
                put_tile(delta, d, j, factor * tile(delta, d, j, rows, V))

    return compiled(times_slope, dtype)


# In the next three, an entry [d, k] is a vector that holds output k of several samples.


@functools.cache
def outputs(dtype: Any, loss: Loss) -> int:
    """Equation (15)."""
    V, output = vector_length(dtype), loss.output

    def outputs(memory: Any, call: Any, scalars: Any) -> None:
        y, o = operand(memory, call, 0, V), operand(memory, call, 1, V)
        for d in range(len(o)):
            output(o[d], y[d], o.shape[1])

    return compiled(outputs, dtype)


@functools.cache
def errors(dtype: Any, loss: Loss) -> int:
    """Equation (16), before the samples' weights."""
    V, error = vector_length(dtype), loss.error

    def errors(memory: Any, call: Any, scalars: Any) -> None:
        shares, o = operand(memory, call, 0, V), operand(memory, call, 1, V)
        t = operand(memory, call, 2, V)
        for d in range(len(o)):
            error(o[d], t[d], shares[d], o.shape[1])

    return compiled(errors, dtype)


@functools.cache
def output_deltas(dtype: Any, loss: Loss) -> int:
    """Equations (15) and (17). y is held where δ then takes its place."""
    V, output, delta_of = vector_length(dtype), loss.output, loss.delta

    def output_deltas(memory: Any, call: Any, scalars: Any) -> None:
        delta, o = operand(memory, call, 0, V), operand(memory, call, 1, V)
        t, weight = operand(memory, call, 2, V), operand(memory, call, 3, V)
        for d in range(len(o)):
            output(o[d], delta[d], o.shape[1])
            for k in range(o.shape[1]):
                delta[d, k] = weight[d, 0] * delta_of(o[d, k], delta[d, k], t[d, k])

    return compiled(output_deltas, dtype)


@functools.cache
def descent(dtype: Any) -> int:
    """Equation (7). While each weight is at hand, it also begins the next batch's gradient."""
    V = vector_length(dtype)

    def descent(memory: Any, call: Any, scalars: Any) -> None:
        theta, gradient = operand(memory, call, 0, V), operand(memory, call, 1, V)
        moments, rule = operand(memory, call, 2, V), operand(memory, call, 3, V)
        eta, lam = rule[0, 0] * scalars[RATE], rule[1, 0]
        samples, n = scalars[NEXT_SAMPLES], FACTORS
        factors = Factors(scalars[n], scalars[n + 1], scalars[n + 2], scalars[n + 3])
        for p in range(theta.shape[1]):
            step = gradient[0, p]
            if len(moments):
                step = direction(theta[0, p], step, moments, p, factors)
            theta[0, p] = weight = layers.descend(theta[0, p], step, eta)
            gradient[0, p] = layers.penalty_gradient(weight, lam, samples)

    return compiled(descent, dtype)
