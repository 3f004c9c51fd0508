"""Our own exp, log, tanh and sigmoid: within a few units in the last place, wherever they run."""

from decimal import Decimal, localcontext

import numpy as np
import pytest

from fastbp.engines import elementary
from fastbp.engines.compiler.jit import Kernel

EXACT = {
    "exp": lambda u: u.exp(),
    "log": lambda u: u.ln(),
    "tanh": lambda u: u if abs(u) < 1e-15 else 1 - 2 / ((2 * u).exp() + 1),
    "sigmoid": lambda u: 1 / (1 + (-u).exp()),
}
every_width = pytest.mark.parametrize("dtype", [np.float64, np.float32])
every_function = pytest.mark.parametrize("name", EXACT)


def points(name, dtype):
    """Of every size that the width has, and densely where the functions change."""
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    reach = -np.log(float(limits.smallest_subnormal)) + 2
    if name == "log":
        powers = rng.uniform(2 - reach, np.log(float(limits.max)), 1500)
        near_one = 1 + rng.normal(size=500) * 10 ** rng.uniform(-15, -1, 500)
        parts = np.exp(powers), near_one, rng.uniform(0.3, 3, 1000), [limits.max, limits.tiny]
    else:
        tiny = rng.normal(size=500) * np.exp(rng.uniform(2 - reach, 0, 500))
        parts = tiny, rng.uniform(-2, 2, 1000), rng.uniform(-25, 25, 500)
        parts = (*parts, rng.uniform(-reach, reach, 1000))
    return np.concatenate(parts).astype(dtype)


def extremes(dtype):
    limits = np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, 1e30, limits.max, np.inf, np.nan], dtype)
    return np.concatenate([sizes, -sizes])


def ours(name, u):
    with np.errstate(all="ignore"):
        return getattr(elementary, name)(u)


@every_width
@every_function
def test_units_in_the_last_place(name, dtype):
    u = points(name, dtype)
    with localcontext(prec=50), np.errstate(over="ignore"):
        exact = np.array([float(EXACT[name](Decimal(float(value)))) for value in u])
        rounded = exact.astype(dtype)
    got, finite = ours(name, u), np.isfinite(rounded)
    assert got.dtype == dtype and (got[~finite] == np.inf).all()
    errors = np.abs(got[finite] - exact[finite]) / np.spacing(np.abs(rounded[finite]))
    assert errors.max() <= 4


@every_width
@every_function
def test_zeros_infinities_and_nan(name, dtype):
    u = extremes(dtype)
    with np.errstate(all="ignore"):
        expected = 1 / (1 + np.exp(-u)) if name == "sigmoid" else getattr(np, name)(u)
    np.testing.assert_allclose(ours(name, u), expected, rtol=2 * np.finfo(dtype).eps)


@every_width
def test_compiled_code_gives_the_same_bits(dtype):
    def apply_each(u, results):
        for n in range(len(u)):
            results[0, n], results[1, n] = elementary.exp(u[n]), elementary.log(u[n])
            results[2, n], results[3, n] = elementary.tanh(u[n]), elementary.sigmoid(u[n])

    u = np.concatenate([points("exp", dtype), points("log", dtype), extremes(dtype)])
    Kernel(apply_each)(u, results := np.empty((4, len(u)), dtype))
    np.testing.assert_array_equal(results, [ours(name, u) for name in EXACT])
