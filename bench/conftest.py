"""Times contenders side by side, and ends the run with a table of the ratios."""

import statistics
from collections import defaultdict

import numpy as np
import pytest

from bench.peers import epochs_for

ROUNDS, ROUND_SECONDS = 5, 0.1
TABLES = defaultdict(lambda: defaultdict(dict))  # title → job → contender → cost
REMARKS = []


@pytest.fixture
def race(benchmark):
    """race(title, job, contender, function) times `function`, and enters its best round."""

    def race(title, job, contender, function, scale=1e3, rounds=ROUNDS):
        benchmark.group = f"{title}: {job}"
        result = benchmark.pedantic(function, rounds=rounds)
        if benchmark.stats:
            cost = TABLES[title][str(job)][contender] = scale * benchmark.stats.stats.min
            benchmark.extra_info.update(table=title, contender=contender, cost=cost)
        return result

    return race


@pytest.fixture
def race_training(race):
    """Checks a contender's weights against fastbp's, then enters its nanoseconds per sample."""

    def race_training(title, job, contender, train, exact=False, seconds=ROUND_SECONDS):
        moved, expected = train(2) - job.starts, job.train(2) - job.starts
        assert np.abs(expected).max() > 0
        tolerance = 0 if exact else 1e-4 * np.abs(expected).max()
        np.testing.assert_allclose(moved, expected, rtol=0, atol=tolerance)
        epochs = epochs_for(train, seconds)
        scale = 1e9 / (epochs * job.D * job.networks)
        trained = race(f"{title} (ns per sample)", job, contender, lambda: train(epochs), scale)
        assert np.isfinite(trained).all()

    return race_training


@pytest.fixture
def remark():
    return REMARKS.append


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    for title, jobs in TABLES.items():
        names = list(dict.fromkeys(name for costs in jobs.values() for name in costs))
        terminalreporter.section(title)
        write(f"| Job | {' | '.join(names)} | best other ÷ {names[0]} |")
        write("|---" * (len(names) + 2) + "|")
        batched = []
        for job, costs in jobs.items():
            others = [cost for name, cost in costs.items() if name != names[0]]
            ratio = min(others) / costs[names[0]] if others and names[0] in costs else None
            cells = [_rounded(costs.get(name)) for name in names] + [_rounded(ratio)]
            write(f"| {job} | {' | '.join(cells)} |")
            batched += [ratio] if ratio and "B=" in job and "B=1" not in job.split() else []
        if len(batched) > 4:
            write(f"Geometric mean of the batched jobs: {statistics.geometric_mean(batched):.1f}")
    for line in REMARKS:
        write(line)


def _rounded(value):
    return "" if value is None else f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
