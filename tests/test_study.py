"""The study: its arithmetic on made-up measurements, and the command on real ones."""

import csv
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.engines.architecture import Architecture
from fastbp.workflows.study import matmul
from fastbp.workflows.study.results import CONTENDERS, Compilation, Curve, Learning, Study, Timing
from tests.helpers import homework_network, smooth_data


@pytest.mark.parametrize("output", ["linear", "relu"])
@pytest.mark.parametrize("B", [1, 7, 30])
def test_the_matmul_baseline_does_the_same_work(output, B):
    x, t = smooth_data(30, 2)
    start = np.r_[np.random.default_rng(0).normal(0, 0.5, 20), 0.3]
    initial = homework_network(start, 2, output)
    run = fastbp.train(
        x, t, initial=initial, eta=0.003, batch_size=B, epochs=5, shuffle=False, scale=False
    )
    np.testing.assert_allclose(
        matmul.train(initial.architecture, start, x, t[:, None], 0.003, B, 5),
        run.last.theta,
        atol=1e-12,
    )


def test_conclusions_follow_from_the_measurements():
    times = {
        "simd": (20, 5, 6),
        "loops": (60, 50, 50),
        "matmul": (1020, 90, 30),
        "uncompiled": (1e5,) * 3,
    }
    timings = [
        Timing("batch size", name, 20, 1000, B, [ns, ns, 9 * ns])
        for name, row in times.items()
        for B, ns in zip((1, 32, 1000), row, strict=True)
    ]
    epochs = np.arange(4)
    learning = [
        Learning(1, 0.01, [Curve(0, epochs, 0.02 * epochs, np.array([9, 2, 1, 1.0]))]),
        Learning(1000, 1e-4, [Curve(0, epochs, 0.01 * epochs, np.array([9, 7, 5, 2.0]))]),
    ]
    study = Study(
        "made up",
        "t",
        Architecture((2, 20, 1)),
        20,
        1000,
        timings,
        learning,
        [Compilation("simd", 2.0)],
    )
    answers = dict(study.conclusions())
    assert answers["Fastest epoch"].startswith("batch of 32: 5 ns")
    assert (answers["@ overtakes loops"], answers["@ overtakes simd"]) == (
        "from a batch of 1,000",
        "no crossover",
    )
    assert answers["To loss 2.2, full batch"].startswith("30 ms, 3 epochs")
    assert answers["Fastest to that loss"] == "per-sample"
    assert study.payback(study.compilations[0], "matmul") == pytest.approx(2000)


def test_the_command_on_a_table(fastbp_command):
    np.savetxt("t.csv", np.column_stack(smooth_data(60, 2)), delimiter=",")
    result = fastbp_command("study t.csv --hidden 5 --batch-sizes 1,8,full --seconds 1 --json")
    assert {name: list(times) for name, times in result["ns_per_sample"].items()} == dict.fromkeys(
        CONTENDERS, ["1", "8", "41"]
    )
    assert len(list(Path(result["out"]).glob("*.png"))) == 5
    rows = list(csv.DictReader(Path(result["out"], "study.csv").read_text().splitlines()))
    assert {row["measurement"] for row in rows} == {
        "time by batch size",
        "time by N",
        "time by D",
        "learning",
        "compiling",
    }
    mine = [
        float(row["ns_per_sample"])
        for row in rows
        if (row["measurement"], row["contender"], row["batch_size"])
        == ("time by batch size", "simd", "8")
    ]
    assert np.median(mine) == result["ns_per_sample"]["simd"]["8"]


@pytest.mark.parametrize(
    ("full", "named"),
    [
        ([5.0, 5.1, 5.2], "batch of 8 and full batch, level within the noise:"),
        ([4.0, 4.1, 4.2], "full batch:"),
    ],
)
def test_no_batch_size_is_named_fastest_within_the_noise(full, named):
    repeats = {1: [20.0, 21.0, 22.0], 8: [5.1, 5.2, 5.3], 64: full}
    timings = [
        Timing("batch size", contender, 2, 64, B, nanoseconds)
        for contender in ("simd", "loops", "matmul")
        for B, nanoseconds in repeats.items()
    ]
    curves = [Curve(0, np.arange(2), np.arange(2.0), np.array([2.0, 1.0]))]
    learning = [Learning(1, 0.1, curves)]
    found = Study("mul", "t", Architecture((2, 2, 1)), 2, 64, timings, learning, [])
    assert dict(found.conclusions())["Fastest epoch"].startswith(named)
