"""Models with random weights."""

import itertools

import numpy as np

from fastbp import Network


def random_network(sizes, activation="relu", output="linear", seed=0, **description):
    rng = np.random.default_rng(seed)
    layers = [
        (rng.normal(size=(units, below)) * 2 / np.sqrt(below), rng.normal(size=units))
        for below, units in itertools.pairwise(sizes)
    ]
    return Network.from_layers(layers, activation, output, **description)
