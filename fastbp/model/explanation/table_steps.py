"""The text for a table's model: from the row's cells, through each part, to the prediction."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fastbp.base.phrases import aligned, counted
from fastbp.base.samples import LARGEST
from fastbp.model.ensemble.encoding import SQUASHED_TO, Input, Rule
from fastbp.model.ensemble.part import Part
from fastbp.model.explanation.layout import digits_beside, number, operand, sum_of
from fastbp.model.explanation.steps import Lines, paragraph
from fastbp.tables.columns import tidied

if TYPE_CHECKING:
    from fastbp.model.explanation.of_table import PartValues, TableExplanation

COLUMNS_SHOWN, INPUTS_SHOWN, MEMBERS_SHOWN, OUTPUTS_SHOWN = 20, 5, 8, 3


class TableSteps:
    def __init__(self, values: "TableExplanation", everything: bool) -> None:
        self.values, self.model, self.everything = values, values.model, everything
        self.y = np.atleast_1d(values.output)
        labels = [f"class {label}" for label in self.model.classes or ()]
        self.output_names = list(map(tidied, labels or self.model.targets))
        order = np.argsort(-self.y, kind="stable") if labels else np.arange(len(self.y))
        self.outputs = order[: None if everything else OUTPUTS_SHOWN].tolist()

    def lines(self) -> Lines:
        yield from self.row()
        first = 1
        for part, values in zip(self.model.parts, self.values.parts, strict=True):
            last = first + len(part.members) - 1
            members = f"members {first} to {last}" if last > first else f"member {first}"
            yield f"\nThe part {tidied(part.name)!r}: {members}. {part.members[0].title}."
            yield from self.inputs(part, values)
            yield from self.part_outputs(part, values)
            first = last + 1
        yield from self.prediction()
        yield ""
        yield from paragraph(
            "--member N takes one member forward and back, given a --target. "
            + "--all lists every column, input and output." * (not self.everything)
        )

    def shown(self, count: int, most: int) -> range:
        return range(count if self.everything else min(count, most))

    def row(self) -> Lines:
        model, x = self.model, self.values.x
        networks = counted(model.network_count, "network")
        is_squashed = any(Rule.SQUASH in part.encoding.by_rule for part in model.parts)
        yield from paragraph(
            f"A table's model of {networks}. Each cell first becomes one number v: a date its days "
            "since 1970, and a category its place in the column's list. Each part makes its own "
            "inputs from those."
        )
        if is_squashed:
            yield f"Below, squash(u) = u / √(1 + (u/{SQUASHED_TO:g})²)."
        rows = [
            [tidied(model.columns[c].name), model.columns[c].shown(x[c]) or "(gap)", _cell(x[c])]
            for c in self.shown(len(x), COLUMNS_SHOWN)
        ]
        yield from aligned(["column", "cell", "v"], rows + [["…", "", ""]] * (len(rows) < len(x)))
        if self.values.outside:
            yield f"This row lies outside the training data: {tidied(self.values.outside)}."

    def inputs(self, part: Part, values: "PartValues") -> Lines:
        columns = part.encoding.columns
        shown = np.arange(len(columns))
        if not self.everything:  # the largest input of each of the first few columns
            by_size = np.argsort(-np.abs(values.inputs), kind="stable")
            shown = by_size[np.unique(columns[by_size], return_index=True)[1]][:INPUTS_SHOWN]
        some = f"{len(shown)} of its {len(columns):,}" if len(shown) < len(columns) else "Its"
        yield f"  {some} inputs:"
        for i in shown:
            formula = _formula(Input(*part.encoding.inputs[i]), self.values.x, part.encoding.lookup)
            name = tidied(self.model.columns[columns[i]].name)
            yield f"    x[{i + 1}] = {formula} = {number(values.inputs[i])}    ({name})"

    def part_outputs(self, part: Part, values: "PartValues") -> Lines:
        count, scale = len(part.members), part.target_scale
        is_second_class = len(values.output) < len(self.y)
        yield "  The members' mean output" + (", in the target's units:" if scale else ":")
        for k in [0] if is_second_class else self.outputs:
            own, name = values.members[:, k], self.output_names[k + is_second_class]
            terms = sum_of(own, self.shown(count, MEMBERS_SHOWN), partial(_entry, own))
            yield f"    mean = ({terms}) / {count} = {number(own.mean())}    ({name})"
            if scale:
                digits = digits_beside(scale.shift[k], scale.scale[k])
                formula = f"{number(scale.scale[k])}·{operand(own.mean())}"
                formula = f"{number(scale.shift[k], digits)} + {formula}"
                if scale.ceiling is not None and scale.offset is not None:
                    formula = f"exp(min({formula}, {number(scale.ceiling[k])}))"
                    formula += f" − {operand(scale.offset[k])}"
                yield f"    output = {formula} = {number(values.output[k], digits)}"

    def prediction(self) -> Lines:
        model, values = self.model, self.values
        yield "\nThe prediction is each part's share times its output"
        if values.trend.any():
            yield "  The last term continues a straight line past the training range."
        for k in self.outputs:
            terms = [f"{number(part.share)}·{operand(self.own(part, k))}" for part in values.parts]
            formula = " + ".join(terms + [operand(values.trend[k])] * bool(values.trend.any()))
            if model.floor is not None and self.y[k] == model.floor[k]:
                formula = f"max({formula}, {number(model.floor[k])})"
            yield f"    y = {formula} = {number(self.y[k], 10)}    ({self.output_names[k]})"
        if values.error is not None:
            name = "cross-entropy −Σ t·ln y" if model.classes else "squared error Σ (y − t)²"
            yield f"  Against the given target, the {name} is {number(values.error)}."

    def own(self, part: "PartValues", k: int) -> float:
        if len(part.output) == len(self.y):
            return part.output[k]
        return part.output[0] if k else 1 - part.output[0]


def _entry(values: np.ndarray, k: int) -> str:
    return operand(values[k])


def _cell(v: float) -> str:
    return "none" if np.isnan(v) else number(v, 15)


def _formula(rule: Input, x: np.ndarray, lookup: np.ndarray) -> str:
    """How one input follows from its column's v."""
    v = x[int(rule.column)]
    if np.isnan(v):
        return "the value for a gap"
    if rule.rule == Rule.GAP:
        return "the value where there is no gap"
    digits = digits_beside(rule.shift * rule.factor, 1.0)
    if rule.rule in (Rule.MATCH, Rule.LOOKUP):
        if v < 0:
            return "the value for an unseen category"
        text = operand(
            float(v == rule.low) if rule.rule == Rule.MATCH else lookup[int(rule.low + v)]
        )
    else:
        text = operand(v, 15)
        text = f"fraction({text} / {number(rule.period, 10)})" if rule.period else text
        if rule.low > -LARGEST or rule.high < LARGEST:
            text = f"clip({text}, {number(rule.low, digits)}, {number(rule.high, digits)})"
    text = f"({text} − {operand(rule.shift, digits)})·{operand(rule.factor)}"
    return f"squash({text})" if rule.rule == Rule.SQUASH else text
