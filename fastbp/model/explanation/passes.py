"""One sample's forward pass, backward pass and step, by loops.py, layers.py or their twin.

The two files run as plain Python here. Every value is taken from their own functions, so that an
edit shows wherever it stands.
"""

import io
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import layers, loops, vectorized
from fastbp.engines.architecture import Architecture, Weights, named_parts
from fastbp.engines.job import Job, Slice


class Values(NamedTuple):
    """The lists have an entry for each of the layers 1 to L."""

    o: list[Floats]
    h: list[Floats]
    delta: list[Floats]
    error: float
    penalty: float
    gradient: Floats
    stepped: Floats


def run(
    architecture: Architecture, theta: Floats, x: Floats, t: Floats, eta: float, lam: float,
    as_written: bool,
) -> Values:  # fmt: skip
    """x is 1×I, and t is 1×K."""
    literal = _by_loops if architecture.is_homework else _by_layers
    return (literal if as_written else _by_twin)(architecture, theta, x, t, eta, lam)


def _by_twin(
    architecture: Architecture, theta: Floats, x: Floats, t: Floats, eta: float, lam: float
) -> Values:
    split, f = architecture.split(theta), architecture.functions
    o, h = vectorized.forward(split, f, x)
    delta = vectorized.deltas(split, f, o, h, f.delta(o[-1], h[-1], t.T))
    gradient = vectorized.penalty_gradient(theta, lam, 1)
    vectorized.add_gradient(architecture.split(gradient), h, delta)
    return Values(
        o=[column[:, 0] for column in o[1:]],
        h=[column[:, 0] for column in h[1:]],
        delta=[column[:, 0] for column in delta],
        error=float(vectorized.errors(f, o[-1], t.T).sum()),
        penalty=vectorized.penalties(theta[None], np.array([lam])).item(),
        gradient=gradient,
        stepped=vectorized.descend(theta, gradient, eta),
    )


def _by_loops(
    architecture: Architecture, theta: Floats, x: Floats, t: Floats, eta: float, lam: float
) -> Values:
    (I, N, _), relu_output = architecture.sizes, architecture.output == "relu"
    net, o1 = named_parts(theta, I), np.empty(N)
    o2 = loops.forward(net, x, 0, o1)
    y, delta = loops.output(o2, relu_output), loops.output_delta(o2, t[0, 0], relu_output)
    gradient = np.array([loops.penalty_gradient(weight, lam, 1) for weight in theta])
    loops.backward(net, named_parts(gradient, I), x, 0, o1, delta)

    with redirect_stdout(io.StringIO()):  # if the edit prints, once is enough
        # loops.py keeps neither h nor δ_j. But h[j] is o2 of a network that has only unit j, with
        # w2 = 1 and b3 = 0, and δ_j is what `backward` adds for b2[j].
        alone = (Weights(net.w1[[j]], net.b2[[j]], np.ones(1), np.zeros(1)) for j in range(N))
        h = np.array([loops.forward(unit, x, 0, np.empty(1)) for unit in alone])
        added = named_parts(np.zeros_like(theta), I)
        loops.backward(net, added, x, 0, o1, delta)
        stepped, room = theta.copy(), np.empty_like(theta)
        loops.train(stepped, room, x, t[0], np.empty(N), eta, lam, 1, relu_output, _one_step(theta))
    return Values(
        o=[o1, np.array([o2], float)],
        h=[h, np.array([y], float)],
        delta=[added.b2, np.array([delta], float)],
        error=float(loops.squared_error(y, t[0, 0])),
        penalty=float(loops.penalty(theta, lam)),
        gradient=gradient,
        stepped=stepped,
    )


def _by_layers(
    architecture: Architecture, theta: Floats, x: Floats, t: Floats, eta: float, lam: float
) -> Values:
    sizes, f, units = architecture.sizes, architecture.functions, architecture.new_units()
    layers.forward(theta, sizes, f, x, 0, units)
    layers.output_deltas(sizes, f, t[0], 1.0, units)
    gradient = np.array([layers.penalty_gradient(weight, lam, 1) for weight in theta])
    layers.backward(theta, gradient, sizes, f, units)
    o, h, delta = ([rows[l, : sizes[l]].copy() for l in range(1, len(sizes))] for rows in units)

    with redirect_stdout(io.StringIO()):  # if the edit prints, once is enough
        weight, (errors, totals) = np.ones(1), np.zeros((2, architecture.outputs))
        layers.add_errors(theta, sizes, f, x, t, weight, units, errors, totals)
        stepped, room = theta.copy(), np.empty_like(theta)
        layers.train(stepped, room, sizes, f, x, t, weight, units, eta, lam, 1, _one_step(theta))
    error, penalty = float(totals.sum()), float(layers.penalty(theta, lam))
    return Values(o, h, delta, error, penalty, gradient, stepped)


def _one_step(theta: Floats) -> Job:
    """One epoch of one sample, by plain descent."""
    epoch = Slice(1, np.zeros((1, 1), np.uint32), np.ones(1), np.full(1, -1), np.zeros(1, bool))
    nothing = np.empty((0, len(theta)))
    return Job(epoch, nothing, nothing, np.zeros(2))
