"""The judge of the engines: a plain forward pass and its finite differences. No fastbp in here."""

import numpy as np


def parts(theta, I):
    N = (len(theta) - 1) // (I + 2)
    w1, b2, w2, b3 = np.split(theta, np.cumsum([N * I, N, N]))
    return w1.reshape(N, I), b2, w2, b3[0]


def outputs(theta, x, output):
    w1, b2, w2, b3 = parts(theta, x.shape[1])
    o2 = np.maximum(x @ w1.T + b2, 0) @ w2 + b3
    return np.maximum(o2, 0) if output == "relu" else o2


def loss(theta, x, t, lam, output):
    """Equation (3)."""
    return np.mean((outputs(theta, x, output) - t) ** 2) + lam * theta @ theta


def summed_gradient(theta, x, t, lam, output):
    """Σ_d ∂E_d/∂θ, by central differences."""
    steps = 1e-6 * np.eye(len(theta))
    rises = [loss(theta + s, x, t, lam, output) - loss(theta - s, x, t, lam, output) for s in steps]
    return len(t) * np.array(rises) / 2e-6
