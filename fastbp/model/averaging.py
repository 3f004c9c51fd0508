"""The mean of several networks, as one network that has all their units."""

from collections.abc import Sequence

import numpy as np

from fastbp.base import limits
from fastbp.model.network import Network


def mean_network(networks: Sequence[Network]) -> Network:
    """They must have one architecture, with a linear output."""
    first, count = networks[0], len(networks)
    limits.require_memory(f"the mean of {count} networks", _bytes_needed(first, count))
    L, layers = len(first.layers), []
    for l, alike in enumerate(zip(*(network.layers for network in networks), strict=True), 1):
        ws, bs = zip(*alike, strict=True)
        if l == L:  # every network adds its share to the same outputs
            w, b = np.sum(ws, axis=0) if L == 1 else np.hstack(ws), np.mean(bs, axis=0)
            layers.append((w / count, b))
        else:  # all take the same inputs, and after that each network's units feed only its own
            layers.append((np.vstack(ws) if l == 1 else _along_diagonal(ws), np.concatenate(bs)))
    changes = {"settings": first.settings | {"average": count}, "losses": {}}
    return Network.from_layers(layers, first.activation, "linear", **first.description() | changes)


def _along_diagonal(blocks: Sequence[np.ndarray]) -> np.ndarray:
    (rows, columns), count = blocks[0].shape, len(blocks)
    matrix = np.zeros((count, rows, count, columns))
    matrix[range(count), :, range(count)] = blocks
    return matrix.reshape(count * rows, count * columns)


def _bytes_needed(network: Network, count: int) -> int:
    between_hidden_layers = sum(w.size for w, _ in network.layers[1:-1])
    return 3 * 8 * count * (len(network.theta) + count * between_hidden_layers)
