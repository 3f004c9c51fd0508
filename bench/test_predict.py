"""Prediction, against NumPy in blocks that stay in the cache, and against onnxruntime."""

import functools
import itertools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import fastbp
from bench.peers import seconds
from fastbp.base.blockwise import blocks
from fastbp.base.phrases import counted
from fastbp.base.resources import usable_cores

NETWORKS = [
    ((2, 20, 1), "relu", "linear"), ((10, 50, 1), "relu", "linear"), ((32, 4, 1), "relu", "linear"),
    ((300, 8, 1), "relu", "linear"), ((8, 64, 64, 1), "relu", "linear"),
    ((4, 32, 16, 4), "tanh", "linear"), ((64, 32, 10), "relu", "softmax"),
    ((128, 256, 256, 10), "relu", "softmax"), ((100, 1), "relu", "linear"),
]  # fmt: skip
CALLS = {1: 1000, 100: 200}  # in a round, by the rows in each


@functools.lru_cache(maxsize=1)
def network_and_rows(sizes, activation, output):
    """A million rows; fewer for a large network, whose cost is then scaled up to a million."""
    weights = sum(a * b for a, b in itertools.pairwise(sizes))
    x = np.random.default_rng(0).uniform(-1, 1, (min(10**6, 10**9 // weights), sizes[0]))
    t = np.arange(2000) % sizes[-1] if output == "softmax" else x[:2000, : sizes[-1]] ** 2
    shape = {"layers": sizes[1:-1], "activation": activation, "output": output}
    return fastbp.train(x[:2000], t, epochs=1, batch_size=32, **shape).network, x


def with_fastbp(network, x):
    return network.predict


def with_numpy(network, x):
    """The block's size, and whether BLAS or a pool takes the cores, are chosen by trying them."""
    layers = [(w.T.copy(), b) for w, b in network.layers]

    def forward(h):
        for number, (w, b) in enumerate(layers, start=1):
            h = h @ w
            h += b
            if number < len(layers):
                np.tanh(h, out=h) if network.activation == "tanh" else np.maximum(h, 0, out=h)
        if network.output == "softmax":
            h = np.exp(h - h.max(axis=1, keepdims=True))
            h /= h.sum(axis=1, keepdims=True)
        return h

    def in_blocks(size, pooled, x):
        y = np.empty((len(x), network.outputs))

        def fill(rows):
            y[rows] = forward(x[rows])

        if pooled:
            with threadpool_limits(1), ThreadPoolExecutor(usable_cores()) as pool:
                list(pool.map(fill, blocks(len(x), size)))
        else:
            list(map(fill, blocks(len(x), size)))
        return y

    if len(x) <= 512:
        return forward
    ways = itertools.product((512, 2048, 8192), (False, True))
    variants = [functools.partial(in_blocks, *way) for way in ways]
    return min(variants, key=lambda predict: min(seconds(predict, x) for _ in range(2)))


def with_onnxruntime(network, x):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    with tempfile.TemporaryDirectory() as folder:
        fastbp.export.to_onnx(network, path := Path(folder, "model.onnx"))
        session = runtime.InferenceSession(path, options)
    return lambda x: session.run(None, {"x": x})[0]


CONTENDERS = {"fastbp": with_fastbp, "numpy@": with_numpy, "onnxruntime": with_onnxruntime}


def checked(contender, network, x):
    predict, expected = CONTENDERS[contender](network, x), network.predict(x)
    np.testing.assert_allclose(predict(x).reshape(expected.shape), expected, atol=1e-9)
    return predict


def name(network):
    return repr(network).removeprefix("<Network ").removesuffix(" output>")


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("kind", NETWORKS, ids=str)
def test_many_rows(race, kind, contender):
    network, x = network_and_rows(*kind)
    predict = checked(contender, network, x)
    title = "Predicting many rows (ns per row)"
    race(title, name(network), contender, lambda: predict(x), scale=1e9 / len(x))


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("rows", CALLS)
@pytest.mark.parametrize("kind", [NETWORKS[n] for n in (0, 5, 6, 7)], ids=str)
def test_few_rows(race, kind, rows, contender):
    network, x = network_and_rows(*kind)
    predict = checked(contender, network, x := x[:rows])

    def many_calls():
        for _ in range(CALLS[rows]):
            predict(x)

    title = f"Predicting {counted(rows, 'row')} (µs)"
    race(title, name(network), contender, many_calls, 1e6 / CALLS[rows])
