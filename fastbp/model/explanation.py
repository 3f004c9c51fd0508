"""One sample through equations (1) to (12), with every value that the engine computes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastbp.base import checks
from fastbp.base.samples import Floats, as_floats, as_samples
from fastbp.engines import vectorized
from fastbp.engines.weights import Weights, split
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
    sample, theta = as_samples(as_floats(x, "x").reshape(1, -1), [t]), network.theta
    (output,) = network.predict(sample.x)
    if network.scaling:
        sample, theta = network.scaling.standardize(sample), network.scaling.unfold(theta)

    net = split(theta, network.inputs)
    o1, h, o2, y = vectorized.forward(net, sample.x, relu_output)
    delta = vectorized.output_delta(o2, y, sample.t, relu_output)
    gradient = vectorized.penalty_gradient(theta, lam, 1)
    vectorized.backward(net, split(gradient, network.inputs), sample.x, o1, h, delta)
    return Explanation(
        network.scaling is not None, sample.x[0], sample.t.item(), eta, lam, net,
        o1[0], h[0], o2.item(), y.item(), float(output),
        squared_error=vectorized.squared_errors(y, sample.t),
        penalty=vectorized.penalties(theta[None], np.array([lam])).item(),
        delta=delta.item(),
        gradient=split(gradient, network.inputs),
        stepped=split(vectorized.descend(theta, gradient, eta), network.inputs),
    )  # fmt: skip
