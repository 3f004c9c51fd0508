"""The text for the homework's network: equations (1) to (12), with tables of all its units."""

from fastbp.base.phrases import aligned
from fastbp.base.samples import Floats
from fastbp.model.explanation.layout import number, operand
from fastbp.model.explanation.steps import Lines, Steps, equation_line

TABLE_ROWS = 24  # a network with more units lists only those that are worked out
_SYMBOLS = {
    ("w", 1): "w1[{},{}]", ("b", 1): "b2[{}]", ("o", 1): "o1[{}]", ("h", 1): "h[{}]",
    ("w", 2): "w2[{1}]", ("b", 2): "b3", ("o", 2): "o2", ("δ", 1): "δ_{}", ("δ", 2): "δ",
}  # fmt: skip


class HomeworkSteps(Steps):
    def symbol(self, kind: str, l: int, *units: int) -> str:
        return _SYMBOLS[kind, l].format(*(unit + 1 for unit in units))

    def forward(self) -> Lines:
        hidden, (o2,), y, t = self.layer[1], self.layer[2].o, self.values.y, self.values.t
        yield from self.weight_table("The weights", "weights")
        yield "\nForward"
        yield equation_line("(1)", "o1[j] = b2[j] + Σ_i w1[j,i]·x[i]")
        yield from self.sums(1)
        yield equation_line("(1)", "h[j] = relu(o1[j])")
        for j in self.shown[1]:
            o1 = hidden.o[j]
            yield self.worked(
                self.symbol("h", 1, j), f"relu({number(o1)})", hidden.h[j], max(o1, 0)
            )
        yield equation_line("(2)", "o2 = b3 + Σ_j w2[j]·h[j]")
        yield from self.sums(2)
        if self.network.output == "relu":
            yield equation_line("(2)", "y = relu(o2)")
            yield self.worked("y", f"relu({number(o2)})", y, max(o2, 0))
        else:
            yield equation_line("(2)", f"y = o2 = {number(y)}, since the output is linear")
        yield from self.raw_outputs()
        yield "\nThe loss"
        formula = f"({number(y)} − {operand(t)})²"
        yield self.worked("(y − t)²", formula, self.values.error, (y - t) ** 2)
        yield from self.loss("(4)", "(y − t)²")

    def backward(self) -> Lines:
        hidden, last, y, t = self.layer[1], self.layer[2], self.values.y, self.values.t
        (delta,), (w2,), relu_output = last.delta, last.weights.w, self.network.output == "relu"
        yield "\nBackward"
        yield equation_line("", "δ = 2(y − t)" + " if o2 ≥ 0, else 0" * relu_output)
        if relu_output and last.o[0] < 0:
            yield self.gated("δ", "o2", last.o[0], delta)
        else:
            yield self.worked("δ", f"2·({number(y)} − {operand(t)})", delta, 2 * (y - t))
        yield equation_line("", "δ_j = δ·w2[j] if o1[j] ≥ 0, else 0")
        for j in self.shown[1]:
            name, formula = self.symbol("δ", 1, j), f"{operand(delta)}·{operand(w2[j])}"
            if hidden.o[j] < 0:
                yield self.gated(name, self.symbol("o", 1, j), hidden.o[j], hidden.delta[j])
            else:
                yield self.worked(name, formula, hidden.delta[j], delta * w2[j])
        if len(self.shown[1]) < len(hidden.o) <= TABLE_ROWS:
            yield from self.unit_table(
                ("o1[j]", hidden.o), ("h[j]", hidden.h), ("δ_j", hidden.delta)
            )

        yield equation_line("(8)", "∂E_d/∂w2[j] = 2λ·w2[j] + δ·h[j]")
        yield from self.weight_gradients(2)
        yield equation_line("(9)", "∂E_d/∂b3 = 2λ·b3 + δ")
        yield from self.bias_gradients(2)
        yield equation_line("(10, 11)", "∂E_d/∂w1[j,i] = 2λ·w1[j,i] + δ_j·x[i]")
        yield from self.weight_gradients(1)
        yield equation_line("(12)", "∂E_d/∂b2[j] = 2λ·b2[j] + δ_j")
        yield from self.bias_gradients(1)
        equations = " (10, 11)", " (12)", " (8)", " (9)"
        yield from self.weight_table("The gradients", "gradient", "∂E_d/∂", equations)

    def step(self) -> Lines:
        yield from super().step()
        yield from self.weight_table("The weights after that step", "stepped")

    def weight_table(
        self, title: str, part: str, prefix: str = "", equations: tuple[str, ...] = ("",) * 4
    ) -> Lines:
        (w1, b2), (w2, b3) = (getattr(self.layer[l], part) for l in (1, 2))
        of_w1, of_b2, of_w2, of_b3 = equations
        columns = [(f"{prefix}w1[j,{self.input_names[i]}]{of_w1}", w1[:, i]) for i in self.shown[0]]
        columns += [(f"{prefix}b2[j]{of_b2}", b2), (f"{prefix}w2[j]{of_w2}", w2[0])]
        yield "\n" + title
        yield from self.unit_table(*columns)
        yield f"  {prefix}b3{of_b3} = {number(b3[0])}"

    def unit_table(self, *columns: tuple[str, Floats]) -> Lines:
        N = self.network.hidden
        units = range(N) if N <= TABLE_ROWS else self.shown[1]
        rows = ([str(j + 1), *(number(values[j]) for _, values in columns)] for j in units)
        yield from aligned(["j", *(name for name, _ in columns)], rows)
