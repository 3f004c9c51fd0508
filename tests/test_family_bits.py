"""Identical bits for networks drawn from the whole family. FASTBP_DRAWS=200 draws more of them."""

import itertools
import json
import os
import platform

import pytest

from tests.family import ACTIVATIONS, DTYPES, OUTPUTS, digests, draw
from tests.helpers import python

DRAWS = int(os.environ.get("FASTBP_DRAWS", 5))
# The loops engine compiles anew for each of these, so they cover each function only once.
COMPILED_KINDS = [
    ("relu", "softmax", "float32"), ("leaky_relu", "relu", "float64"),
    ("tanh", "linear", "float64"), ("sigmoid", "softmax", "float64"),
    ("silu", "sigmoid", "float32"),
]  # fmt: skip


def assert_like_the_twin(job, *engines, threads=1):
    expected = job.results("numpy")
    for engine in engines:
        assert job.results(engine, threads) == expected, f"{engine} differs for {job}"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_simd(activation, output, dtype):
    for seed in range(DRAWS):
        assert_like_the_twin(
            draw(2 * seed + DTYPES.index(dtype), activation, output, dtype), "simd"
        )


@pytest.mark.parametrize("kind", COMPILED_KINDS, ids="-".join)
def test_the_literal_loops(kind):
    for seed in range(2 * DRAWS):
        assert_like_the_twin(draw(seed, *kind), "loops")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("output", ["linear", "relu"])
def test_the_homeworks_shape_alone_and_many_at_once(output, dtype):
    shapes = itertools.cycle([(2, 1), (20, 9), (9, 17), (131, 1), (33, 3), (256, 2), (17, 1)])
    for seed, (N, starts) in zip(range(2 * DRAWS), shapes, strict=False):
        job = draw(seed, "relu", output, dtype, scale=0.7, layers=(N,), K=1, starts=starts)
        assert_like_the_twin(job, "simd", "loops", threads=1 + seed % 2)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("activation", "output", "layers", "K", "B"),
    [
        ("relu", "linear", (256,), 1, 256), ("relu", "linear", (20,), 1, "full"),
        ("tanh", "softmax", (100, 65), 10, 130), ("silu", "linear", (33, 17), 4, "full"),
        ("relu", "sigmoid", (64, 64), 1, 32),
    ],
)  # fmt: skip
def test_one_network_on_several_threads(activation, output, layers, K, B, dtype):
    """Long enough that the threads are worth waking."""
    shape = {"layers": layers, "K": K, "batch_size": B, "D": 2503, "starts": 1}
    for seed in range(1 + DRAWS // 20):
        job = draw(seed, activation, output, dtype, epochs=1, **shape)
        assert_like_the_twin(job, "simd", threads=2)
        job.settings["epochs"] = 40
        assert job.results("simd", 1) == job.results("simd", 2) == job.results("simd", 3), job


def portable_jobs():
    """A few kinds, since each must be compiled again, and enough shapes to meet every tile."""
    kinds = [("tanh", "softmax", "float64"), ("silu", "sigmoid", "float32")]
    jobs = [draw(seed, *kind) for kind in kinds for seed in range(2 * DRAWS)]
    homework = {"layers": (20,), "K": 1, "batch_size": 40, "D": 100}
    return jobs + [draw(n, "relu", "linear", "float32", starts=n, **homework) for n in (1, 5)]


def tiny_jobs():
    kinds = enumerate(itertools.product(ACTIVATIONS, OUTPUTS, DTYPES))
    return [draw(seed, *kind, scale=0.25, starts=1) for seed, kind in kinds]


def assert_same_elsewhere(jobs, engine, env):
    code = (
        "import json; from tests import test_family_bits as here; "
        f"print(json.dumps(here.digests(here.{jobs.__name__}(), {engine!r})))"
    )
    elsewhere = json.loads(python("-c", code, env=env).stdout)
    for job, theirs, ours in zip(jobs(), elsewhere, digests(jobs(), "numpy"), strict=True):
        assert theirs == ours, job


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is not an x86 processor")
def test_a_processor_with_avx2():
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+avx"}
    assert_same_elsewhere(portable_jobs, "simd", avx2)


def test_the_literal_loops_as_plain_python():
    assert_same_elsewhere(tiny_jobs, "loops", {"NUMBA_DISABLE_JIT": "1"})
