"""Any network's forward pass alone, for its outputs or its errors."""

import functools
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.bounds import NO_BOUNDS, within
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.processor import CACHED_INPUTS, FIRST_CACHE_BYTES
from fastbp.engines.primitives import Array
from fastbp.engines.protocol import Data
from fastbp.engines.simd import calls
from fastbp.engines.simd.calls import keep_loops_rolled, redirect, run
from fastbp.engines.simd.loading import load_transposed
from fastbp.engines.simd.memory import rounded_up
from fastbp.engines.simd.plans import BLOCK_ROWS, Plan, Ports


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    no_outputs = np.empty((len(data.x), 0), thetas.dtype)
    return _forward(architecture, thetas, data, no_outputs, NO_BOUNDS)[0]


def checked_outputs(
    architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    y, data = np.empty((len(x), architecture.outputs)), Data(x, np.empty((len(x), 0)))
    return y, _forward(architecture, theta[None], data, y, bounds)[1]


def _forward(
    architecture: Architecture, thetas: Floats, data: Data, y: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    dtype, totals = thetas.dtype, np.zeros((len(thetas), architecture.outputs))
    rows = min(rounded_up(len(data.x) or 1, 8), _block_rows(architecture, dtype))
    with_targets = data.t.shape[1] > 0
    # Fetching ahead needs steps of its own, and training should not wait for those to compile.
    fetching = data.x.size > CACHED_INPUTS and not with_targets
    plan, program, readers = _plan(architecture, dtype, rows, with_targets, fetching)
    memory, (ports,) = plan.memory("forward")
    weight = np.empty(0, dtype) if data.weight is None else data.weight
    inside = _kernel(dtype, with_targets)(
        memory, program.copy(), readers, rows, ports, plan.places, thetas,
        data.x, data.t, weight, bounds, y, totals,
    )  # fmt: skip
    return totals, inside


def _block_rows(architecture: Architecture, dtype: Any) -> int:
    """With no gradient to fetch, a block may be short enough for half the first-level cache.

    Weights that do not fit there anyway call for a block of their own size.
    """
    floats = max(FIRST_CACHE_BYTES // 2 // dtype.itemsize, 2 * architecture.parameter_count)
    return min(rounded_up(floats // sum(architecture.sizes), 32), BLOCK_ROWS)


@functools.lru_cache(maxsize=64)
def _plan(
    architecture: Architecture, dtype: Any, rows: int, with_targets: bool, fetching: bool
) -> tuple[Plan, Array, int]:
    """Also the calls, and how many of the first ones are products that read the inputs."""
    plan = Plan(architecture, dtype, 1, rows, 1, goes_back=False)
    (planner,) = plan.planners
    last = planner.errors(rows) if with_targets else planner.outputs(rows)
    if not architecture.layers:
        return plan, calls.as_array([*planner.last_layer(rows), *last]), 0
    readers = len(list(planner.hidden_layer(1, rows)))
    return plan, calls.as_array([*planner.forward(rows, fetching), *last]), readers


@functools.cache
def _kernel(dtype: Any, with_targets: bool) -> Kernel:
    def forward(
        memory: Floats, calls: Array, readers: int, rows: int, ports: Ports, places: Array,
        thetas: Floats, x: Floats, t: Floats, weight: Floats, bounds: Floats, y: Floats,
        totals: Floats,
    ) -> bool:  # fmt: skip
        """Given targets, it adds each θ's errors to its totals. Else it writes the outputs y."""
        keep_loops_rolled()
        inside = True
        for network in range(len(thetas)):
            for p in range(len(places)):
                memory[places[p]] = thetas[network, p]
            for first in range(0, len(x), rows):
                block = x[first : first + rows]
                for call in range(readers):  # a product can read the inputs where they lie
                    redirect(calls, call, memory, block)
                if not readers:  # with no hidden layer, they are the last one's
                    load_transposed(block, ports.last_inputs)
                for k in range(t.shape[1]):
                    for row in range(len(block)):
                        ports.t[k, row] = t[first + row, k]
                for call in range(len(calls)):
                    run(calls, call, memory, totals)
                if not with_targets:  # so that training need not wait for this to compile
                    inside &= within(block, bounds)

                for k in range(y.shape[1]):
                    for row in range(len(block)):
                        y[first + row, k] = ports.results[k, row]
                for k in range(t.shape[1]):
                    total = totals[network, k]
                    for row in range(len(block)):
                        error = ports.results[k, row]
                        total += weight[first + row] * error if len(weight) else error
                    totals[network, k] = total
        return inside

    return Kernel(forward)
