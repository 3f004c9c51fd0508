"""The three engines side by side."""

import pytest

from bench.jobs import Job
from bench.peers import fastbp_engine
from fastbp import engines

JOBS = [Job((2, 2, 1), 4, B, data="xor") for B in (1, 4)]
JOBS += [Job((2, 20, 1), 1000, B, data="mul") for B in (1, 40, 1000)]
JOBS += [Job((4, 32, 16, 4), 1024, 32, "tanh", optimizer="adam")]


@pytest.mark.parametrize("engine", engines.NAMES)
@pytest.mark.parametrize("job", JOBS, ids=str)
def test_engine(race_training, job, engine):
    race_training("Engines", job, engine, fastbp_engine(job, engine), exact=True)
