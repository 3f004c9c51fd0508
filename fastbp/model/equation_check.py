"""Holding loops.py and layers.py against the NumPy twin and against finite differences.

Each equation is judged on the values that the file itself gave it, so that one edit names one
equation and not all that follow from it. The files run as plain Python, which needs no compiling.
"""

import functools
import io
import itertools
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines import edits, layers, loops, numpy_engine, vectorized
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.architecture import Architecture, Weights, named_parts
from fastbp.engines.job import Job, Slice
from fastbp.engines.losses import LOSSES
from fastbp.engines.protocol import Data, Group

TWIN, SLOPES = "the NumPy twin", "finite differences of the file's own loss"
TOLERANCES = {TWIN: 1e-9, SLOPES: 1e-5}
ETA, LAM, SAMPLES, EPOCHS, STEP = 0.002, 0.05, 6, 3, 1e-6
HOMEWORK_GRADIENTS = Weights(w1="(10), (11)", b2="(12)", w2="(8)", b3="(9)")


class Comparison(NamedTuple):
    equation: str
    quantity: str
    judge: str
    got: Any
    expected: Any

    @property
    def gaps(self) -> Floats:
        """Relative to the expected values. A NaN counts as infinitely far off."""
        gaps = np.abs(np.subtract(self.got, self.expected)) / (1 + np.abs(self.expected).max())
        return np.nan_to_num(np.ravel(gaps), nan=np.inf)

    @property
    def agrees(self) -> bool:
        return bool(self.gaps.max() <= TOLERANCES[self.judge])

    def __str__(self) -> str:
        got, expected = (np.ravel(values)[self.gaps.argmax()] + 0.0 for values in self[3:])
        return (
            f"{self.equation}  {self.quantity} is {got:.6g}; by {self.judge} it is {expected:.6g}"
        )


class Case(NamedTuple):
    architecture: Architecture
    theta: Floats
    data: Data


@functools.cache
def differences(homework: bool) -> list[Comparison]:
    """For each equation that loops.py, or else layers.py, does not follow, the first case of it."""
    found: dict[str, Comparison] = {}
    cases = list(_cases(homework))
    compare = _compare_loops if homework else _compare_layers
    # An edit may print, and what it would print here is of no interest.
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"), edits.blamed(cases[0][0]):
        for comparison in itertools.chain.from_iterable(map(compare, cases)):
            if not comparison.agrees:
                found.setdefault(comparison.equation, comparison)
        if not found:  # or else training differs from the twin's for a reason already named
            found = {c.equation: c for c in map(_compare_training, cases) if not c.agrees}
    return sorted(found.values(), key=lambda c: int(c.equation[1:].partition(")")[0]))


def describe_edits(architecture: Architecture) -> str | None:
    """One sentence on the edited files that state this network, if there are any."""
    if not (files := list(edits.edited(architecture))):
        return None
    changed = ", ".join(found.equation for found in differences(architecture.is_homework))
    subject = " and ".join(files) + (" are" if len(files) > 1 else " is")
    return f"{subject} edited" + (f" and no longer follows {changed}" if changed else "")


def _cases(homework: bool) -> Iterator[Case]:
    """Small networks with weights of two sizes, whose relus are now on and now off."""
    if homework:
        shapes = [Architecture((3, 4, 1), "relu", output) for output in ("linear", "relu")]
    else:
        pairs = zip(ACTIVATIONS, itertools.cycle(LOSSES), strict=False)
        shapes = [Architecture((2, 4, 3, 2), *pair) for pair in pairs]
    bits = randomness.stream(randomness.Purpose.PROBLEM, 0)
    for architecture, size in itertools.product(shapes, (0.7, 2.0)):
        theta = size * randomness.centred(bits, architecture.parameter_count)
        x = randomness.centred(bits, SAMPLES * architecture.inputs).reshape(SAMPLES, -1)
        t = randomness.uniform(bits, SAMPLES * architecture.outputs).reshape(SAMPLES, -1)
        t /= t.sum(axis=1, keepdims=True) if architecture.output == "softmax" else 1.0
        split = architecture.split(theta)
        split[-1].b[:] -= vectorized.forward(split, architecture.functions, x)[0][-1].mean(axis=1)
        weight = None if homework else 0.5 + randomness.uniform(bits, SAMPLES)
        yield Case(architecture, theta, Data(x, t, weight))


def _compare_loops(case: Case) -> Iterator[Comparison]:
    architecture, theta, (x, t, _) = case
    (I, N, _), t, relu_output = architecture.sizes, t[:, 0], architecture.output == "relu"
    net, o1, f = named_parts(theta, I), np.empty(N), architecture.functions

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
    parts = named_parts(gradient, I), named_parts(_slopes(loss, theta), I)
    for equation, name, *both in zip(HOMEWORK_GRADIENTS, Weights._fields, *parts, strict=True):
        yield Comparison(equation, f"∂E/∂{name}", SLOPES, *both)
    yield from _compare_penalty_and_step(loops, "(4)", theta, gradient)


def _compare_layers(case: Case) -> Iterator[Comparison]:
    architecture, theta, (x, t, weight) = case
    sizes, f, split = architecture.sizes, architecture.functions, architecture.split(theta)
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
            u = o[l][:, 0]
            value, above, below = (np.array([*map(f.activation, u + s)]) for s in (0, STEP, -STEP))
            yield Comparison("(14)", "h", TWIN, h[l][:, 0], value)
            from_above = vectorized.add_product(0.0, split[l].w.T, delta[l + 1])[:, 0]
            expected = from_above * (above - below) / (2 * STEP)
            quantity = f"δ of a {architecture.activation} unit"
            yield Comparison("(18)", quantity, SLOPES, delta[l][:, 0], expected)
        f.output(o[L][:, 0], y := np.empty(K), K)
        yield Comparison("(15)", "y", TWIN, h[L][:, 0], y)
        errors[d], slopes = error(o[L][:, 0], d), _slopes(lambda u, d=d: error(u, d), o[L][:, 0])
        yield Comparison(
            "(17)", f"δ of a {architecture.output} output", SLOPES, delta[L][:, 0], slopes
        )
        vectorized.add_gradient(twin := architecture.split(np.zeros_like(theta)), h, delta[1:])
        for mine, right in zip(architecture.split(gradient), twin, strict=True):
            yield Comparison("(19)", "∂E/∂w", TWIN, mine.w, right.w)
            yield Comparison("(20)", "∂E/∂b", TWIN, mine.b, right.b)

    layers.add_errors(theta, sizes, f, x, t, weight, units, np.empty(K), totals := np.zeros(K))
    yield Comparison("(16)", "the sum of the errors", TWIN, totals.sum(), errors.sum())
    terms = [layers.penalty_gradient(value, LAM, SAMPLES) for value in theta]
    slopes = SAMPLES * _slopes(lambda theta: layers.penalty(theta, LAM), theta)
    yield Comparison("(19), (20)", "the term 2λθ", SLOPES, terms, slopes)
    yield from _compare_penalty_and_step(layers, "(16)", theta, gradient)


def _compare_penalty_and_step(
    file: Any, equation: str, theta: Floats, gradient: Floats
) -> Iterator[Comparison]:
    penalty = vectorized.penalties(theta[None], np.array([LAM]))
    yield Comparison(equation, "the penalty", TWIN, file.penalty(theta, LAM), penalty)
    stepped = [file.descend(*pair, ETA) for pair in zip(theta, gradient, strict=True)]
    yield Comparison("(7)", "a new weight", TWIN, stepped, vectorized.descend(theta, gradient, ETA))


def _compare_training(case: Case, B: int = 4) -> Comparison:
    """The loops over the epochs and the batches, with a short last batch."""
    architecture, start, data = case
    orders = np.array([np.roll(np.arange(SAMPLES), epoch) for epoch in range(EPOCHS)], np.uint32)
    epochs = Slice(1, orders, np.ones(EPOCHS), np.full(EPOCHS, -1), np.zeros(1, bool))
    theta, gradient, no_moments = start.copy(), np.empty_like(start), np.empty((0, len(start)))
    job = Job(epochs, np.empty_like(no_moments), no_moments, np.zeros(2))
    if architecture.is_homework:
        o1, relu_output = np.empty(architecture.sizes[1]), architecture.output == "relu"
        loops.train(theta, gradient, data.x, data.t[:, 0], o1, ETA, LAM, B, relu_output, job)
    else:
        sizes, f, units = architecture.sizes, architecture.functions, architecture.new_units()
        layers.train(theta, gradient, sizes, f, *data, units, ETA, LAM, B, job)
    rule = np.array([ETA]), np.array([LAM])
    twin = Group(architecture, B, *rule, start[None].copy(), no_moments[None], np.zeros(2))
    if edits.EDITED and {"activations.py", "losses.py"} & edits.edited(architecture).keys():
        twin.theta[0] = theta  # the twin shares those files, and an edit need not suit arrays
    else:
        numpy_engine.train(twin, data, epochs, Blockwise(1))
    return Comparison("(7)", f"a weight after {EPOCHS} epochs", TWIN, theta, twin.theta[0])


def _slopes(function: Callable[..., float], at: Floats) -> Floats:
    """By central differences."""
    steps = STEP * np.eye(len(at))
    return np.array([function(at + step) - function(at - step) for step in steps]) / (2 * STEP)
