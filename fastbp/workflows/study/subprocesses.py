"""The two measurements that need a fresh Python, because Numba reads its options on import."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from fastbp.workflows.study.timing import Job

_CALL = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "call, *arguments = pickle.load(sys.stdin.buffer);"
    "pickle.dump(call(*arguments), sys.stdout.buffer)"
)


def uncompiled_times(jobs: list[Job]) -> list[list[float]]:
    """loops.py as the interpreter runs it."""
    return _elsewhere({"NUMBA_DISABLE_JIT": "1"}, _time_loops, jobs)


def compile_seconds(job: Job, engine: str) -> float:
    """How much longer an engine's first call takes than its second, from an empty cache."""
    with tempfile.TemporaryDirectory() as empty:
        return _elsewhere({"NUMBA_CACHE_DIR": empty}, _time_first_call, job, engine)


def _time_loops(jobs: list[Job]) -> list[list[float]]:
    return [job.times("loops") for job in jobs]


def _time_first_call(job: Job, engine: str) -> float:
    return job.run(engine, 1)[0] - job.run(engine, 1)[0]


def _elsewhere(variables: dict[str, str], call: Callable[..., Any], *arguments: Any) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", "-c", _CALL],
        input=pickle.dumps(sys.path) + pickle.dumps((call, *arguments)),
        env=os.environ | variables,
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(
            f"a measuring subprocess ended with status {done.returncode}: {cause}"
        )
    return pickle.loads(done.stdout)
