"""The compiled steps besides the products. Each function of a `dtype` returns an address.

No step depends on the architecture, so each is compiled once for each width of float.
"""

import functools
from collections.abc import Callable
from typing import Any

from fastbp.engines import layers
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.lane_arrays import put_tile, tile, transposed
from fastbp.engines.compiler.processor import VECTOR_BYTES, vector_length
from fastbp.engines.losses import Loss
from fastbp.engines.optimizers import Factors, direction
from fastbp.engines.primitives import Array, Number
from fastbp.engines.simd.calls import compiled, keep_loops_rolled, operand

# The places of the scalars that `descent` is given.
RATE, NEXT_SAMPLES, FACTORS = range(3)


@functools.cache
def transpose(dtype: Any) -> int:
    V = vector_length(dtype)

    def transpose(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        target, source = operand(call, 0, 1), operand(call, 1, 1)
        for i in range(0, source.shape[0], V):
            for j in range(0, source.shape[1], V):
                put_tile(target, j, i, transposed(tile(source, i, j, V, V)))

    return compiled(transpose, dtype)


# In the next three, an entry [d, k] is a vector that holds output k of several samples.


@functools.cache
def outputs(dtype: Any, loss: Loss) -> int:
    """Equation (15)."""
    V, output = vector_length(dtype), loss.output

    def outputs(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        y, o = operand(call, 0, V), operand(call, 1, V)
        for d in range(len(o)):
            output(o[d], y[d], o.shape[1])

    return compiled(outputs, dtype)


@functools.cache
def errors(dtype: Any, loss: Loss) -> int:
    """Equation (16), before the samples' weights."""
    V, error = vector_length(dtype), loss.error

    def errors(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        shares, o = operand(call, 0, V), operand(call, 1, V)
        t = operand(call, 2, V)
        for d in range(len(o)):
            error(o[d], t[d], shares[d], o.shape[1])

    return compiled(errors, dtype)


@functools.cache
def output_deltas(dtype: Any, loss: Loss) -> int:
    """Equations (15) and (17). y is held where δ then takes its place."""
    V, output, delta_of = vector_length(dtype), loss.output, loss.delta

    def output_deltas(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        delta, o = operand(call, 0, V), operand(call, 1, V)
        t, weight = operand(call, 2, V), operand(call, 3, V)
        for d in range(len(o)):
            output(o[d], delta[d], o.shape[1])
            for k in range(o.shape[1]):
                delta[d, k] = weight[d, 0] * delta_of(o[d, k], delta[d, k], t[d, k])

    return compiled(output_deltas, dtype)


def step_taker(descend: Callable[..., Number], penalty_gradient: Callable[..., Number]) -> Any:
    """For these two functions of loops.py, or of layers.py."""

    @njit
    def take_step(
        theta: Array, gradient: Array, moments: Array, factors: Factors, eta: Number, lam: Number,
        next_B: float,
    ) -> None:  # fmt: skip
        """Equation (7). While each weight is at hand, it also begins the next batch's gradient."""
        for p in range(len(theta)):
            step = gradient[p]
            if len(moments):
                step = direction(theta[p], step, moments, p, factors)
            theta[p] = weight = descend(theta[p], step, eta)
            gradient[p] = penalty_gradient(weight, lam, next_B)

    return take_step


@functools.cache
def descent(dtype: Any) -> int:
    V, take_step = vector_length(dtype), step_taker(layers.descend, layers.penalty_gradient)

    def descent(memory: Any, row: Any, scalars: Any) -> None:
        call = memory, row
        theta, gradient = operand(call, 0, V), operand(call, 1, V)
        moments, rule = operand(call, 2, V), operand(call, 3, V)
        eta, lam, next_B = rule[0, 0] * scalars[RATE], rule[1, 0], scalars[NEXT_SAMPLES]
        take_step(theta[0], gradient[0], moments, _factors(scalars), eta, lam, next_B)

    return compiled(descent, dtype)


@functools.cache
def direct_descent(dtype: Any, samples: int) -> int:
    """Equations (19), (20) and (7) for one layer, whose gradient is 2λθ + aᵀ @ b.

    For a few samples, storing that gradient and fetching it again would take longer than its sums.
    Even a loop over them would, so their number is compiled in.
    """
    V = vector_length(dtype)

    def direct_descent(memory: Any, row: Any, scalars: Any) -> None:
        keep_loops_rolled()
        call = memory, row
        a, b, theta = operand(call, 0, 1), operand(call, 1, 1), operand(call, 2, V)
        moments, rule = operand(call, 3, V), operand(call, 4, V)
        eta, lam, factors = rule[0, 0] * scalars[RATE], rule[1, 0], _factors(scalars)
        row_length = theta.strides[0] // VECTOR_BYTES  # a moment has all rows end to end
        for i in range(a.shape[1]):
            column = tile(a, 0, i, samples, 1)
            for j in range(theta.shape[1]):
                weight, p = theta[i, j], i * row_length + j
                step = layers.penalty_gradient(weight, lam, samples)
                step += column * tile(b, 0, j * V, samples, V)
                if len(moments):
                    step = direction(weight, step, moments, p, factors)
                theta[i, j] = layers.descend(weight, step, eta)

    return compiled(direct_descent, dtype)


@njit
def _factors(scalars: Any) -> Factors:
    n = FACTORS
    return Factors(scalars[n], scalars[n + 1], scalars[n + 2], scalars[n + 3])
