"""One sample through one network, forward and back, with every value on the way."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks
from fastbp.base.samples import Floats, as_floats
from fastbp.engines import edits
from fastbp.model.explanation import passes
from fastbp.model.explanation.result import Explanation, HomeworkExplanation
from fastbp.model.loading import Model
from fastbp.model.network import Network
from fastbp.model.targets import in_output_order, target_matrix
from fastbp.tables import frames

DEFAULT_ETA = 0.01  # for a model that equation (7) did not train


def explain_network(
    network: Network, x: ArrayLike, t: Any, eta: float | None, lam: float | None, start: bool
) -> Explanation:
    trained, architecture, scaling = network.settings, network.architecture, network.scaling
    if eta is None:
        eta = (trained.get("optimizer") == "gd" and trained.get("eta")) or DEFAULT_ETA
    eta = checks.positive_number("eta", eta)
    lam = checks.number_from_zero("lam", trained.get("lam", 0.0) if lam is None else lam)
    raw_x, raw_t = _one_row(network, x), checked_targets(network, t)
    x, t = (scaling.inputs(raw_x), scaling.targets(raw_t)) if scaling else (raw_x, raw_t)

    if start:
        theta = _starting_theta(network)
        listed = scaling.fold(architecture, theta) if scaling else theta
        network = Network.from_theta(architecture, listed, **network.description())
    else:
        theta = scaling.unfold(architecture, network.theta) if scaling else network.theta.copy()
    engine = None if edits.EDITED or network.edits else "numpy"  # one row is not worth compiling
    output = np.ravel(network.predict(raw_x, engine=engine))
    # The twin gives the same bits as the literal loops, and is far quicker than they are in plain
    # Python. But it knows nothing of their edits, so it runs only a network that it trained.
    as_written = bool(edits.edited(architecture)) and trained.get("engine") != "numpy"
    with edits.blamed(architecture), np.errstate(all="ignore"):
        values = passes.run(architecture, theta, x, t, eta, lam, as_written)
    if not np.isfinite(np.r_[values.error, values.penalty, values.gradient, values.stepped]).all():
        raise ValueError("this sample makes the loss or a gradient overflow")

    kind = HomeworkExplanation if architecture.is_homework else Explanation
    sample = raw_x[0], raw_t[0], x[0], t[0]
    return kind.of(network, start, as_written, sample, eta, lam, theta, values, output)


def _one_row(network: Network, x: ArrayLike) -> Floats:
    if frames.is_frame(x):
        x = frames.network_inputs(x, network.columns, network.table)
    x = as_floats(x, "x")
    if x.size != network.inputs:
        raise ValueError(
            f"x has shape {x.shape}, but explain takes one sample of {network.inputs} inputs"
        )
    return x.reshape(1, -1)


def checked_targets(model: Model, t: Any) -> Floats:
    """1×K."""
    if t is None:
        raise ValueError("a network's gradient needs a target t (on the command line, --target)")
    output = (
        model.output if isinstance(model, Network) else "softmax" if model.classes else "linear"
    )
    if frames.is_frame(t):
        one_row = t.to_frame().T if np.ndim(t) == 1 else t
        t = in_output_order(one_row, model.classes or model.targets)
    if model.classes and np.size(t) == 1:
        return target_matrix(np.array(t, object).reshape(1), output, model.classes)
    if (t := as_floats(t, "t")).size != model.outputs:
        raise ValueError(f"t must have one value for each output, {model.outputs}, not {t.size}")
    return target_matrix(t.reshape(1, -1), output, None)


def _starting_theta(network: Network) -> Floats:
    if network.starting_theta is None:
        raise ValueError(
            "this model does not hold its starting weights: it was made by hand, comes from "
            "several networks, or was saved by fastbp 0.1.0; train one plain network to get them"
        )
    return network.starting_theta.astype(np.float64)
