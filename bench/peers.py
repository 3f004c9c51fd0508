"""The contenders. Each takes a Job, and gives a function from epochs to the trained θ, K×P.

Every call starts again from the job's starting weights.
"""

import functools
import time
import warnings

import numpy as np
import pytest
from fastbp.engines.weights import split

from fastbp.workflows.study import matmul

MOST_EAGER_STEPS = (
    20_000  # in one epoch; beyond that an eager peer takes seconds, and is far behind
)


def fastbp_engine(job, engine="simd", **settings):
    return functools.partial(job.train, engine=engine, **settings)


def numpy_matmul(job):
    _skip_long_eager_epochs(job)
    if job.networks == 1:
        return lambda epochs: matmul.train(job.starts[0], *job.samples, job.eta, job.B, epochs)[
            None
        ]
    return lambda epochs: _stacked(np, job, epochs, np.array)


def pytorch(job):
    torch = pytest.importorskip("torch")
    _skip_long_eager_epochs(job)
    if job.networks > 1:
        return torch.inference_mode()(lambda epochs: _stacked(torch, job, epochs, torch.tensor))
    batches = list(zip(*(torch.tensor(a).split(job.B) for a in job.samples), strict=True))

    @torch.inference_mode()
    def train(epochs):  # by hand and in place, so that no autograd graph is built
        w1, b2, w2, b3 = (torch.tensor(part) for part in split(job.starts[0], job.I))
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
    x, t = map(array, job.samples)
    for _ in range(epochs):
        for d in range(0, job.D, job.B):
            inputs = x[d : d + job.B]
            h = (w1.reshape(-1, job.I) @ inputs.T).reshape(*b2.shape, -1) + b2[:, :, None]
            h *= h > 0
            step = 2 * job.eta * ((w2[:, None, :] @ h)[:, 0] + b3 - t[d : d + job.B])
            hidden_step = library.sign(h) * w2[:, :, None] * step[:, None, :]
            w1 -= (hidden_step.reshape(-1, job.B) @ inputs).reshape(w1.shape)
            b2 -= hidden_step.sum(2)
            w2 -= (h @ step[:, :, None])[:, :, 0]
            b3 -= step.sum(1)[:, None]
    return _flat((w1, b2, w2, b3))


def jax_scan(job, unroll=1, network_axis=0):
    """The whole run under jit and scan, and many networks under vmap."""
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)

    def loss(weights, x, t):
        w1, b2, w2, b3 = weights
        return ((jax.nn.relu(x @ w1.T + b2) @ w2 + b3 - t) ** 2).sum()

    def step(weights, batch):
        gradient = jax.grad(loss)(weights, *batch)
        return jax.tree.map(lambda w, g: w - job.eta * g, weights, gradient), None

    if job.networks > 1:
        step = jax.vmap(step, (network_axis, None), network_axis)

    @jax.jit
    def train(weights, batches, epochs):
        def epoch(_, weights):
            return jax.lax.scan(step, weights, batches, unroll=unroll)[0]

        return jax.lax.fori_loop(0, epochs, epoch, weights)

    x, t = job.samples
    batches = jax.device_put((x.reshape(-1, job.B, job.I), t.reshape(-1, job.B)))
    if job.networks == 1:
        start = jax.device_put([part[0] for part in _parts(job)])
        return lambda epochs: _flat(np.asarray(p)[None] for p in train(start, batches, epochs))
    start = jax.device_put([np.moveaxis(part, 0, network_axis) for part in _parts(job)])
    return lambda epochs: _flat(
        np.moveaxis(np.asarray(p), network_axis, 0) for p in train(start, batches, epochs)
    )


def jax_tuned(job):
    """The same, with the scan's unrolling and the networks' axis chosen by trying them."""
    unrolls = [n for n in (1, 4, 16) if n <= job.D // job.B]
    axes = (0, -1) if job.networks > 1 else (0,)
    if len(unrolls) * len(axes) == 1:
        pytest.skip("nothing to tune")
    variants = [jax_scan(job, unroll, axis) for unroll in unrolls for axis in axes]
    epochs = epochs_for(variants[0], 0.02)
    return min(variants, key=lambda train: min(seconds(train, epochs) for _ in range(3)))


def scikit_learn(job):
    networks = pytest.importorskip("sklearn.neural_network")
    _skip_long_eager_epochs(job)
    if job.networks > 1:
        pytest.skip("it trains one network at a time")
    # Its loss is half the mean of ours, hence the learning rate.
    model = networks.MLPRegressor(
        hidden_layer_sizes=(job.N,), solver="sgd", momentum=0, alpha=0, batch_size=job.B,
        learning_rate_init=2 * job.eta * job.B, shuffle=False, warm_start=True,
        n_iter_no_change=10**9,
    ).partial_fit(*job.samples)  # fmt: skip

    def train(epochs):
        w1, b2, w2, b3 = split(job.starts[0].copy(), job.I)
        model.coefs_, model.intercepts_ = [w1.T.copy(), w2[:, None]], [b2, b3]
        with warnings.catch_warnings(action="ignore"):
            model.set_params(max_iter=epochs).fit(*job.samples)
        (w1, w2), (b2, b3) = model.coefs_, model.intercepts_
        return _flat(part[None] for part in (w1.T, b2, w2, b3))

    return train


PEERS = {
    "numpy@": numpy_matmul,
    "jax": jax_scan,
    "jax tuned": jax_tuned,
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
    return [np.array(part) for part in zip(*(split(t, job.I) for t in job.starts), strict=True)]


def _flat(parts):
    return np.hstack([np.asarray(part).reshape(len(part), -1) for part in parts])


def _skip_long_eager_epochs(job):
    if job.D // job.B > MOST_EAGER_STEPS:
        pytest.skip("too many steps for an eager library")
