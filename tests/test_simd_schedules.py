"""What the simd engine adds round the equations: threads, kept memory and the check of inputs."""

import itertools
import warnings

import numpy as np
import pytest

import fastbp
from fastbp.base.blockwise import Blockwise
from fastbp.engines import NAMES, numpy_engine, simd
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Slice
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import signals, team


@pytest.mark.parametrize(("threads", "looks"), [(2, 50_000), (2, 1), (3, 1), (5, 200)])
@pytest.mark.parametrize("layers", [(150,), (70, 33)], ids=str)
def test_threads_may_join_and_leave_at_any_batch(monkeypatch, layers, threads, looks):
    """A team goes by the clock, and may never use its threads. Here it is made to.

    With few looks, ordinary waits count as stalls, and the threads give up again and again.
    """
    monkeypatch.setattr(signals, "FEWEST_LOOKS", looks)
    monkeypatch.setattr(signals, "LOOKS_A_SECOND", 0)
    rng, used = np.random.default_rng(threads), set()

    def work(self, batches, run, pool):
        cuts = np.unique([0, batches, *rng.integers(batches, size=4)]).tolist()
        for number, (first, end) in enumerate(itertools.pairwise(cuts)):
            used.add(count := 1 if number % 3 == 1 else self.threads)
            while first < end:
                first = run(first, end, count)

    monkeypatch.setattr(team.Team, "work", work)
    x = rng.normal(size=(1501, 9))
    settings = {"layers": layers, "batch_size": 403, "optimizer": "adam", "lam": 1e-3, "epochs": 4}
    run = fastbp.train(x, np.sin(x[:, 0]), threads=threads, **settings)
    twin = fastbp.train(x, np.sin(x[:, 0]), engine="numpy", **settings)
    assert max(used) > threads / 2
    assert run.last.theta.tobytes() == twin.last.theta.tobytes()
    assert run.train_loss.tobytes() == twin.train_loss.tobytes()


@pytest.mark.parametrize(("together", "most"), [(0.55, 0.6), (1.5, 1.1), (8.0, 1.1)])
def test_a_team_uses_its_threads_only_while_they_pay(monkeypatch, together, most):
    """On a pretended clock, where the first stint is slowed by compiling."""
    now, batch, batches = [0.0], 1e-4, 100_000
    monkeypatch.setattr(team.time, "perf_counter", lambda: now[0])

    def run(first, end, threads):
        now[0] += (end - first) * batch * (together if threads > 1 else 1) + 0.1 * (first == 0)
        return end

    team.Team(2, 3 * batch).work(batches, run, Blockwise(2))
    assert now[0] < most * batches * batch


def test_a_team_soon_recovers_from_a_chance_stall(monkeypatch):
    now, batch, batches = [0.0], 1e-4, 2000
    monkeypatch.setattr(team.time, "perf_counter", lambda: now[0])
    stalls = [0.005]

    def run(first, end, threads):
        stall = stalls.pop() if stalls and threads > 1 and first > 100 else 0
        now[0] += (end - first) * batch / threads + 3 * stall
        return end

    team.Team(2, batch).work(batches, run, Blockwise(2))
    assert not stalls and now[0] < 0.65 * batches * batch


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_homeworks_forward_pass_at_any_size(dtype):
    """Round its squares of inputs, its numbers of units and its blocks of samples."""
    rng, twin = np.random.default_rng(0), numpy_engine
    for I, N, D in rng.choice([1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 72, 137], (60, 3)):
        architecture = Architecture((I, N, 1), output=rng.choice(["linear", "relu"]))
        x, t, thetas = (
            rng.normal(size=size).astype(dtype)
            for size in [(D, I), (D, 1), (3, architecture.parameter_count)]
        )
        ours, theirs = (engine.errors(architecture, thetas, Data(x, t)) for engine in (simd, twin))
        assert ours.tobytes() == theirs.tobytes(), architecture
        if dtype == "float64":
            ours, theirs = (engine.outputs(architecture, thetas[0], x) for engine in (simd, twin))
            assert ours.tobytes() == theirs.tobytes(), architecture


def test_kept_memory_carries_nothing_over():
    architecture, rng = Architecture((3, 9, 5, 2)), np.random.default_rng(0)
    x, t, theta = (
        rng.normal(size=size) for size in [(20, 3), (20, 2), architecture.parameter_count]
    )

    def trained(data, eta):
        moments, rule = np.empty((1, 0, len(theta))), np.array([[eta], [0.01]])
        group = Group(architecture, 8, *rule, theta[None].copy(), moments, np.zeros(2))
        order, stop = np.arange(20, dtype=np.uint32)[None], np.zeros(1, bool)
        with np.errstate(all="ignore"):
            simd.train(group, data, Slice(1, order, np.ones(9), np.full(9, -1), stop), Blockwise(1))
        return group.theta

    before = trained(Data(x, t), 1e-4)
    assert np.isnan(trained(Data(x, t, rng.uniform(0, 2, 20)), 1e9)).any()
    assert np.isfinite(before).all()
    assert trained(Data(x, t), 1e-4).tobytes() == before.tobytes()


@pytest.mark.parametrize("engine", NAMES)
@pytest.mark.parametrize(("I", "layers"), [(1, (4,)), (3, ()), (17, (2,)), (40, (5, 5))], ids=str)
def test_predict_notices_one_odd_value_anywhere(engine, I, layers):
    rng = np.random.default_rng(I)
    centres = 10.0 * np.arange(I)  # so that one input's range is no use for another
    x = centres + rng.uniform(-1, 1, (700, I))
    network = fastbp.train(x, x[:, 0], layers=layers, epochs=1, engine="numpy").network
    for rows in (1, 2, 33, 700):
        with warnings.catch_warnings(action="error"):
            network.predict(x[:rows], engine=engine)
        for place in {0, rows * I - 1, *rng.integers(rows * I, size=6)}:
            odd = x[:rows].copy()
            odd.flat[place] += rng.choice([-4, 4])
            with pytest.warns(fastbp.FastbpWarning, match=f"extrapolating: x{place % I + 1} "):
                network.predict(odd, engine=engine)
            odd.flat[place] = rng.choice([np.nan, np.inf, -np.inf])
            with pytest.raises(ValueError, match=rf"at \[{place // I}, {place % I}\]"):
                network.predict(odd, engine=engine)


def test_predict_in_blocks_gives_each_row_its_own_output():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (60_001, 30))
    network = fastbp.train(x[:999], x[:999, :2], layers=(6, 5), epochs=1, engine="numpy").network
    assert network.predict(x).tobytes() == network.predict(x, engine="numpy").tobytes()
    x[45_000, 7] = np.nan
    with pytest.raises(ValueError, match=r"NaN at \[45000, 7\]"):
        network.predict(x)
