"""The three engines on the homework's two problems, and the time to compile them."""

import pytest

from bench.jobs import Job
from bench.peers import fastbp_engine
from fastbp import engines
from fastbp.workflows.study import subprocesses, timing

JOBS = [Job(2, 2, 4, B, data="xor") for B in (1, 2, 4)]
JOBS += [Job(2, 20, 1000, B, data="mul") for B in (1, 40, 1000)]


@pytest.mark.parametrize("engine", engines.NAMES)
@pytest.mark.parametrize("job", JOBS, ids=str)
def test_engine(race_training, job, engine):
    race_training("Engines", job, engine, fastbp_engine(job, engine), exact=True)


@pytest.mark.parametrize("engine", ["simd", "loops"])
@pytest.mark.parametrize("job", JOBS[3:5], ids=str)
def test_compile_time(benchmark, remark, job, engine):
    """The benchmark's own figure includes starting Python; the remark's does not."""
    benchmark.group = "compiling from an empty cache"
    timed = timing.Job(job.starts[0], job.samples, job.eta, job.B, False, 0)
    seconds = benchmark.pedantic(subprocesses.compile_seconds, (timed, engine))
    remark(f"Compiling {engine} for {job}: {seconds:.2f} s")
