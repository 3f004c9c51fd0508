"""The limits that Linux's control groups (cgroups) put on this process.

Containers, systemd and batch schedulers all set their limits this way. Groups nest, and a process
is bound by its own group and by every group above it. Version 1 keeps a tree of groups for each
resource, and version 2 keeps one tree for all, with other file names.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

MEMBERSHIPS = Path("/proc/self/cgroup")
TREES = Path("/sys/fs/cgroup")


def cpu_quota() -> float:
    """How many cores' worth of time this process may use, or infinity."""
    quotas = [math.inf]
    for group in _groups("cpu"):
        match _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdecimal():  # no limit is written as "max" or -1
                quotas.append(int(quota) / int(period))
    return min(quotas)


def memory_left() -> float:
    """How many more bytes this process may use, or infinity."""
    allowances = [math.inf]
    for group in _groups("memory"):
        match _words(group, "memory.max", "memory.limit_in_bytes"):
            case [limit] if limit.isdecimal():
                allowances.append(int(limit) - _memory_in_use(group))
    return min(allowances)


def _memory_in_use(group: Path) -> int:
    """What all of a group's processes hold, less the cached files, which Linux drops on demand."""
    charged = sum(map(int, _words(group, "memory.current", "memory.usage_in_bytes")))
    words = _words(group, "memory.stat")
    statistics = dict(zip(words[::2], words[1::2], strict=False))
    # In version 1, only the figures that begin with total_ include the groups below.
    cached = sum(
        int(statistics.get(f"total_{name}", statistics.get(name, 0)))
        for name in ("active_file", "inactive_file")
    )
    return max(0, charged - cached)


def _groups(resource: str) -> Iterator[Path]:
    """The folders of this process's group for "cpu" or "memory", and of the groups above it."""
    for line in _text(MEMBERSHIPS).splitlines():
        _, resources, path = line.split(":", 2)
        if resources and resource not in resources.split(","):
            continue
        tree = TREES / resource if resources else TREES
        names = path.split("/")
        # A container may see only its own branch of the tree, though the path names the whole way.
        while names and not os.path.isdir(tree.joinpath(*names)):
            del names[0]
        for depth in range(len(names) + 1):
            yield tree.joinpath(*names[:depth])


def _words(group: Path, *file_names: str) -> list[str]:
    """The words in those of the files that the group has."""
    return [word for name in file_names for word in _text(group / name).split()]


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:  # another system, the other version, or a group that sets no such limit
        return ""
