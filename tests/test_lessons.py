"""The commands of docs/lessons.md run, and show what the page says that they show."""

import re
from pathlib import Path

import numpy as np
import pytest

from fastbp import problems
from fastbp.reporting import report
from fastbp.workflows.solving import solve
from tests.test_docs import RUN_ELSEWHERE, run_examples

SECTIONS = re.split("^## ", RUN_ELSEWHERE.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]


@pytest.fixture
def lesson(fastbp_command, monkeypatch):
    """Runs a lesson. Returns a run for each listed setting, the pictures and the outcome."""
    seen = []

    def pictures(outcome, original=report.pictures):
        seen.extend([outcome.comparison.contenders(), original(outcome), outcome])
        return seen[1]

    def run(number):
        (text,) = [section for section in SECTIONS if section.startswith(f"{number}. ")]
        run_examples(text, fastbp_command)
        names = re.findall(r"`(?:lesson\d/)?(\w+\.png)`", text)
        assert names and all(Path(f"lesson{number}", name).exists() for name in names)
        return seen

    monkeypatch.setattr(report, "pictures", pictures)
    return run


def test_every_lesson_has_a_test():
    assert all(f"test_lesson_{section.partition('.')[0]}" in globals() for section in SECTIONS)


def test_lesson_1(lesson):
    (plane, valley), _, outcome = lesson(1)
    x, t = outcome.problem.test
    np.testing.assert_allclose(plane.network.predict(x), 0.5, atol=0.01)
    np.testing.assert_allclose(valley.network.predict(x), t, atol=1e-3)
    assert outcome.measures["starts"]["solved"] > 16


def test_lesson_2(lesson):
    _, pictures, outcome = lesson(2)
    boundary, matrix = pictures["fit.png"].axes
    assert [len(dots.get_offsets()) for dots in boundary.collections[1:]] == [200, 200]
    counts = {text.get_position(): int(text.get_text().replace(",", "")) for text in matrix.texts}
    low, high = outcome.measures["test_accuracy_interval"]
    assert low < outcome.measures["test_accuracy"] <= high < low + 0.03
    assert (counts[0, 0] + counts[1, 1]) / 2000 == outcome.measures["test_accuracy"] > 0.93


def test_lesson_3(lesson):
    pytest.importorskip("sklearn")
    lesson(3)
    rows = pytest.importorskip("pandas").read_csv("lesson3/test.csv")
    assert len(rows) > 200 and np.mean(rows["target"] == rows["output"]) > 0.93


def test_lesson_4(lesson):
    (free, _, penalized), _, outcome = lesson(4)
    x = np.linspace(-3, 3, 100)
    best, last, held = (
        np.mean((network.predict(x) - np.sin(x)) ** 2)
        for network in (free.network, free.last, penalized.last)
    )
    assert last > 2 * max(best, held)
    assert (
        free.last.loss(*outcome.problem.training) < free.network.loss(*outcome.problem.training) / 9
    )


def test_lesson_5(lesson):
    (slow, good, rough, wild), pictures, _ = lesson(5)
    assert slow.validation_loss[-1] == pytest.approx(
        good.validation_loss[good.epochs == 200], rel=0.05
    )
    assert rough.validation_loss[15] < good.validation_loss[15] / 3
    assert rough.validation_loss[-1] > 10 * good.validation_loss[-1]
    assert wild.status == "diverged" and len(pictures["losses.png"].axes[0].lines) == 4


def test_lesson_6(lesson):
    (sigmoid, _), pictures, outcome = lesson(6)
    vanishing, level = (
        [line.get_ydata()[0] for line in axes.lines] for axes in pictures["gradients.png"].axes
    )
    assert vanishing == sorted(vanishing) and vanishing[0] < vanishing[-1] / 1000
    assert min(level) > max(level) / 50
    assert sigmoid.best.validation_loss > 0.69 and outcome.measures["test_accuracy"] > 0.93


def test_lesson_7(lesson):
    _, pictures, _ = lesson(7)
    single, _, full = (line.get_ydata() for line in pictures["steps.png"].axes[0].lines)
    assert (len(single), len(full)) == (801, 9)
    assert np.mean(np.diff(single) > 0) > 0.3 and (np.diff(full) <= 0).all()
    np.testing.assert_allclose(single[::100], full, rtol=0.05)


@pytest.mark.parametrize("make", [problems.moons, problems.circles, problems.spirals])
def test_the_shapes_are_learned_though_no_line_separates_them(make):
    problem = make(seed=1001)
    x, t = problem.test
    assert np.mean(solve(problem, seed=1001).best.network.classify(x) == t) > 0.93
    with_ones = np.column_stack([x, np.ones(len(x))])
    assert np.mean((with_ones @ np.linalg.lstsq(with_ones, t, rcond=None)[0] > 0.5) == t) < 0.9
    assert not set(map(tuple, x)) & set(map(tuple, problem.training.x))


def test_noise_and_size_are_as_asked():
    x, t = problems.sine(noise=0.5, D=5000, seed=3).training
    assert len(t) == 5000 and np.std(t - np.sin(x[:, 0])) == pytest.approx(0.5, rel=0.05)
    x, t = problems.circles(noise=0, D=30).training
    np.testing.assert_allclose(np.hypot(*x.T), 1 - t / 2, atol=1e-5)
    assert np.array_equal(problems.moons(D=7).test.x, problems.moons(D=70).test.x)
    assert not np.array_equal(problems.moons(seed=1).test.x, problems.moons().test.x)
