"""`explain`: one sample through a model, with each step worked out. docs/explain.md tells more."""

from typing import Any

from fastbp.base import checks
from fastbp.model.explanation.of_network import DEFAULT_ETA, explain_network
from fastbp.model.explanation.of_table import TableExplanation, member_with_sample
from fastbp.model.loading import Model
from fastbp.model.network import Network

__all__ = ["DEFAULT_ETA", "explain", "explain_row"]


def explain(
    network: Model, x: Any, t: Any = None, eta: float | None = None, lam: float | None = None,
    *, start: bool = False, member: int | None = None,
) -> Any:  # fmt: skip
    """Take one sample through a model. Print the result to see each step with its numbers.

    t is a number for each output, or a class's label. η and λ default to those that trained the
    network. With `start`, it has the weights that its training began with.

    For a table's model, the result shows how the prediction is put together, and needs no t.
    `member`, counted from 1, takes one of its networks forward and back instead.
    """
    checks.require(isinstance(network, Model), "the model", network, "a Network or a TableModel")
    if not isinstance(network, Network) and len(x := network.matrix(x)) != 1:
        raise ValueError(f"explain takes one row, but x has {len(x)}")
    return explain_row(network, x, t, eta, lam, start, member)


def explain_row(
    model: Model, x: Any, t: Any, eta: float | None, lam: float | None, start: bool,
    member: int | None,
) -> Any:  # fmt: skip
    """`explain`, where a table's row has already been turned into numbers."""
    if isinstance(model, Network):
        if member is not None:
            raise ValueError("this model is one network, so it has no members to choose from")
    elif member is not None:
        model, x, t = member_with_sample(model.answering(x[0]), member, x, t)
    elif start or eta is not None or lam is not None:
        raise ValueError("start, eta and lam are for one network; choose one with --member")
    else:
        return TableExplanation.of(model.answering(x[0]), x, t)
    return explain_network(model, x, t, eta, lam, start)
