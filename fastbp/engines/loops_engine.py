"""The loops engine: loops.py and layers.py compiled as they stand, with the arrays that they need.

It alone has `jacobian`, for lm and for `Network.gradient`.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines import edits, layers, loops
from fastbp.engines.architecture import Architecture, Functions, Units, named_parts
from fastbp.engines.bounds import all_within
from fastbp.engines.compiler import jit, njit
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import as_single_lanes
from fastbp.engines.job import Job, Slice
from fastbp.engines.losses import LOSSES
from fastbp.engines.primitives import Array
from fastbp.engines.protocol import Data, Group


def group_size(architecture: Architecture, data: Data) -> int:
    return 1


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    architecture, theta, snapshots = group.architecture, group.theta[0], group.new_snapshots(epochs)
    job = Job(epochs, snapshots.reshape(-1, len(theta)), group.moments[0], group.bias_correction)
    kernels, shape = _kernels(architecture, theta.dtype, data.weight is not None)
    rule = group.eta, group.lam, group.batch_size
    with edits.blamed(architecture, compiled=not jit.DISABLED):
        kernels.train(theta, np.empty_like(theta), *_arrays(data), *rule, job, shape)
    return snapshots


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    totals = np.zeros((len(thetas), architecture.outputs))
    kernels, shape = _kernels(architecture, thetas.dtype, data.weight is not None)
    with edits.blamed(architecture, compiled=not jit.DISABLED):
        kernels.add_errors(totals, thetas, *_arrays(data), shape)
    return totals


def penalties(architecture: Architecture, thetas: Floats, lams: Floats) -> Floats:
    values = np.empty(len(thetas))
    with edits.blamed(architecture, compiled=not jit.DISABLED):
        _penalty_kernel(architecture.is_homework)(values, thetas, lams)
    return values


def outputs(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    y = np.empty((len(x), architecture.outputs))
    kernels, shape = _kernels(architecture, theta.dtype)
    with edits.blamed(architecture, compiled=not jit.DISABLED):
        kernels.write_outputs(y, theta, x, shape)
    return y


def checked_outputs(
    architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    # Uncompiled there are no Lanes, so the caller must look for itself.
    return outputs(architecture, theta, x), not jit.DISABLED and all_within(x, bounds)


def jacobian(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    """For each sample and output, ∂y/∂θ and then y itself: D × K × (P + 1)."""
    rows = np.zeros((len(x), architecture.outputs, len(theta) + 1))
    kernels, shape = _kernels(architecture, theta.dtype)
    with edits.blamed(architecture, compiled=not jit.DISABLED):
        kernels.write_jacobian(rows, theta, x, shape)
    return rows


class Kernels(NamedTuple):
    """Each takes, last, a `shape`: what its file must know of the network, and some room."""

    train: Kernel
    add_errors: Kernel
    write_outputs: Kernel
    write_jacobian: Kernel


def _kernels(architecture: Architecture, dtype: Any, weighted: bool = False) -> tuple[Kernels, Any]:
    sizes, output = architecture.sizes, architecture.output
    if architecture.is_homework and not weighted:
        return _homework_kernels(dtype), (np.empty(sizes[1], dtype), output == "relu")
    room = np.zeros((4, len(sizes), max(sizes)), dtype)
    return _general_kernels(dtype, architecture.functions, output), (room, np.array(sizes))


def _arrays(data: Data) -> tuple[Floats, Floats, Floats]:
    return data.x, data.t, np.ones_like(data.t[:, 0]) if data.weight is None else data.weight


def _numbers_for(dtype: Any) -> Callable[[Array], Array]:
    """In Numba, 2.0 times a float32 is a float64. A Lanes of one float32 stays a float32.

    An edit may use any function of floats, and need not match the twin, so it gets plain floats.
    """
    return (
        as_single_lanes
        if dtype == np.float32 and not (edits.EDITED or jit.DISABLED)
        else _as_floats
    )


@njit
def _as_floats(floats: Array) -> Array:
    return floats


@functools.cache
def _homework_kernels(dtype: Any) -> Kernels:
    numbers = _numbers_for(dtype)

    def train(
        theta: Floats, gradient: Floats, x: Floats, t: Floats, weight: Floats,
        eta: Floats, lam: Floats, B: int, job: Job, shape: Any,
    ) -> None:  # fmt: skip
        o1, relu_output = shape
        loops.train(
            numbers(theta), numbers(gradient), x, t[:, 0], numbers(o1),
            numbers(eta)[0], numbers(lam)[0], B, relu_output,
            Job(job.slice, numbers(job.snapshots), numbers(job.moments), job.bias_correction),
        )  # fmt: skip

    def add_errors(
        totals: Floats, thetas: Floats, x: Floats, t: Floats, weight: Floats, shape: Any
    ) -> None:
        o1, relu_output = shape
        for n in range(len(thetas)):
            net = named_parts(numbers(thetas[n]), x.shape[1])
            totals[n, 0] = loops.squared_errors(net, x, t[:, 0], numbers(o1), relu_output)

    def write_outputs(y: Floats, theta: Floats, x: Floats, shape: Any) -> None:
        o1, relu_output = shape
        net = named_parts(theta, x.shape[1])
        for d in range(len(x)):
            y[d, 0] = loops.output(loops.forward(net, x, d, o1), relu_output)

    def write_jacobian(rows: Floats, theta: Floats, x: Floats, shape: Any) -> None:
        o1, relu_output = shape
        net = named_parts(theta, x.shape[1])
        for d in range(len(x)):
            o2 = loops.forward(net, x, d, o1)
            dy_do2 = loops.back_through_relu(o2, 1.0) if relu_output else 1.0
            loops.backward(net, named_parts(rows[d, 0, :-1], x.shape[1]), x, d, o1, dy_do2)
            rows[d, 0, -1] = loops.output(o2, relu_output)

    return Kernels(Kernel(train), Kernel(add_errors), Kernel(write_outputs), Kernel(write_jacobian))


@functools.cache
def _general_kernels(dtype: Any, functions: Functions, output_name: str) -> Kernels:
    numbers, output_slope = _numbers_for(dtype), LOSSES[output_name].slope
    activation, slope, output, error, delta = functions

    def train(
        theta: Floats, gradient: Floats, x: Floats, t: Floats, weight: Floats,
        eta: Floats, lam: Floats, B: int, job: Job, shape: Any,
    ) -> None:  # fmt: skip
        room, sizes = numbers(shape[0]), shape[1]
        layers.train(
            numbers(theta), numbers(gradient), sizes,
            Functions(activation, slope, output, error, delta), x, numbers(t), weight,
            Units(room[0], room[1], room[2]), numbers(eta)[0], numbers(lam)[0], B,
            Job(job.slice, numbers(job.snapshots), numbers(job.moments), job.bias_correction),
        )  # fmt: skip

    def add_errors(
        totals: Floats, thetas: Floats, x: Floats, t: Floats, weight: Floats, shape: Any
    ) -> None:
        room, sizes = numbers(shape[0]), shape[1]
        f = Functions(activation, slope, output, error, delta)
        for n in range(len(thetas)):
            layers.add_errors(
                numbers(thetas[n]), sizes, f, x, numbers(t), weight,
                Units(room[0], room[1], room[2]), room[3, 0], totals[n],
            )  # fmt: skip

    def write_outputs(y: Floats, theta: Floats, x: Floats, shape: Any) -> None:
        room, sizes = shape
        f = Functions(activation, slope, output, error, delta)
        units = Units(room[0], room[1], room[2])
        for d in range(len(x)):
            layers.forward(theta, sizes, f, x, d, units)
            for k in range(y.shape[1]):
                y[d, k] = units.h[-1, k]

    def write_jacobian(rows: Floats, theta: Floats, x: Floats, shape: Any) -> None:
        room, sizes = shape
        f = Functions(activation, slope, output, error, delta)
        units, K = Units(room[0], room[1], room[2]), rows.shape[1]
        for d in range(len(x)):
            layers.forward(theta, sizes, f, x, d, units)
            for k in range(K):
                for m in range(K):
                    units.delta[-1, m] = output_slope(units.o[-1], units.h[-1], k, m)
                layers.backward(theta, rows[d, k, :-1], sizes, f, units)
                rows[d, k, -1] = units.h[-1, k]

    return Kernels(Kernel(train), Kernel(add_errors), Kernel(write_outputs), Kernel(write_jacobian))


@functools.cache
def _penalty_kernel(homework: bool) -> Kernel:
    penalty = loops.penalty if homework else layers.penalty

    def write_penalties(values: Floats, thetas: Floats, lams: Floats) -> None:
        for n in range(len(thetas)):
            values[n] = penalty(thetas[n], lams[n])

    return Kernel(write_penalties)
