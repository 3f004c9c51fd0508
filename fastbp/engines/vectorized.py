"""The equations in NumPy: the twin of loops.py and layers.py, written apart and equal in every bit.

`@`, `einsum` and `np.sum` all add in an order of their own, and floating-point addition is not
associative. So every sum here goes through `ordered_sum`.

Arrays over a batch have a row for each unit, and a column for each sample. Lists have an entry for
each layer l, from the inputs at 0 to the outputs at L.
"""

from collections.abc import Callable

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import edits
from fastbp.engines.architecture import Functions, Layer


def ordered_sum(terms: Floats, axis: int = 0) -> Floats:
    """((a + b) + c) + … along an axis. NumPy may reorder additions, but never subtractions."""
    return 0.0 - np.subtract.reduce(terms, axis=axis, initial=0.0)


def add_product(start: Floats | float, a: Floats, b: Floats) -> Floats:
    """start + a @ b, with the terms added one after another."""
    terms = np.multiply(a.T[:, :, None], b[:, None, :], order="C")
    terms[0] += start
    return ordered_sum(terms) if len(terms) > 1 else terms[0]


def on_arrays(function: Callable[..., Floats], *arrays: Floats) -> Floats:
    """An activation or its slope. An edited one may use `if` or `math`, which take one float."""
    if "activations.py" in edits.EDITED:
        return np.vectorize(function, otypes=[arrays[0].dtype])(*arrays)
    return function(*arrays)


def forward(layers: list[Layer], f: Functions, x: Floats) -> tuple[list[Floats], list[Floats]]:
    """o and h for the rows of x: equations (13) to (15), or (1) and (2)."""
    o, h = [x.T], [np.ascontiguousarray(x.T)]
    for l, (w, b) in enumerate(layers, start=1):
        o.append(add_product(b[:, None], w, h[-1]))
        h.append(on_arrays(f.activation, o[l]) if l < len(layers) else np.empty_like(o[l]))
    f.output(o[-1], h[-1], len(o[-1]))
    return o, h


def errors(f: Functions, o: Floats, t: Floats) -> Floats:
    """Each output's share of each sample's error, from o of the last layer: (16) or (4)."""
    shares = np.empty_like(o)
    f.error(o, t, shares, len(o))
    return shares


def deltas(
    layers: list[Layer], f: Functions, o: list[Floats], h: list[Floats], last_delta: Floats
) -> list[Floats]:
    """δ of the layers 1 to L, from that of the last: equation (18)."""
    found = [last_delta]
    for l in range(len(layers) - 1, 0, -1):
        from_above = add_product(0.0, layers[l].w.T, found[0])
        found.insert(0, on_arrays(f.slope, o[l], h[l]) * from_above)
    return found


def add_gradient(gradient: list[Layer], h: list[Floats], delta: list[Floats]) -> None:
    """Add every sample's δ terms: equations (19) and (20), or (8) to (12)."""
    for (w, b), below, own in zip(gradient, h, delta, strict=False):
        w[:] = add_product(w, own, below.T)
        b[:] = add_product(b[:, None], own, np.ones_like(own[:1].T))[:, 0]


def penalty_gradient(theta: Floats, lam: Floats | float, samples: int) -> Floats:
    """The term 2λθ, once for each of a batch's samples."""
    return samples * 2.0 * lam * theta


def descend(theta: Floats, gradient: Floats, eta: Floats | float) -> Floats:
    """Equation (7)."""
    return theta - eta * gradient


def penalties(thetas: Floats, lams: Floats) -> Floats:
    """λ|θ|² for each row of `thetas`."""
    return lams * ordered_sum(np.square(thetas), axis=1)
