"""The largest jobs that fastbp takes. Past them it refuses before any work is done."""

import os
import sys
from contextlib import suppress
from pathlib import Path

HIDDEN = 10_000
INPUTS = 10_000
ROWS = 100_000_000
NETWORKS = 100_000
LM_PARAMETERS = 2_000
TABLE_BYTES = 2_000_000_000
MODEL_BYTES = 500_000_000


def require_at_most(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"too many {what}: {count:,}, and the limit is {limit:,}")


def require_memory(what: str, size: float) -> None:
    """Refuse a job that needs `size` more bytes than this process can get."""
    if size > 50e6 and size > (free := free_memory()):
        raise ValueError(
            f"{what} needs about {size / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB is free"
        )


def free_memory() -> float:
    """The tightest of the machine's, the container's and the process's allowance, if known."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    allowances = [page * os.sysconf("SC_PHYS_PAGES")]
    mapped = resident = 0
    with suppress(OSError, ValueError, IndexError):
        mapped, resident = (page * int(n) for n in Path("/proc/self/statm").read_text().split()[:2])
        available = Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]
        allowances.append(1024 * int(available))
        allowances.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - resident)
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap != resource.RLIM_INFINITY:
        allowances.append(cap - mapped)
    return max(0, min(allowances))
