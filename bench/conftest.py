"""Times contenders side by side, and ends the run with a table of the ratios."""

import statistics
from collections import defaultdict

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from bench.peers import epochs_for
from fastbp.engines.compiler import processor

ROUNDS, ROUND_SECONDS = 4, 0.1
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

    def race_training(title, job, contender, train, seconds=ROUND_SECONDS, exact=False):
        moved, expected = train(2) - job.starts, job.train(2) - job.starts
        assert np.abs(expected).max() > 0
        # Rounding can flip a relu's gate, or the sign of one of Adam's steps, for a few weights.
        share = 0 if exact else 1e-4 if job.dtype == "float64" else 0.05
        assert np.linalg.norm(moved - expected) <= share * np.linalg.norm(expected)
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
        ratios = []
        for job, costs in jobs.items():
            others = [cost for name, cost in costs.items() if name != names[0]]
            ratio = min(others) / costs[names[0]] if others and names[0] in costs else None
            cells = [_rounded(costs.get(name)) for name in names] + [_rounded(ratio)]
            write(f"| {job} | {' | '.join(cells)} |")
            ratios += [ratio] if ratio else []
        if len(ratios) > 8:
            mean = statistics.geometric_mean(ratios)
            write(f"The ratios' geometric mean is {mean:.2f}, and the least is {min(ratios):.2f}.")
    write(f"\nfastbp's kernels were compiled for vectors of {8 * processor.VECTOR_BYTES} bits.")
    for library in threadpool_info():
        if library["user_api"] == "blas":
            write("BLAS was {internal_api} {version}, with its {architecture} kernel.".format_map(
                defaultdict(lambda: "default", library)
            ))  # fmt: skip
    for line in REMARKS:
        write(line)


def _rounded(value):
    return "" if value is None else f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
