"""The text for any network but the homework's: equations (13) to (20), layer by layer."""

import numpy as np

from fastbp.model.explanation.layout import number, operand, products, sum_of
from fastbp.model.explanation.steps import INDENT, Lines, Steps, equation_line

_SLOPES = {
    "relu": "1 if o ≥ 0, else 0",
    "leaky_relu": "1 if o ≥ 0, else 0.01",
    "tanh": "1 − h²",
    "sigmoid": "h·(1 − h)",
    "silu": "sigmoid(o) + h·(1 − sigmoid(o))",
}


class GeneralSteps(Steps):
    def symbol(self, kind: str, l: int, *units: int | str) -> str:
        place = ",".join(unit if isinstance(unit, str) else str(unit + 1) for unit in units)
        return f"x[{place}]" if l == 0 else f"{kind}_{l}[{place}]"

    def forward(self) -> Lines:
        f, activation = self.network.architecture.functions, self.network.activation
        for l in self.shown_layers:
            yield f"\nForward through {self.title(l)}"
            formula = f"o_{l}[j] = b_{l}[j] + Σ_i w_{l}[j,i]·{self.symbol('h', l - 1, 'i')}"
            yield equation_line("(13)", formula)
            yield from self.sums(l)
            if l < self.L:
                yield equation_line("(14)", f"h_{l}[j] = {activation}(o_{l}[j])")
                for j in self.shown[l]:
                    name, o, h = self.symbol("h", l, j), self.layer[l].o[j], self.h[l][j]
                    yield self.worked(name, f"{activation}({number(o)})", h, f.activation(o))
        yield from self.outputs()
        yield from self.raw_outputs()
        yield "\nThe loss"
        yield from self.error()

    def outputs(self) -> Lines:
        o, y, output = self.layer[self.L].o, self.h[-1], self.network.output
        y_k, o_k = "y" if len(y) == 1 else "y[j]", f"o_{self.L}[j]"
        if output == "linear":
            yield equation_line("(15)", f"{y_k} = {o_k}, since the output is linear")
        elif output == "softmax":
            yield equation_line("(15)", f"y[j] = exp({o_k} − m) / S, where m is the largest {o_k}")
            powers, m = np.exp(o - o.max()), operand(o.max())
            terms = sum_of(powers, self.shown[-1], lambda k: f"exp({number(o[k])} − {m})")
            yield self.worked("S", terms, powers.sum())
        else:
            yield equation_line("(15)", f"{y_k} = {output}({o_k})")
        for k in self.shown[-1]:
            name = self.output_symbol("y", k)
            if output == "linear":
                line = f"{INDENT}{name} = {number(y[k])}"
            elif output == "softmax":
                formula = f"exp({number(o[k])} − {m}) / {number(powers.sum())}"
                line = self.worked(name, formula, y[k], powers[k] / powers.sum())
            else:
                line = self.worked(name, f"{output}({number(o[k])})", y[k])
            kind = "class " if self.network.classes else ""
            yield line + (f"    ({kind}{self.output_names[k]})" if len(y) > 1 else "")

    def error(self) -> Lines:
        o, y, t, output = self.layer[self.L].o, self.h[-1], self.t, self.network.output
        shown, summed = self.shown[-1], "Σ_j " * (len(y) > 1)
        if output == "softmax":
            name, shown = "−Σ_j t·ln y", np.flatnonzero(t).tolist()  # the other terms are 0
            formula = " + ".join(f"−{number(t[k])}·ln {number(y[k])}" for k in shown)
            expected = t @ (np.logaddexp.reduce(o) - o)
        elif output == "sigmoid":
            name = f"−{summed}(t·ln y + (1 − t)·ln(1 − y))"
            terms = t * np.logaddexp(0, -o) + (1 - t) * np.logaddexp(0, o)
            rest = np.exp(-np.logaddexp(0, o))  # 1 − y, with all its digits
            term = "−({}·ln {} + {}·ln {})".format
            formula = sum_of(
                terms, shown, lambda k: term(*map(number, (t[k], y[k], 1 - t[k], rest[k])))
            )
            expected = terms.sum()
        else:
            name, terms = f"{summed}(y − t)²", np.square(y - t)
            formula = sum_of(terms, shown, lambda k: f"({number(y[k])} − {operand(t[k])})²")
            expected = terms.sum()
        yield self.worked(name, formula, self.values.error, expected)
        yield from self.loss("(16)", name)

    def backward(self) -> Lines:
        for l in reversed(self.shown_layers):
            yield f"\nBackward through {self.title(l)}"
            yield from self.output_deltas() if l == self.L else self.hidden_deltas(l)
            below = self.symbol("h", l - 1, "i")
            yield equation_line("(19)", f"∂E_d/∂w_{l}[j,i] = 2λ·w_{l}[j,i] + δ_{l}[j]·{below}")
            yield from self.weight_gradients(l)
            yield equation_line("(20)", f"∂E_d/∂b_{l}[j] = 2λ·b_{l}[j] + δ_{l}[j]")
            yield from self.bias_gradients(l)

    def output_deltas(self) -> Lines:
        L, last, squared = self.L, self.layer[self.L], self.network.architecture.loss.squared
        gated = self.network.output == "relu"
        rule = ("2(y − t)" if squared else "y − t") + f" if o_{L}[j] ≥ 0, else 0" * gated
        yield equation_line("(17)", f"δ_{L}[j] = {rule}")
        for k in self.shown[L]:
            name, difference = self.symbol("δ", L, k), last.h[k] - self.t[k]
            formula = f"{number(last.h[k])} − {operand(self.t[k])}"
            if gated and last.o[k] < 0:
                yield self.gated(name, self.symbol("o", L, k), last.o[k], last.delta[k])
            elif squared:
                yield self.worked(name, f"2·({formula})", last.delta[k], 2 * difference)
            else:
                yield self.worked(name, formula, last.delta[k], difference)

    def hidden_deltas(self, l: int) -> Lines:
        layer, above, slope = self.layer[l], self.layer[l + 1], _SLOPES.get(self.network.activation)
        rule = f"δ_{l}[j] = f′(o_{l}[j])·Σ_k w_{l + 1}[k,j]·δ_{l + 1}[k]"
        yield equation_line("(18)", rule + (f", where f′ is {slope}" if slope else ""))
        for j in self.shown[l]:
            w = above.weights.w[:, j]
            factor = float(self.network.architecture.functions.slope(layer.o[j], layer.h[j]))
            formula = f"{operand(factor)}·({products(w, above.delta, self.shown[l + 1])})"
            expected = factor * (w @ above.delta)
            yield self.worked(self.symbol("δ", l, j), formula, layer.delta[j], expected)

    def title(self, l: int) -> str:
        return f"layer {l}" + ", the output" * (l == self.L)
