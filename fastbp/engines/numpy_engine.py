"""The numpy engine: vectorized.py over a batch at a time, in blocks that keep memory bounded."""

import numpy as np

from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats, Samples
from fastbp.engines import vectorized
from fastbp.engines.optimizers import Memory, steer
from fastbp.engines.protocol import Array, Epochs, Rule, State, run_epochs
from fastbp.engines.vectorized import penalties
from fastbp.engines.weights import split

__all__ = ["LANES", "outputs", "penalties", "squared_errors", "train"]

LANES = 1
CACHED_TERMS = 250_000  # rows × weights in a block whose temporaries stay in the cache


def train(state: State, samples: Samples, rule: Rule, epochs: Epochs) -> Floats:
    snapshots = np.empty((np.count_nonzero(epochs.snapshot), *state.theta.shape))
    # To the code that all engines share, θ is one entry: the whole vector.
    arrays = state.theta[0], Memory(state.moments.swapaxes(0, 1), state.warmth), *samples
    rule = rule._replace(eta=rule.eta[0], lam=rule.lam[0])
    run_epochs(_epoch, arrays, rule, epochs, state.theta, snapshots)
    return snapshots


def _epoch(order: Array, rule: Rule, theta: Floats, memory: Memory, x: Floats, t: Floats) -> None:
    gradient = np.empty_like(theta)
    net, grad = split(theta, x.shape[1]), split(gradient, x.shape[1])
    for first in range(0, len(order), rule.batch_size):
        batch = order[first : first + rule.batch_size]
        gradient[:] = vectorized.penalty_gradient(theta, rule.lam, len(batch))
        for block in blocks(len(batch), CACHED_TERMS // len(theta)):
            rows = batch[block]
            inputs = x.take(rows, axis=0)
            o1, h, o2, y = vectorized.forward(net, inputs, rule.relu_output)
            delta = vectorized.output_delta(o2, y, t.take(rows), rule.relu_output)
            vectorized.backward(net, grad, inputs, o1, h, delta)
            if rule.stop[0]:
                return
        steer(gradient[None], memory)
        theta[:] = vectorized.descend(theta, gradient, rule.eta)


def squared_errors(thetas: Floats, samples: Samples, relu_output: bool) -> Floats:
    ys = (outputs(theta, samples.x, relu_output) for theta in thetas)
    return np.array([vectorized.squared_errors(y, samples.t) for y in ys])


def outputs(theta: Floats, x: Floats, relu_output: bool) -> Floats:
    net, y = split(theta, x.shape[1]), np.empty(len(x))
    for block in blocks(len(x), CACHED_TERMS // len(theta)):
        y[block] = vectorized.forward(net, x[block], relu_output)[-1]
    return y
