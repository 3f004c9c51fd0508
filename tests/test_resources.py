"""fastbp keeps to the cores and memory that it is given, and leaves BLAS's threads as they were."""

import functools
import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fastbp
from fastbp.base import control_groups, resources
from fastbp.training.methods.lm import blas
from tests.helpers import bits, smooth_data

GB = 10**9


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Lays out control groups in a folder, for a process that may run on 64 cores."""
    for name in resources.CORE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(control_groups, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(control_groups, "TREES", tmp_path)
    monkeypatch.setattr(resources, "_cpu_quota", functools.cache(control_groups.cpu_quota))

    def lay_out(memberships, files):
        for name, text in (files | {"cgroup": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return lay_out


def quota(group, microseconds):
    return {f"{group}/cpu.cfs_quota_us": microseconds, f"{group}/cpu.cfs_period_us": 50_000}


@pytest.mark.parametrize(
    ("memberships", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/a/b:c", {"a/cpu.max": "400000 100000", "a/b:c/cpu.max": "800000 100000"}, 4),
        ("0::/a", {"a/cpu.max": "max 100000", "other/cpu.max": "100000 100000"}, 64),
        ("3:cpu,cpuacct:/a\n0::/", quota("cpu", -1) | quota("cpu/a", 100_000), 2),
        ("3:cpu:/docker/f00d", quota("cpu", 250_000), 5),
        ("3:cpu:/docker/f00d/job", quota("cpu", 250_000) | quota("cpu/job", 150_000), 3),
        ("3:cpuset:/a\n2:cpu:/", quota("cpu/a", 50_000), 64),
    ],
)
def test_a_cpu_quota(cgroups, memberships, files, cores):
    cgroups(memberships, files)
    assert resources.usable_cores() == cores


@pytest.mark.parametrize(
    ("value", "cores"), [("3", 3), ("4,2", 4), (" 5 ", 5), ("999", 64), ("0", 64), ("all", 64)]
)
def test_a_limit_in_the_environment(cgroups, monkeypatch, value, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert resources.usable_cores() == cores


def most_training_threads():
    counts = []

    def count(_):
        counts.append(sum(thread.name.startswith("fastbp") for thread in threading.enumerate()))

    fastbp.search(*smooth_data(80, 2), epochs=50, starts=8, progress=count)
    return max(counts)


def test_workers_of_joblib_share_the_cores():
    """GridSearchCV(n_jobs=-1) starts such workers, one for each core."""
    joblib = pytest.importorskip("joblib")
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(most_training_threads)()]) == [1]


@pytest.mark.parametrize(
    ("memberships", "files", "left"),
    [
        ("0::/", {"memory.max": "max"}, math.inf),
        (
            "0::/job/step",
            {
                "job/memory.max": 8 * GB,
                "job/memory.current": 7 * GB,
                "job/memory.stat": f"anon {4 * GB}\nactive_file {GB}\ninactive_file {2 * GB}",
                "job/step/memory.max": 6 * GB,
                "job/step/memory.current": GB,
            },
            4 * GB,
        ),
        (
            "4:memory:/slurm/job\n0::/",
            {
                "memory/memory.limit_in_bytes": 9223372036854771712,
                "memory/slurm/job/memory.limit_in_bytes": 5 * GB,
                "memory/slurm/job/memory.usage_in_bytes": 4 * GB,
                "memory/slurm/job/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
            },
            2 * GB,
        ),
    ],
)
def test_a_memory_limit(cgroups, memberships, files, left):
    cgroups(memberships, files)
    assert control_groups.memory_left() == left


def test_a_job_past_the_containers_memory_is_refused(cgroups):
    cgroups("4:memory:/docker/f00d", {"memory/memory.limit_in_bytes": GB // 100})
    with pytest.raises(ValueError, match=r"0\.01 GB is free"):
        fastbp.problems.multiplication(M=10_000, D=1_000_000)


def blas_threads():
    return [info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"]


def lm_bits(threads=2):
    """A network that is large enough for BLAS to share its products among threads."""
    data = smooth_data(1100, 3)
    found = fastbp.search(*data, optimizer="lm", hidden=40, epochs=1, starts=2, threads=threads)
    return [bits(run) for run in found.runs]


def test_lm_neither_feels_nor_changes_the_callers_blas_threads():
    with threadpool_limits(1):
        expected = lm_bits(threads=1)
    found = blas_threads()
    assert (lm_bits(), blas_threads()) == (expected, found)
    with threadpool_limits(3):
        found = blas_threads()
        assert (lm_bits(threads=4), blas_threads()) == (expected, found)
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(lm_bits, [1, 2])) == [expected] * 2
        assert blas_threads() == found


class Library:
    internal_api = "simulated"
    num_threads = 8

    def set_num_threads(self, count):
        self.num_threads = count


class LibraryWithLimitPerThread(Library, threading.local):
    """As MKL is, and OpenBLAS when it is built on OpenMP."""


def test_overlapping_users_of_both_kinds_of_blas(monkeypatch):
    libraries = [Library(), LibraryWithLimitPerThread()]
    monkeypatch.setattr(blas, "_libraries", lambda: libraries)

    def counts():
        return [library.num_threads for library in libraries]

    with ThreadPoolExecutor(1) as other:
        with blas.one_blas_thread:
            other.submit(blas.one_blas_thread.__enter__).result()
            assert counts() == other.submit(counts).result() == [1, 1]
        meanwhile = counts(), other.submit(counts).result()
        other.submit(blas.one_blas_thread.__exit__).result()
        assert meanwhile == ([1, 8], [1, 1])
        assert counts() == other.submit(counts).result() == [8, 8]


def test_threads_that_share_the_rows_limit_their_own_blas(monkeypatch):
    limited = set()

    class Watched(LibraryWithLimitPerThread):
        def set_num_threads(self, count):
            limited.add(threading.current_thread())
            super().set_num_threads(count)

    libraries = [Watched()]
    monkeypatch.setattr(blas, "_libraries", lambda: libraries)

    def limited_threads(threads):
        limited.clear()
        fastbp.train(*smooth_data(3000, 2), optimizer="lm", hidden=3, epochs=1, threads=threads)
        return len(limited)

    assert limited_threads(2) > limited_threads(1)
