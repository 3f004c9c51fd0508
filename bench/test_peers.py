"""Training and prediction, against the same work in other libraries."""

import numpy as np
import pytest

import fastbp
from bench.jobs import Job
from bench.peers import PEERS, fastbp_engine

CONTENDERS = {"fastbp": fastbp_engine} | PEERS
MANY = Job(2, 20, 1000, 1, networks=256, data="mul")
SMALL = [*(Job(2, 20, 1000, B, data="mul") for B in (1, 40, 1000)), MANY]
SHAPES = [
    Job(I, N, D, B)
    for I, N in [(1, 2), (32, 2), (8, 30), (1, 256), (32, 256)]
    for D in (4, 1024, 99_840)
    for B in sorted({1, min(32, D), min(256, D), D})
]


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("job", SMALL, ids=str)
def test_small_networks(race_training, job, contender):
    seconds = 1.0 if job.networks > 1 else 0.2
    race_training("Small networks", job, contender, CONTENDERS[contender](job), seconds=seconds)


@pytest.mark.parametrize("threads", [2, 1])
def test_threads(race_training, threads):
    train = fastbp_engine(MANY, threads=threads)
    race_training("Threads", MANY, f"threads={threads}", train, exact=True, seconds=2 / threads)


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("job", SHAPES, ids=str)
def test_shapes(race_training, job, contender):
    race_training("Shapes", job, contender, CONTENDERS[contender](job), seconds=0.05)


@pytest.mark.parametrize("contender", ["fastbp", "numpy@"])
@pytest.mark.parametrize(("I", "N"), [(2, 20), (10, 50), (32, 4)])
def test_predict(race, I, N, contender):
    x = np.random.default_rng(0).uniform(-1, 1, (1_000_000, I))
    net = fastbp.train(x[:500], x[:500, 0] ** 2, hidden=N, epochs=3).network

    def with_matmul():
        h = x @ net.w1.T
        h += net.b2
        return np.maximum(h, 0, out=h) @ net.w2 + net.b3

    np.testing.assert_allclose(net.predict(x), with_matmul(), atol=1e-12)
    predict = {"fastbp": lambda: net.predict(x), "numpy@": with_matmul}[contender]
    race("Predicting a million rows (ms)", f"{I}-{N}-1", contender, predict)
