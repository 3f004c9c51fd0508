"""Checking a learner's own backpropagation against the engine's."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbp.base import checks, randomness
from fastbp.base.samples import Floats
from fastbp.engines import vectorized
from fastbp.engines.architecture import Architecture, Weights, named_parts

EQUATIONS = Weights(w1="(10), (11)", b2="(12)", w2="(8)", b3="(9)")
SIGNATURE = "function(w1, b2, w2, b3, x, t, lam) must return (dw1, db2, dw2, db3)"
VALUES = np.array([-2, -1, -0.5, 0.5, 1, 2, 3])  # small and exact, so a case can be done by hand
DRAWS = 24  # for each N and λ


class Case(NamedTuple):
    theta: Floats
    x: Floats
    t: float
    lam: float
    relu_output: bool

    def arguments(self) -> dict[str, Any]:
        """Fresh copies, since a learner's function may change them."""
        w1, b2, w2, b3 = named_parts(self.theta.copy(), len(self.x))
        sample = {"x": self.x.copy(), "t": self.t, "lam": self.lam}
        return {"w1": w1, "b2": b2, "w2": w2, "b3": b3.item(), **sample}

    @property
    def architecture(self) -> Architecture:
        I = len(self.x)
        N = len(named_parts(self.theta, I).b2)
        return Architecture((I, N, 1), "relu", "relu" if self.relu_output else "linear")

    def forward(self) -> tuple[list[Floats], list[Floats]]:
        """o and h of each layer."""
        layers, functions = self.architecture.split(self.theta), self.architecture.functions
        return vectorized.forward(layers, functions, self.x[None])

    def on_kink(self) -> bool:
        _, o1, o2 = self.forward()[0]
        return not o1.all() or (self.relu_output and not o2.all())


class Finding(NamedTuple):
    equation: str
    parameter: str
    case: dict[str, Any]  # the arguments of the call
    expected: Floats
    got: Floats

    def __str__(self) -> str:
        call = ", ".join(
            f"{name}={np.asarray(value).tolist()}" for name, value in self.case.items()
        )
        return (
            f"Equation {self.equation}, ∂E/∂{self.parameter}, is wrong.\n  for      {call}\n"
            f"  expected {(self.expected + 0.0).tolist()}\n  got      {(self.got + 0.0).tolist()}"
        )


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """True if the gradients are right. Print it to read the findings."""

    findings: list[Finding]  # one for each wrong equation
    cause: str | None  # a common mistake that gives exactly these wrong values
    remarks: list[str]

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = [str(finding) for finding in self.findings] or ["Equations (8) to (12) are right."]
        lines += [f"Likely cause: {self.cause}."] if self.cause else []
        return "\n".join(lines + [f"Remark: {remark}" for remark in self.remarks])


def check_gradient(
    function: Callable[..., Any], output: str = "relu", inputs: int = 2
) -> GradientCheck:
    """Try `function(w1, b2, w2, b3, x, t, lam)`, which returns ∂E_d/∂(w1, b2, w2, b3).

    w1 is N×I, x is one sample of I `inputs`, and b3, t and lam are floats.
    """
    if not callable(function):
        raise ValueError(f"check_gradient takes a function: {SIGNATURE}")
    relu_output = checks.one_of("output", output, ("linear", "relu")) == "relu"
    cases = _cases(checks.whole_number("inputs", inputs), relu_output)
    answers = [(case, _call(function, case)) for case in cases]
    smooth = [(case, got) for case, got in answers if not case.on_kink()]
    findings = _findings(smooth)
    if findings:
        causes = (
            text
            for text, mistake in MISTAKES.items()
            if all(all(map(_close, got, mistake(case, got))) for case, got in smooth)
        )
        return GradientCheck(findings, next(causes, None), [])
    remarks = [
        f"equation {finding.equation} differs only on the kink, where o1 or o2 is exactly 0. "
        "The homework takes relu's slope there as 1; other choices train as well."
        for finding in _findings(answers)
    ]
    return GradientCheck([], None, remarks)


def _cases(I: int, relu_output: bool) -> Iterator[Case]:
    """Simple ones first. Between them, every gate is open and shut with targets of either sign."""
    bits = randomness.stream(randomness.Purpose.PROBLEM, 0)
    for N, lam, _ in itertools.product((2, 3), (0.0, 0.25), range(DRAWS)):
        drawn = VALUES[randomness.integers(bits, N * (I + 2) + I + 2, len(VALUES))]
        case = Case(drawn[I + 1 :], drawn[:I], drawn[I].item(), lam, relu_output)
        yield case
        _, o1, o2 = case.forward()[0]
        for bias, input_to_relu in (("b2", o1[0, 0]), ("b3", o2[0, 0])):  # moved onto the kink
            theta = case.theta.copy()
            getattr(named_parts(theta, I), bias)[0] -= input_to_relu
            yield case._replace(theta=theta)


def _call(function: Callable[..., Any], case: Case) -> Weights:
    arguments = case.arguments()
    answer = function(*arguments.values())
    try:
        parts = [answer[name] for name in Weights._fields] if isinstance(answer, dict) else answer
        got = Weights(*(np.array(part, float) for part in parts))
    except (TypeError, ValueError, KeyError):
        raise ValueError(f"{SIGNATURE}, but it returned {answer!r}") from None
    wanted = [np.shape(arguments[name]) for name in Weights._fields]
    if [part.squeeze().shape for part in got] != [np.empty(s).squeeze().shape for s in wanted]:
        raise ValueError(f"{SIGNATURE} with shapes {wanted}, not {[part.shape for part in got]}")
    return Weights(*map(np.reshape, got, wanted))


def _findings(answers: list[tuple[Case, Weights]]) -> list[Finding]:
    """For each wrong equation, the first case that shows it."""
    first: dict[str, Finding] = {}
    for case, got in answers:
        for name, equation, mine, right in zip(
            Weights._fields, EQUATIONS, got, _gradient(case), strict=True
        ):
            if name not in first and not _close(mine, right):
                first[name] = Finding(
                    equation, name, case.arguments(), right.reshape(mine.shape), mine
                )
    return [first[name] for name in ("w2", "b3", "w1", "b2") if name in first]


def _close(a: Floats, b: Floats) -> bool:
    return np.allclose(a, b, rtol=1e-5, atol=1e-5)  # loose enough for float32


def _gradient(
    case: Case, *, factor: float = 1, output_gate: float | None = None, hidden_gate: bool = True,
    bias_penalty: bool = True, w2: Floats | None = None,
) -> Weights:  # fmt: skip
    """The engine's gradient. The options feed it wrong values, to imitate mistakes."""
    (o, h), architecture = case.forward(), case.architecture
    gate = o[2] if output_gate is None else np.array([[output_gate]])
    delta = factor * architecture.functions.delta(gate, h[2], case.t)
    gradient = vectorized.penalty_gradient(case.theta, case.lam, 1)
    grad = named_parts(gradient, len(case.x))
    if not bias_penalty:
        grad.b2[:] = grad.b3[:] = 0
    hidden, last = architecture.split(case.theta)
    layers = [hidden, last if w2 is None else last._replace(w=w2[None])]
    deltas = vectorized.deltas(layers, architecture.functions, o if hidden_gate else h, h, delta)
    vectorized.add_gradient(architecture.split(gradient), h, deltas)
    return grad


def _with_stepped_w2(case: Case, got: Weights) -> Weights:
    """The gradient if w2 took its step first, with the η that best explains `got`."""
    right, w2 = _gradient(case), named_parts(case.theta, len(case.x)).w2
    shift = _gradient(case, w2=w2 - right.w2).b2 - right.b2
    eta = shift @ (got.b2 - right.b2) / (shift @ shift or 1.0)
    return _gradient(case, w2=w2 - eta * right.w2)


MISTAKES: dict[str, Callable[[Case, Weights], Weights]] = {
    "the hidden gate is missing, or tests h, which is never negative; it must test o1[j] ≥ 0":
        lambda case, _: _gradient(case, hidden_gate=False),
    "the output gate is missing, or tests y, which is never negative; it must test o2 ≥ 0":
        lambda case, _: _gradient(case, output_gate=1.0),
    "the output gate tests the target; it must test o2 ≥ 0":
        lambda case, _: _gradient(case, output_gate=case.t),
    "δ = 2(y − t) lacks its factor of 2":
        lambda case, _: _gradient(case, factor=0.5),
    "the penalty's term 2λθ lacks its factor of 2":
        lambda case, _: _gradient(case._replace(lam=case.lam / 2)),
    "both δ and 2λθ lack their factor of 2":
        lambda case, _: _gradient(case._replace(lam=case.lam / 2), factor=0.5),
    "δ has the wrong sign; it is 2(y − t)":
        lambda case, _: _gradient(case, factor=-1),
    "the biases are left out of the penalty; (4) includes b2 and b3":
        lambda case, _: _gradient(case, bias_penalty=False),
    "the penalty's term 2λθ is missing":
        lambda case, _: _gradient(case._replace(lam=0.0)),
    "w2 is updated before it is used; all gradients use the weights from before the step":
        _with_stepped_w2,
}  # fmt: skip
