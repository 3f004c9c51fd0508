"""Blocks of rows on several threads give what one thread would, errors included."""

import os
import sys
import time

import numpy as np
import pytest

import fastbp
from fastbp.base import blockwise
from fastbp.base.blockwise import Blockwise
from fastbp.model.scaling import Scaling


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_keep_their_order_when_blocks_end_out_of_it(threads):
    rng = np.random.default_rng(threads)
    terms, pauses = rng.normal(size=40) * 10.0 ** rng.integers(-9, 9, 40), rng.uniform(0, 2e-3, 40)

    def term(rows):
        time.sleep(pauses[rows.start])
        return terms[rows.start]

    with Blockwise(threads) as pool:
        assert pool.each(term, 40, 1) == terms.tolist()
        assert pool.mean(term, 40, 1) == np.cumsum(terms)[-1] / 40
        assert pool.each(term, 0, 1) == []


def test_the_error_is_that_of_the_first_block_that_fails():
    begun = []

    def fail(rows):
        begun.append(rows.start)
        time.sleep(0.05 if rows.start == 3 else 0.001)
        if rows.start >= 3:
            raise ValueError(f"block {rows.start}")

    with pytest.raises(ValueError, match="block 3"), Blockwise(4) as pool:
        pool.each(fail, 1000, 1)
    assert len(begun) < 100


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has affinities")
def test_threads_are_left_free_to_use_every_core():
    allowed, seen = os.sched_getaffinity(0), []
    with Blockwise(3) as pool:
        pool.together(lambda thread: seen.append(os.sched_getaffinity(0)), 3)
    assert [*seen, os.sched_getaffinity(0)] == [allowed] * 4


@pytest.mark.parametrize(("D", "I"), [(5000, 1), (3001, 3), (700, 37), (9, 1500)])
def test_scaling_in_blocks(monkeypatch, D, I):
    monkeypatch.setattr(blockwise, "NUMPY_VALUES", 2500)
    rng = np.random.default_rng(I)
    x, weight = 1e4 + rng.normal(size=(D, I)) * np.arange(1, I + 1), rng.uniform(0.5, 2, D)
    runs = [
        fastbp.train(x, x[:, 0], sample_weight=weight, hidden=2, epochs=1, engine="numpy", **more)
        for more in ({"batch_size": "full", "threads": n} for n in (1, 3))
    ]
    assert runs[0].last.theta.tobytes() == runs[1].last.theta.tobytes()

    network, mean = runs[1].last, np.average(x, axis=0, weights=weight)
    deviation = np.average((x - mean) ** 2, axis=0, weights=weight) ** 0.5
    np.testing.assert_array_equal(network.ranges.T, [x.min(axis=0), x.max(axis=0)])
    np.testing.assert_allclose(network.scaling.x_shift, mean, rtol=1e-13)
    np.testing.assert_allclose(network.scaling.x_scale, deviation, rtol=1e-10)
    for dtype in (np.float64, np.float32):
        with Blockwise(3) as pool:
            scaled = Scaling(mean, deviation, np.zeros(1), np.ones(1)).inputs(x, dtype, pool)
        assert scaled.tobytes() == ((x - mean) / deviation).astype(dtype).tobytes()
