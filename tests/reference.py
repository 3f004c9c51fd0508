"""The judges of the engines: a plain forward pass and its finite differences. No fastbp in here."""

import itertools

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


# Any network, as a list of (w, b). `xp` is NumPy, or JAX's version of it.


def activate(name, u, xp=np):
    logistic = (1 + xp.tanh(u / 2)) / 2
    leak = {"relu": 0.0, "leaky_relu": 0.01}.get(name, 0.0)
    smooth = {"tanh": xp.tanh(u), "sigmoid": logistic, "silu": u * logistic}
    return smooth.get(name, xp.where(u < 0, leak * u, u))


def network_outputs(layers, activation, output, x, xp=np):
    for w, b in layers[:-1]:
        x = activate(activation, x @ w.T + b, xp)
    o = x @ layers[-1][0].T + layers[-1][1]
    if output == "softmax":
        return xp.exp(o) / xp.exp(o).sum(axis=-1, keepdims=True)
    return o if output == "linear" else activate(output, o, xp)


def network_loss(layers, activation, output, x, t, weight, lam, xp=np):
    """The mean of E_d, with the sample weights scaled to a mean of 1."""
    y = network_outputs(layers, activation, output, x, xp)
    if output == "softmax":
        errors = -t * xp.log(y)
    elif output == "sigmoid":
        errors = -t * xp.log(y) - (1 - t) * xp.log(1 - y)
    else:
        errors = (y - t) ** 2
    penalty = lam * sum((w**2).sum() + (b**2).sum() for w, b in layers)
    return errors.sum(axis=1) @ weight / weight.sum() + penalty


def as_layers(theta, sizes):
    layers, start = [], 0
    for inputs, units in itertools.pairwise(sizes):
        end = start + units * inputs
        layers.append((theta[start:end].reshape(units, inputs), theta[end : end + units]))
        start = end + units
    return layers


def slopes(function, at, step=1e-6):
    """By central differences: a row for each entry of `at`."""
    steps = step * np.eye(len(at))
    return np.array([function(at + s) - function(at - s) for s in steps]) / (2 * step)
