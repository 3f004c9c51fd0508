"""The checks of loops.py and layers.py, on small networks whose functions are the textbook's."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.base.samples import Floats
from fastbp.engines import layers, loops, vectorized
from fastbp.engines.architecture import Architecture, Functions, Weights, named_parts
from fastbp.engines.job import Job, Slice
from fastbp.engines.protocol import Data
from fastbp.model.equation_check import textbook
from fastbp.model.equation_check.comparison import SLOPES, TWIN, Comparison, slopes
from fastbp.model.gradient_check import EQUATIONS

ETA, LAM, SAMPLES, EPOCHS, BATCH = 0.002, 0.05, 6, 3, 4
HOMEWORK = [Architecture((3, 4, 1), "relu", output) for output in ("linear", "relu")]
GENERAL = [
    Architecture((2, 4, 3, 2), "tanh", "linear"),
    Architecture((2, 4, 3, 2), "relu", "softmax"),
    Architecture((3, 2), "relu", "relu"),
]


class Case(NamedTuple):
    architecture: Architecture
    f: Functions
    theta: Floats
    data: Data


def compare_loops() -> Iterator[Comparison]:
    return itertools.chain.from_iterable(map(_compare_loops, _cases(homework=True)))


def compare_layers() -> Iterator[Comparison]:
    return itertools.chain.from_iterable(map(_compare_layers, _cases(homework=False)))


def compare_training(homework: bool) -> Iterator[Comparison]:
    return map(_compare_training, _cases(homework))


def _cases(homework: bool) -> Iterator[Case]:
    """Weights of two sizes, under which the relus are now on and now off."""
    bits = randomness.stream(randomness.Purpose.PROBLEM, 0)
    for architecture, size in itertools.product(HOMEWORK if homework else GENERAL, (0.7, 1.5)):
        f = textbook.functions(architecture.activation, architecture.output)
        theta = size * randomness.centred(bits, architecture.parameter_count)
        x = randomness.centred(bits, SAMPLES * architecture.inputs).reshape(SAMPLES, -1)
        t = randomness.uniform(bits, SAMPLES * architecture.outputs).reshape(SAMPLES, -1)
        t /= t.sum(axis=1, keepdims=True) if architecture.output == "softmax" else 1.0
        split = architecture.split(theta)
        split[-1].b[:] -= vectorized.forward(split, f, x)[0][-1].mean(axis=1)
        weight = None if homework else 0.5 + randomness.uniform(bits, SAMPLES)
        yield Case(architecture, f, theta, Data(x, t, weight))


def _compare_loops(case: Case) -> Iterator[Comparison]:
    architecture, f, theta, (x, t, _) = case
    (I, N, _), t, relu_output = architecture.sizes, t[:, 0], architecture.output == "relu"
    net, o1 = named_parts(theta, I), np.empty(N)

    def error(theta: Floats, d: int) -> float:
        o2 = loops.forward(named_parts(theta, I), x, d, np.empty(N))
        return loops.squared_error(loops.output(o2, relu_output), t[d])

    def loss(theta: Floats) -> float:
        return sum(error(theta, d) + loops.penalty(theta, LAM) for d in range(SAMPLES))

    twin_o1 = vectorized.forward(architecture.split(theta), f, x)[0][1]
    gradient = np.array([loops.penalty_gradient(weight, LAM, SAMPLES) for weight in theta])
    for d in range(SAMPLES):
        o2 = loops.forward(net, x, d, o1)
        h, y = np.array([loops.relu(u) for u in o1]), loops.output(o2, relu_output)
        yield Comparison("(1)", "o1[j]", TWIN, o1.copy(), twin_o1[:, d])
        yield Comparison("(1)", "h[j]", TWIN, h, f.activation(o1))
        twin_o2 = vectorized.add_product(net.b3, net.w2[None], h[:, None]).item()
        yield Comparison("(2)", "o2", TWIN, o2, twin_o2)
        yield Comparison("(2)", "y", TWIN, y, loops.relu(o2) if relu_output else o2)
        yield Comparison("(4)", "(y − t)²", TWIN, loops.squared_error(y, t[d]), (y - t[d]) ** 2)
        delta = loops.output_delta(o2, t[d], relu_output)
        loops.backward(net, named_parts(gradient, I), x, d, o1, delta)

    total = loops.squared_errors(net, x, t, o1, relu_output)
    expected = sum(error(theta, d) for d in range(SAMPLES))
    yield Comparison("(3), (5), (6)", "the sum of the errors", TWIN, total, expected)
    parts = named_parts(gradient, I), named_parts(slopes(loss, theta), I)
    for equation, name, *both in zip(EQUATIONS, Weights._fields, *parts, strict=True):
        yield Comparison(equation, f"∂E/∂{name}", SLOPES, *both)
    yield from _compare_penalty_and_step(loops, "(4)", theta, gradient)


def _compare_layers(case: Case) -> Iterator[Comparison]:
    architecture, f, theta, (x, t, weight) = case
    sizes, split = architecture.sizes, architecture.split(theta)
    L, K, units = len(split), architecture.outputs, architecture.new_units()
    assert weight is not None

    def error(o: Floats, d: int) -> float:
        return weight[d] * vectorized.errors(f, o[:, None], t[d, :, None]).sum()

    errors = np.zeros(SAMPLES)
    for d in range(SAMPLES):
        layers.forward(theta, sizes, f, x, d, units)
        layers.output_deltas(sizes, f, t[d], weight[d], units)
        layers.backward(theta, gradient := np.zeros_like(theta), sizes, f, units)
        o, h, delta = ([rows[l, :n, None].copy() for l, n in enumerate(sizes)] for rows in units)
        for l, (w, b) in enumerate(split, start=1):
            below = h[l - 1] if l > 1 else x[d, :, None]
            yield Comparison("(13)", "o", TWIN, o[l], vectorized.add_product(b[:, None], w, below))
        for l in range(1, L):
            yield Comparison("(14)", "h", TWIN, h[l], f.activation(o[l]))
            from_above = vectorized.add_product(0.0, split[l].w.T, delta[l + 1])
            yield Comparison("(18)", "δ", TWIN, delta[l], f.slope(o[l], h[l]) * from_above)
        f.output(o[L][:, 0], y := np.empty(K), K)
        yield Comparison("(15)", "y", TWIN, h[L][:, 0], y)
        errors[d], rises = error(o[L][:, 0], d), slopes(lambda u, d=d: error(u, d), o[L][:, 0])
        yield Comparison("(17)", "δ of an output", SLOPES, delta[L][:, 0], rises)
        vectorized.add_gradient(twin := architecture.split(np.zeros_like(theta)), h, delta[1:])
        for mine, right in zip(architecture.split(gradient), twin, strict=True):
            yield Comparison("(19)", "∂E/∂w", TWIN, mine.w, right.w)
            yield Comparison("(20)", "∂E/∂b", TWIN, mine.b, right.b)

    layers.add_errors(theta, sizes, f, x, t, weight, units, np.empty(K), totals := np.zeros(K))
    yield Comparison("(16)", "the sum of the errors", TWIN, totals.sum(), errors.sum())
    terms = [layers.penalty_gradient(value, LAM, SAMPLES) for value in theta]
    rises = SAMPLES * slopes(lambda theta: layers.penalty(theta, LAM), theta)
    yield Comparison("(19), (20)", "the term 2λθ", SLOPES, terms, rises)
    yield from _compare_penalty_and_step(layers, "(16)", theta, gradient)


def _compare_penalty_and_step(
    file: Any, equation: str, theta: Floats, gradient: Floats
) -> Iterator[Comparison]:
    penalty = vectorized.penalties(theta[None], np.array([LAM]))
    yield Comparison(equation, "the penalty", TWIN, file.penalty(theta, LAM), penalty)
    stepped = [file.descend(*pair, ETA) for pair in zip(theta, gradient, strict=True)]
    yield Comparison("(7)", "a new weight", TWIN, stepped, vectorized.descend(theta, gradient, ETA))


def _compare_training(case: Case) -> Comparison:
    """The loops over the epochs and the batches, with a short last batch and a falling η."""
    architecture, f, start, data = case
    orders = np.array([np.roll(np.arange(SAMPLES), epoch) for epoch in range(EPOCHS)], np.uint32)
    epochs = Slice(1, orders, 0.5 ** np.arange(EPOCHS), np.arange(EPOCHS), np.zeros(1, bool))
    theta, gradient, P = start.copy(), np.zeros_like(start), len(start)
    job = Job(epochs, np.full((EPOCHS, P), np.nan), np.empty((0, P)), np.zeros(2))
    if architecture.is_homework:
        o1, relu_output = np.empty(architecture.sizes[1]), architecture.output == "relu"
        loops.train(theta, gradient, data.x, data.t[:, 0], o1, ETA, LAM, BATCH, relu_output, job)
    else:
        units = architecture.new_units()
        layers.train(theta, gradient, architecture.sizes, f, *data, units, ETA, LAM, BATCH, job)
    expected = list(_twin_epochs(case, epochs))
    return Comparison("(7)", "a weight recorded after an epoch", TWIN, job.snapshots, expected)


def _twin_epochs(case: Case, epochs: Slice) -> Iterator[Floats]:
    architecture, f, theta, data = case
    for order, rate in zip(epochs.orders, epochs.rates, strict=True):
        for x, t, weight in map(data.take, (order[:BATCH], order[BATCH:])):
            split = architecture.split(theta)
            gradient = vectorized.penalty_gradient(theta, LAM, len(x))
            o, h = vectorized.forward(split, f, x)
            last_delta = f.delta(o[-1], h[-1], t.T) * (1.0 if weight is None else weight)
            deltas = vectorized.deltas(split, f, o, h, last_delta)
            vectorized.add_gradient(architecture.split(gradient), h, deltas)
            theta = vectorized.descend(theta, gradient, ETA * rate)
        yield theta
