"""The contenders. Each takes a Job, and gives a function from epochs to the trained θs, a row each.

Every call starts again from the job's starting weights.
"""

import functools
import time
import warnings

import numpy as np
import pytest

from bench import by_hand
from fastbp.engines.architecture import named_parts
from fastbp.workflows.study import matmul


def fastbp_engine(job, engine="simd", **settings):
    return functools.partial(job.train, engine=engine, **settings)


def jax_scan(job, unroll=1, network_axis=0):
    """The whole run under jit and scan, and many networks under vmap."""
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    jnp, each, flat = jax.numpy, jax.tree.map, job.sizes[-1] == 1
    activation = jnp.tanh if job.activation == "tanh" else getattr(jax.nn, job.activation)

    def loss(layers, h, t):
        for w, b in layers[:-1]:
            h = activation(h @ w + b)
        o = h @ layers[-1][0] + layers[-1][1]
        return (
            -(t * jax.nn.log_softmax(o)).sum() if job.output == "softmax" else ((o - t) ** 2).sum()
        )

    def step(state, batch):
        layers, mean, square, decays = state
        direction = gradient = jax.grad(loss)(layers, *batch)
        if job.optimizer == "momentum":
            direction = mean = each(lambda m, g: 0.9 * m + g, mean, gradient)
        elif job.optimizer == "adam":
            decays = decays * jnp.array([0.9, 0.999], job.dtype)
            first, second = 1 / (1 - decays)
            mean = each(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = each(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
            direction = each(lambda m, v: first * m / (jnp.sqrt(second * v) + 1e-8), mean, square)
        return (each(lambda w, d: w - job.eta * d, layers, direction), mean, square, decays), None

    if job.networks > 1:
        step = jax.vmap(step, (network_axis, None), network_axis)

    @jax.jit
    def train(layers, batches, epochs):
        def epoch(_, state):
            return jax.lax.scan(step, state, batches, unroll=unroll)[0]

        zeros, adam = each(jnp.zeros_like, layers), job.optimizer == "adam"
        state = layers, None if job.optimizer == "gd" else zeros, zeros if adam else None
        decays = jnp.ones(2, job.dtype) if adam else None
        return jax.lax.fori_loop(0, epochs, epoch, (*state, decays))[0]

    def as_layers(theta):  # inputs × units; a single output's weights are a plain vector
        layers = [(w.T.copy(), b) for w, b in job.architecture.split(theta)]
        return [*layers[:-1], (layers[-1][0][:, 0], layers[-1][1])] if flat else layers

    def as_thetas(layers):
        parts = [np.asarray(part) for layer in layers for part in layer]
        parts = [np.moveaxis(p, network_axis, 0) if job.networks > 1 else p[None] for p in parts]
        return _flat(part.swapaxes(1, -1) for part in parts)

    x, t = job.samples
    shape = (-1, job.B) if flat else (-1, job.B, job.sizes[-1])
    batches = jax.device_put((x.reshape(-1, job.B, job.sizes[0]), t.reshape(shape)))
    starts = [as_layers(theta) for theta in job.starts]
    stacked = each(lambda *parts: np.stack(parts, network_axis), *starts)
    start = jax.device_put(stacked if job.networks > 1 else starts[0])
    return lambda epochs: as_thetas(train(start, batches, epochs))


def jax_tuned(job):
    """The same, with the scan's unrolling and the networks' axis chosen by trying them."""
    unrolls = [n for n in (1, 4, 16) if n <= job.D // job.B]
    weights = job.architecture.parameter_count
    if weights > 400 or job.B * weights * job.networks > 30_000:
        unrolls = unrolls[:2]  # a step takes so long that the loop's own cost does not show
    axes = (0, -1) if job.networks > 1 else (0,)
    variants = [jax_scan(job, unroll, axis) for unroll in unrolls for axis in axes]
    epochs = epochs_for(variants[0], 0.01)
    return min(variants, key=lambda train: min(seconds(train, epochs) for _ in range(3)))


def numba_by_hand(job):
    _skip_unless(job.sizes[0] == 2 and job.networks == 1 and _is_plain_homework(job))
    x, t = job.samples

    def train(epochs):
        w1, b2, w2, b3 = named_parts(job.starts[0].copy(), 2)
        first, second = w1.T.copy()
        eta = x.dtype.type(job.eta)
        b3[0] = by_hand.train(
            first, second, b2, w2, b3[0], *x.T.copy(), t[:, 0], eta, job.B, epochs
        )
        return _flat(part[None] for part in (np.column_stack([first, second]), b2, w2, b3))

    return train


def numpy_matmul(job):
    _skip_unless(job.optimizer == "gd")
    if job.networks > 1:
        return lambda epochs: _stacked(np, job, epochs, np.array)
    arguments = job.architecture, job.starts[0], *job.samples, job.eta, job.B
    return lambda epochs: matmul.train(*arguments, epochs)[None]


def pytorch(job):
    torch = pytest.importorskip("torch")
    _skip_unless(_is_plain_homework(job))
    if job.networks > 1:
        return torch.inference_mode()(lambda epochs: _stacked(torch, job, epochs, torch.tensor))
    x, t = job.samples
    batches = list(zip(*(torch.tensor(a).split(job.B) for a in (x, t[:, 0])), strict=True))

    @torch.inference_mode()
    def train(epochs):  # by hand and in place, so that no autograd graph is built
        w1, b2, w2, b3 = (torch.tensor(part[0]) for part in _parts(job))
        for _ in range(epochs):
            for x, t in batches:
                h = torch.addmm(b2, x, w1.T).relu_()
                step = torch.addmv(b3, h, w2).sub_(t).mul_(2 * job.eta)
                w2_step, gates = step @ h, h.sign_()
                w1.addcmul_(gates.T @ (x * step[:, None]), w2[:, None], value=-1)
                b2.addcmul_(step @ gates, w2, value=-1)
                w2.sub_(w2_step)
                b3.sub_(step.sum())
        return _flat(part[None] for part in (w1, b2, w2, b3))

    return train


def _stacked(library, job, epochs, array):
    """Many networks as one stack of matrices, in NumPy or PyTorch."""
    w1, b2, w2, b3 = map(array, _parts(job))
    x, t = array(job.samples.x), array(job.samples.t[:, 0])
    for _ in range(epochs):
        for d in range(0, job.D, job.B):
            inputs = x[d : d + job.B]
            h = (w1.reshape(-1, job.sizes[0]) @ inputs.T).reshape(*b2.shape, -1) + b2[:, :, None]
            h *= h > 0
            step = 2 * job.eta * ((w2[:, None, :] @ h)[:, 0] + b3 - t[d : d + job.B])
            hidden_step = library.sign(h) * w2[:, :, None] * step[:, None, :]
            w1 -= (hidden_step.reshape(-1, job.B) @ inputs).reshape(w1.shape)
            b2 -= hidden_step.sum(2)
            w2 -= (h @ step[:, :, None])[:, :, 0]
            b3 -= step.sum(1)[:, None]
    return _flat((w1, b2, w2, b3))


def scikit_learn(job):
    networks = pytest.importorskip("sklearn.neural_network")
    _skip_unless(job.networks == 1 and _is_plain_homework(job))
    x, t = job.samples.x, job.samples.t[:, 0]
    # Its loss is half the mean of ours, hence the learning rate.
    model = networks.MLPRegressor(
        hidden_layer_sizes=job.sizes[1:-1], solver="sgd", momentum=0, alpha=0, batch_size=job.B,
        learning_rate_init=2 * job.eta * job.B, shuffle=False, warm_start=True,
        n_iter_no_change=10**9,
    ).partial_fit(x, t)  # fmt: skip

    def train(epochs):
        w1, b2, w2, b3 = (part[0] for part in _parts(job))
        model.coefs_, model.intercepts_ = [w1.T.copy(), w2[:, None]], [b2, b3]
        with warnings.catch_warnings(action="ignore"):
            model.set_params(max_iter=epochs).fit(x, t)
        (w1, w2), (b2, b3) = model.coefs_, model.intercepts_
        return _flat(part[None] for part in (w1.T, b2, w2, b3))

    return train


PEERS = {
    "jax": jax_tuned,
    "numba by hand": numba_by_hand,
    "numpy@": numpy_matmul,
    "pytorch": pytorch,
    "sklearn": scikit_learn,
}


def seconds(function, *arguments):
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def epochs_for(train, duration):
    """Contenders differ ten-thousandfold, so each runs as many epochs as fill the same time."""
    train(1)  # compiles
    epochs = 1
    while (elapsed := seconds(train, epochs)) < duration / 2:
        epochs *= 2 if elapsed > duration / 10 else 8
    return max(1, round(epochs * duration / elapsed))


def _parts(job):
    each = (named_parts(theta, job.sizes[0]) for theta in job.starts)
    return [np.array(part) for part in zip(*each, strict=True)]


def _flat(parts):
    return np.hstack([np.asarray(part).reshape(len(part), -1) for part in parts])


def _is_plain_homework(job):
    return job.architecture.is_homework and job.optimizer == "gd"


def _skip_unless(written):
    if not written:
        pytest.skip("this peer is not written for such a job")
