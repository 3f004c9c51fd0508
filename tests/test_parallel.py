"""Threads, processes and a Dask cluster all give the bits of a plain call."""

import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastbp
from tests.family import samples
from tests.helpers import bits, smooth_data

DATA = smooth_data(80, 2)


def search_bits(seed=0, **more):
    found = fastbp.search(*DATA, **{"epochs": 100, "starts": 3, "seed": seed} | more)
    return [[*bits(run), run.status] for run in found.runs]


def lm_bits(seed):
    return search_bits(seed, optimizer="lm", epochs=4, starts=1)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["thread", *multiprocessing.get_all_start_methods()[:2]])
def test_calls_from_threads_and_processes_and_as_an_executor(kind):
    expected = [[function(seed) for seed in range(3)] for function in (search_bits, lm_bits)]
    pool = (
        ThreadPoolExecutor(3)
        if kind == "thread"
        else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    )
    with pool:
        assert [
            list(pool.map(function, range(3))) for function in (search_bits, lm_bits)
        ] == expected
        assert search_bits(executor=pool) == expected[0][0]


@pytest.fixture(scope="module")
def client():
    dask = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        dask.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        dask.Client(cluster) as client,
    ):
        yield client


def test_run_on_a_scheduler(fastbp_command, client):
    line = "run mul --epochs 40 --no-plots --out"
    fastbp_command(f"{line} here")
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    fastbp_command(f"{line} there --scheduler {client.scheduler.address}")
    assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    assert json.loads(Path("there/model.json").read_text()) == json.loads(
        Path("here/model.json").read_text()
    )


def test_a_search_over_deep_networks_sends_its_data_once(client, monkeypatch):
    x, t = samples(np.random.default_rng(0), 6000, 30, 3, "softmax")
    settings = {"layers": [(4,), (4, 3)], "activation": "tanh", "output": "softmax", "starts": 1}
    settings |= {"epochs": 4, "batch_size": 64, "lam": 0, "sample_weight": 1 + x[:, 0] ** 2}
    sizes, submit = [], client.submit

    def measuring(function, *arguments, **options):
        sizes.append(len(pickle.dumps(arguments)))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", measuring)
    there = fastbp.search(x, t, executor=client.get_executor(), **settings)
    assert len(sizes) > 8 and x.nbytes < sum(sizes) < 2.5 * x.nbytes
    assert list(map(bits, there.runs)) == list(map(bits, fastbp.search(x, t, **settings).runs))


def test_a_worker_killed_midway(client):
    victims, settings = (
        list(client.run(os.getpid).values())[:1],
        {"epochs": 30_000, "starts": 8, "drop": False},
    )

    def kill_one(share):
        if victims and 0 < share < 0.9:
            os.kill(victims.pop(), signal.SIGKILL)

    assert search_bits(
        executor=client.get_executor(), progress=kill_one, **settings
    ) == search_bits(**settings)
    assert not victims


CLUSTER = """
import asyncio, sys, distributed
async def serve_until_input_ends():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(**local) as scheduler, distributed.Nanny(scheduler.address):
        print(scheduler.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)
asyncio.run(serve_until_input_ends())
"""


def test_a_cluster_that_lacks_fastbp(fastbp_command):
    dask = pytest.importorskip("distributed")

    def remove_fastbp():
        sys.modules["fastbp"] = sys.modules["fastbp.training"] = None

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        with dask.Client(address, set_as_default=False) as client:
            for where, run in (("worker", client.run), ("scheduler", client.run_on_scheduler)):
                run(remove_fastbp)
                error = fastbp_command(f"run xor --scheduler {address}", status=2).err
                assert f"error: the {where} at tcp://" in error and "cannot import fastbp" in error
