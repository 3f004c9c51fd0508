"""An explanation as text: each equation in symbols, and under it with the numbers put in.

Layers count from 1, and layer 0 is the inputs. Units count from 0 here, and from 1 in the text.
"""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.explanation.layout import digits_beside, number, operand, products
from fastbp.tables.columns import input_names, tidied

if TYPE_CHECKING:
    from fastbp.model.explanation.result import Explanation

Lines = Iterator[str]
WIDTH, INDENT = 100, 9 * " "
WHOLE_LAYER, UNITS_SHOWN = 4, 3  # of a layer with more units than the first, show the second
WHOLE_NETWORK, LAYERS_AT_EACH_END = 5, 2
FITTED = 1e-9  # an error below this leaves nothing to learn from


class Steps(ABC):
    """The steps that are alike for every network. A subclass has the symbols and all the rest."""

    def __init__(self, values: "Explanation", everything: bool) -> None:
        self.values, self.network, self.everything = values, values.network, everything
        self.layer = dict(enumerate(values.layers, start=1))
        self.L, self.t = len(values.layers), np.atleast_1d(values.t)
        self.h = [values.x, *(layer.h for layer in values.layers)]
        self.input_names = list(map(tidied, input_names(self.network.columns)))
        self.output_names = list(map(tidied, self.network.output_names))
        sizes = [values.x, *(layer.delta for layer in values.layers)]
        self.shown = [self.largest(each) for each in sizes]
        self.shown_layers = [
            l
            for l in self.layer
            if everything or self.L <= WHOLE_NETWORK or min(l - 1, self.L - l) < LAYERS_AT_EACH_END
        ]

    @abstractmethod
    def symbol(self, kind: str, l: int, *units: int) -> str:
        """The name of a "w", "b", "o", "h" or "δ" in layer l."""

    @abstractmethod
    def forward(self) -> Lines: ...

    @abstractmethod
    def backward(self) -> Lines: ...

    def lines(self) -> Lines:
        for section in (self.opening, self.standardizing, self.forward, self.backward, self.step):
            yield from section()
        if self.values.error < FITTED and self.network.starting_theta is not None:
            yield ""
            yield from paragraph(
                "The network already fits this sample, so every δ is 0 or nearly so. To see it "
                "learn, explain its starting weights with --start (in Python, start=True)."
            )

    def largest(self, sizes: Floats) -> list[int]:
        if self.everything or len(sizes) <= WHOLE_LAYER:
            return list(range(len(sizes)))
        return sorted(np.argsort(-np.abs(sizes), kind="stable")[:UNITS_SHOWN].tolist())

    def worked(self, name: str, formula: str, value: float, expected: float | None = None) -> str:
        """`expected` is what the formula comes to. An edit may have given another `value`."""
        line = f"{INDENT}{name} = {formula}"
        if expected is None or not self.values.edited or _close(value, expected):
            return f"{line} = {number(value)}"
        return f"{line} = {number(expected)}, but the edit gives {number(value)}"

    def gated(self, name: str, gate: str, o: float, value: float) -> str:
        """A δ that a relu shuts off."""
        edit = f", but the edit gives {number(value)}" if value else ""
        return f"{INDENT}{name} = 0, since {gate} = {number(o)} < 0{edit}"

    def output_symbol(self, letter: str, k: int) -> str:
        return letter if len(self.t) == 1 else f"{letter}[{k + 1}]"

    def opening(self) -> Lines:
        values, network, raw_t = self.values, self.network, np.atleast_1d(self.values.raw_t)
        yield network.title + ", at its starting weights" * values.start + "."
        inputs = [f"{self.input_names[i]} = {number(values.raw_x[i], 15)}" for i in self.shown[0]]
        inputs += ["…"] * (len(inputs) < network.inputs)
        targets = [f"{self.output_symbol('t', k)} = {number(raw_t[k], 15)}" for k in self.shown[-1]]
        if network.classes and raw_t.max() == 1:
            targets = [f"the class is {self.output_names[raw_t.argmax()]}"]
        yield f"{', '.join(inputs)}; {', '.join(targets)}; η = {values.eta:g}, λ = {values.lam:g}"

        if tuple(map(len, self.shown)) != network.architecture.sizes:
            yield from paragraph(
                f"Of a larger layer, the {UNITS_SHOWN} units with the largest δ are worked out, "
                "and of many inputs the largest. A sum gives the total of its other terms in "
                "square brackets. --all shows everything."
            )
        if left_out := [l for l in self.layer if l not in self.shown_layers]:
            yield f"Layers {left_out[0]} to {left_out[-1]} are left out. --all shows them."
        if values.edited:
            from fastbp.model.equation_check import describe_edits

            yield from paragraph(
                f"{describe_edits(network.architecture)}. The formulas below are the shipped ones, "
                "and the values that each step passes on are those of the edit."
            )

    def standardizing(self) -> Lines:
        if not (scaling := self.network.scaling):
            return
        values, raw_t = self.values, np.atleast_1d(self.values.raw_t)
        yield "\nStandardizing"
        yield from paragraph(
            "Training saw (value − shift) / scale, so that one η suits data of any size. An "
            "input's shift and scale are its mean and its deviation on the training set. "
            "All that follows is in these standardized units.",
            "  ",
        )
        for i in self.shown[0]:
            formula = _standardized(values.raw_x[i], scaling.x_shift[i], scaling.x_scale[i])
            yield f"{self.worked(f'x[{i + 1}]', formula, values.x[i])}    ({self.input_names[i]})"
        for k in self.shown[-1] if self.network.architecture.loss.squared else ():
            formula = _standardized(raw_t[k], scaling.t_shift[k], scaling.t_scale[k])
            yield self.worked(self.output_symbol("t", k), formula, self.t[k])
        if not values.start:
            yield "  The model lists weights for raw values, so they are converted too, like these:"
            for l in sorted({1, self.L if self.network.architecture.loss.squared else 1}):
                yield from self.converted(l, self.shown[l][0], self.shown[l - 1][0])

    def converted(self, l: int, j: int, i: int) -> Lines:
        """One weight and one bias, from the units of the model's file to those of training."""
        scaling = self.network.scaling
        listed, own = self.network.layers[l - 1], self.layer[l].weights
        assert scaling
        w, b = operand(listed.w[j, i]), operand(listed.b[j])
        if l == 1:
            w += f"·{number(scaling.x_scale[i])}"
            b += f" + {products(listed.w[j], scaling.x_shift, self.shown[0])}"
        if l == self.L and self.network.architecture.loss.squared:
            w += f" / {number(scaling.t_scale[j])}"
            b = f"({b} − {operand(scaling.t_shift[j])}) / {number(scaling.t_scale[j])}"
        yield self.worked(self.symbol("w", l, j, i), w, own.w[j, i])
        yield self.worked(self.symbol("b", l, j), b, own.b[j])

    def sums(self, l: int) -> Lines:
        (w, b), below = self.layer[l].weights, self.h[l - 1]
        for j in self.shown[l]:
            formula = f"{operand(b[j])} + {products(w[j], below, self.shown[l - 1])}"
            yield self.worked(
                self.symbol("o", l, j), formula, self.layer[l].o[j], b[j] + w[j] @ below
            )

    def raw_outputs(self) -> Lines:
        if not (scaling := self.network.scaling) or not self.network.architecture.loss.squared:
            return
        yield equation_line("", "In the target's own units, the output is shift + scale·y")
        for k in self.shown[-1]:
            shift, scale, y = scaling.t_shift[k], scaling.t_scale[k], self.h[-1][k]
            digits, output = digits_beside(shift, scale), np.atleast_1d(self.values.output)[k]
            formula = f"{operand(shift, digits)} + {number(scale)}·{operand(y)}"
            name = self.output_symbol("output", k)
            yield f"{INDENT}{name} = {formula} = {number(output, digits)}"

    def loss(self, equation: str, error: str) -> Lines:
        """The penalty, and the total."""
        values = self.values
        squares = sum(np.square(part).sum() for layer in values.layers for part in layer.weights)
        formula = f"{number(values.lam)}·{number(squares)}"
        yield self.worked("λ|θ|²", formula, values.penalty, values.lam * squares)
        terms = f"{number(values.error)} + {number(values.penalty)}"
        total = number(values.error + values.penalty)
        yield equation_line(equation, f"loss E_d = {error} + λ|θ|² = {terms} = {total}")

    def weight_gradients(self, l: int) -> Lines:
        layer, below = self.layer[l], self.h[l - 1]
        for j in self.shown[l]:
            for i in self.shown[l - 1]:
                name, term = self.symbol("w", l, j, i), (layer.delta[j], below[i])
                yield self.gradient(name, layer.weights.w[j, i], term, layer.gradient.w[j, i])

    def bias_gradients(self, l: int) -> Lines:
        layer = self.layer[l]
        for j in self.shown[l]:
            name, term = self.symbol("b", l, j), (layer.delta[j],)
            yield self.gradient(name, layer.weights.b[j], term, layer.gradient.b[j])

    def gradient(self, name: str, weight: float, factors: tuple[float, ...], value: float) -> str:
        lam = self.values.lam
        formula = f"2·{number(lam)}·{operand(weight)} + {'·'.join(map(operand, factors))}"
        return self.worked(f"∂E_d/∂{name}", formula, value, 2 * lam * weight + math.prod(factors))

    def step(self) -> Lines:
        yield "\nOne step, on this sample alone"
        optimizer = self.network.settings.get("optimizer", "gd")
        if optimizer != "gd":
            yield f"  This is plain descent. The model itself was trained by {optimizer}."
        yield equation_line("(7)", "θ ← θ − η·∂E_d/∂θ")
        for l in self.shown_layers:
            parts = self.layer[l].weights, self.layer[l].gradient, self.layer[l].stepped
            for j in self.shown[l]:
                for i in self.shown[l - 1]:
                    yield self.new_weight(self.symbol("w", l, j, i), *(w[j, i] for w, _ in parts))
                yield self.new_weight(self.symbol("b", l, j), *(b[j] for _, b in parts))

    def new_weight(self, name: str, weight: float, gradient: float, value: float) -> str:
        formula = f"{operand(weight)} − {number(self.values.eta)}·{operand(gradient)}"
        return self.worked(f"new {name}", formula, value, weight - self.values.eta * gradient)


def equation_line(equation: str, text: str) -> str:
    return f"  {equation:<4} {text}"


def paragraph(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _standardized(value: float, shift: float, scale: float) -> str:
    shift_text = operand(shift, digits_beside(shift, scale))
    return f"({number(value, 15)} − {shift_text}) / {number(scale)}"


def _close(value: float, expected: float) -> bool:
    return math.isclose(value, expected, rel_tol=1e-9, abs_tol=1e-12)
