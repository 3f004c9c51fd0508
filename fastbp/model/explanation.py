"""One sample through equations (1) to (12), with every value that loops.py computes.

Its functions run here as plain Python, which gives the bits that they give when compiled.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks
from fastbp.base.samples import Floats, as_floats, as_samples
from fastbp.engines import edits, loops
from fastbp.engines.architecture import Weights, named_parts
from fastbp.model.network import Network

DEFAULT_ETA = 0.01  # for a model that equation (7) did not train


@dataclass(frozen=True)
class Explanation:
    """If the network was trained with scaling, all but `output` is in standardized units."""

    standardized: bool
    x: Floats
    t: float
    eta: float
    lam: float
    weights: Weights
    o1: Floats
    h: Floats
    o2: float
    y: float
    output: float  # y in the target's own units
    squared_error: float
    penalty: float
    delta: float
    gradient: Weights
    stepped: Weights  # the weights after one step of (7) on this sample alone


def explain(
    network: Network, x: ArrayLike, t: float, eta: float | None = None, lam: float | None = None
) -> Explanation:
    """η and λ default to those that trained the network."""
    trained, relu_output = network.settings, network.output == "relu"
    if eta is None:
        eta = (trained.get("optimizer") == "gd" and trained.get("eta")) or DEFAULT_ETA
    eta = checks.positive_number("eta", eta)
    lam = checks.number_from_zero("lam", trained.get("lam", 0.0) if lam is None else lam)
    (inputs, targets), theta = as_samples(as_floats(x, "x").reshape(1, -1), [t]), network.theta
    (output,), I = network.predict(inputs), network.inputs
    if scaling := network.scaling:
        inputs, targets = scaling.inputs(inputs), scaling.targets(targets)
        theta = scaling.unfold(network.architecture, theta)

    net, o1 = named_parts(theta, I), np.empty(network.hidden)
    with edits.blamed(network.architecture):
        o2 = loops.forward(net, inputs, 0, o1)
        y, delta = loops.output(o2, relu_output), loops.output_delta(o2, targets[0], relu_output)
        gradient = np.array([loops.penalty_gradient(weight, lam, 1) for weight in theta])
        loops.backward(net, named_parts(gradient, I), inputs, 0, o1, delta)
        stepped = np.array(
            [loops.descend(*pair, eta) for pair in zip(theta, gradient, strict=True)]
        )
        return Explanation(
            scaling is not None, inputs[0], targets.item(), eta, lam, net,
            o1, np.array([loops.relu(u) for u in o1]), float(o2), float(y), float(output),
            squared_error=float(loops.squared_error(y, targets[0])),
            penalty=float(loops.penalty(theta, lam)),
            delta=float(delta),
            gradient=named_parts(gradient, I),
            stepped=named_parts(stepped, I),
        )  # fmt: skip
