"""The cores and the memory that this process has been given."""

import ctypes
import functools
import math
import os
import sys
from contextlib import suppress

from fastbp.base import control_groups

# With these a user, a batch scheduler or a pool of processes says how many cores are ours. joblib
# and Dask set the first one in each of their workers.
CORE_VARIABLES = (
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "PYTHON_CPU_COUNT",
    "SLURM_CPUS_PER_TASK",
)

# Every `predict` asks for the cores, and reading the quota takes longer than a small one does.
_cpu_quota = functools.cache(control_groups.cpu_quota)


def usable_cores() -> int:
    """The tightest of the process's affinity, its container's quota and the CORE_VARIABLES."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for name in CORE_VARIABLES:
        # OpenMP takes a list, such as "4,2", whose first number is for the outermost threads.
        first = os.environ.get(name, "").partition(",")[0].strip()
        if first.isdecimal() and int(first) > 0:
            cores = min(cores, int(first))
    return math.ceil(min(cores, _cpu_quota()))


def cores_for_helpers(count: int) -> list[list[int]]:
    """For each of that many other threads, cores that neither the caller nor another one has.

    Linux often wakes a thread on the core of the one that woke it, even while others are idle.
    It takes milliseconds to part them, which is longer than many a job.
    """
    others = []
    if sys.platform == "linux" and count:
        others = sorted(os.sched_getaffinity(0) - {_libc().sched_getcpu()})
    return [others[n::count] for n in range(count)]


def move_to(cores: list[int]) -> None:
    """Put the calling thread on one of these cores, if there are any, and leave it free to go."""
    if sys.platform == "linux" and cores:
        allowed = os.sched_getaffinity(0)
        with suppress(OSError):  # a sandbox may forbid it, and only time is lost
            os.sched_setaffinity(0, cores)
            os.sched_setaffinity(0, allowed)


@functools.cache
def _libc() -> ctypes.PyDLL:
    return ctypes.PyDLL(None)


def free_memory() -> float:
    """The bytes left under the tightest of the machine's, the container's and `ulimit`'s limits."""
    import psutil  # only large jobs ask, so small ones need not wait for this import

    allowances = [psutil.virtual_memory().available, control_groups.memory_left()]
    if sys.platform == "linux":
        process = psutil.Process()
        held = process.memory_info()
        for kind, used in ((psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                allowances.append(cap - used)
    return max(0, min(allowances))
