"""Training, against the same work in other libraries."""

import os
import subprocess
import sys

import pytest

from bench.jobs import Job, headline_jobs, random_jobs
from bench.peers import PEERS, fastbp_engine

CONTENDERS = {"fastbp": fastbp_engine} | PEERS
HEADLINES = [*headline_jobs("float64"), *headline_jobs("float32")]
# Set FASTBP_SEED for a draw that nobody has seen.
RANDOM = random_jobs(24, int(os.environ.get("FASTBP_SEED", 2027)))
CORNERS = [
    Job((I, N, 1), D, B)
    for I, N in [(1, 2), (32, 2), (1, 256), (32, 256)]
    for D, B in [(1024, 1), (99_840, 32), (99_840, 99_840)]
]
# Near the largest that fastbp is meant for, and with no hidden layer at all.
EXTREMES = [
    Job((50, 200, 200, 1), 1024, 1),
    Job((784, 128, 10), 1024, 1, output="softmax"),
    Job((100, 512, 512, 1), 512, 8, optimizer="adam"),
    Job((100, 512, 512, 1), 1024, 512, optimizer="adam", dtype="float32"),
    Job((300, 1), 2048, 16),
]
THREADED = [job for job in headline_jobs() if job.B >= 256 or job.networks > 1]


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("job", HEADLINES, ids=str)
def test_headlines(race_training, job, contender):
    seconds = 0.5 if job.networks > 1 or job.B >= 256 else 0.15
    if contender not in ("fastbp", "jax"):  # far behind, so a rough figure will do
        seconds = 0.05
    race_training(f"Headlines in {job.dtype}", job, contender, CONTENDERS[contender](job), seconds)


@pytest.mark.parametrize("contender", ["fastbp", "jax"])
@pytest.mark.parametrize("job", RANDOM, ids=str)
def test_random_networks(race_training, job, contender):
    race_training("Random networks", job, contender, CONTENDERS[contender](job))


@pytest.mark.parametrize("contender", ["fastbp", "jax", "numpy@"])
@pytest.mark.parametrize("job", CORNERS, ids=str)
def test_corners(race_training, job, contender):
    race_training("Corners", job, contender, CONTENDERS[contender](job))


@pytest.mark.parametrize("contender", ["fastbp", "jax"])
@pytest.mark.parametrize("job", EXTREMES, ids=str)
def test_extremes(race_training, job, contender):
    race_training("Extremes", job, contender, CONTENDERS[contender](job), 0.2)


@pytest.fixture(params=["Threads", "Threads beside a busy process"])
def surroundings(request):
    if request.param == "Threads":
        yield request.param
        return
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        yield request.param
        neighbour.kill()


@pytest.mark.parametrize("threads", [None, 1])
@pytest.mark.parametrize("job", THREADED, ids=str)
def test_threads(race_training, surroundings, job, threads):
    train, name = fastbp_engine(job, threads=threads), "one thread" if threads else "all cores"
    race_training(surroundings, job, name, train, 0.25, exact=True)
