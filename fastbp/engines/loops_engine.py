"""The loops engine: loops.py compiled for plain floats, with the arrays that it works in."""

import numpy as np

from fastbp.base.samples import Floats, Samples
from fastbp.engines import loops
from fastbp.engines.jit import Kernel
from fastbp.engines.optimizers import Memory
from fastbp.engines.protocol import Epochs, Rule, State, run_epochs
from fastbp.engines.weights import hidden_count, split

LANES = 1


def train(state: State, samples: Samples, rule: Rule, epochs: Epochs) -> Floats:
    theta = state.theta[0]
    snapshots = np.empty((np.count_nonzero(epochs.snapshot), len(theta)))
    memory = Memory(state.moments[0], state.warmth)
    arrays = theta, np.empty_like(theta), memory, *samples, _o1(theta, samples.x)
    _train(arrays, rule._replace(eta=rule.eta[0], lam=rule.lam[0]), epochs, snapshots)
    return snapshots[:, None]


def squared_errors(thetas: Floats, samples: Samples, relu_output: bool) -> Floats:
    totals = np.empty(len(thetas))
    _write_squared_errors(totals, thetas, *samples, _o1(thetas[0], samples.x), relu_output)
    return totals


def penalties(thetas: Floats, lams: Floats) -> Floats:
    values = np.empty(len(thetas))
    _write_penalties(values, thetas, lams)
    return values


def outputs(theta: Floats, x: Floats, relu_output: bool) -> Floats:
    y = np.empty(len(x))
    _write_outputs(y, theta, x, _o1(theta, x), relu_output)
    return y


def _o1(theta: Floats, x: Floats) -> Floats:
    return np.empty(hidden_count(len(theta), x.shape[1]))


@Kernel
def _train(arrays: tuple, rule: Rule, epochs: Epochs, snapshots: Floats) -> None:
    run_epochs(loops.epoch, arrays, rule, epochs, arrays[0], snapshots)


@Kernel
def _write_squared_errors(
    totals: Floats, thetas: Floats, x: Floats, t: Floats, o1: Floats, relu_output: bool
) -> None:
    for k in range(len(thetas)):
        net = split(thetas[k], x.shape[1])
        totals[k] = loops.squared_errors(net, x, t, o1, relu_output)


@Kernel
def _write_penalties(values: Floats, thetas: Floats, lams: Floats) -> None:
    for k in range(len(thetas)):
        values[k] = loops.penalty(thetas[k], lams[k])


@Kernel
def _write_outputs(y: Floats, theta: Floats, x: Floats, o1: Floats, relu_output: bool) -> None:
    net = split(theta, x.shape[1])
    for d in range(len(x)):
        y[d] = loops.output(loops.forward(net, x, d, o1), relu_output)
