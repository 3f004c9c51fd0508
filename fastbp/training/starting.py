"""A network's starting weights."""

import math

import numpy as np

from fastbp.base import randomness
from fastbp.base.samples import Floats
from fastbp.engines import edits, layers, loops
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.architecture import Architecture, join
from fastbp.training.data import PreparedData
from fastbp.training.settings import Settings

HOMEWORK_SPREAD = 0.1
LAST_LAYER = 0.3  # the output layer starts smaller by this factor, so that the outputs lie near 0
# Past this many inputs, the first layer starts ever smaller. Training corrects its random weights
# only along the few directions that the samples tell of, and the rest would remain as noise.
MANY_INPUTS = 8


def starting_weights(data: PreparedData, settings: Settings) -> Floats:
    """Random weights, or the initial network, in training's units."""
    architecture = data.architecture(settings)
    if settings.initial:
        theta = settings.initial.theta
        theta = data.scaling.unfold(architecture, theta) if data.scaling else theta
    else:
        with edits.blamed(architecture):
            theta = _random_weights(data, architecture, settings)
    return theta.astype(settings.dtype) + 0.0  # which turns −0 into 0, as `join` explains


def spreads(data: PreparedData, settings: Settings) -> list[float]:
    """The deviation of each layer's starting weights."""
    architecture = data.architecture(settings)
    if settings.spread or architecture.is_homework:
        each = [settings.spread or HOMEWORK_SPREAD] * (len(settings.layers) + 1)
    else:
        # Each unit's o then has a deviation of about 1, however wide and deep the network is.
        gain = ACTIVATIONS[settings.activation].gain if settings.layers else 1.0
        share = min(1, MANY_INPUTS / architecture.inputs)
        each = [math.sqrt(share * gain / two_digits(data.x_powers[0]))]
        each += [gain / math.sqrt(below + 1) for below in settings.layers]
    return [*each[:-1], LAST_LAYER * each[-1]]


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _random_weights(data: PreparedData, architecture: Architecture, settings: Settings) -> Floats:
    bits = randomness.stream(randomness.Purpose.WEIGHTS, settings.seed, settings.start)
    drawn_ahead = randomness.centred(bits, architecture.parameter_count)  # one call is quicker

    def random(*shape: int) -> Floats:
        nonlocal drawn_ahead
        count = math.prod(shape)
        if count > len(drawn_ahead):  # an edit may draw more than it needs
            drawn_ahead = np.append(drawn_ahead, randomness.centred(bits, count))
        numbers, drawn_ahead = drawn_ahead[:count], drawn_ahead[count:]
        return numbers.reshape(shape)

    each, (I, N, *_) = spreads(data, settings), architecture.sizes
    if architecture.is_homework:
        theta = join(loops.starting_weights(N, I, each[0], random))
    else:
        drawn = layers.starting_weights(architecture.sizes, each, random)
        # A sigmoid is ½ at 0. Without this, those halves alone would saturate the next layer.
        at_rest = float(architecture.functions.activation(np.float64(0)))
        for w, b in drawn[1:] if at_rest else ():
            b -= at_rest * np.array([math.fsum(row) for row in w.tolist()])
        if architecture.output == "relu":  # an output that starts below 0 would never learn
            drawn[-1].w[:] *= LAST_LAYER
            drawn[-1].b[:] = two_digits(data.t_power**0.5)
        theta = join(part for layer in drawn for part in layer)
    if theta.shape != (architecture.parameter_count,):  # kernels would read past its end
        raise ValueError(f"starting_weights gave {theta.size} weights for a {architecture} network")
    if data.scaling:  # nothing would ever correct a random weight that belongs to a constant
        if len(data.constant_inputs):
            architecture.split(theta)[0].w[:, data.constant_inputs] = 0.0
        if architecture.loss.squared and len(data.zero_targets):
            w, b = architecture.split(theta)[-1]
            w[data.zero_targets] = b[data.zero_targets] = 0.0
    return theta
