"""How well the homework's problems are learned: `python -m bench.accuracy xor|mul|capacity`."""

import statistics
import sys
import time
import warnings

import numpy as np

import fastbp
from fastbp.base.files import write_bytes
from fastbp.reporting.figures import style
from fastbp.workflows import problems
from fastbp.workflows.solving import solve

TABLE = problems.multiplication_table()
UNITS = (5, 10, 20, 40, 80, 160)


def run(problem, **given):
    """What `fastbp run` trains, and the seconds that it takes."""
    began = time.perf_counter()
    found = solve(problem, **given)
    return found, time.perf_counter() - began


def score(network):
    """On the whole table: the RMSE, the largest error, and the share that is right when rounded."""
    errors = np.abs(network.predict(TABLE.x) - TABLE.t)
    return np.sqrt(np.mean(errors**2)), errors.max(), np.mean(errors < 0.5)


def medians(seeds, D=1000, **given):
    """The three scores and the seconds, for each seed's data and starts; and their medians."""
    rows = []
    for seed in seeds:
        found, seconds = run(problems.multiplication(D=D, seed=seed), seed=seed, **given)
        rows.append((*score(found.best.network), seconds))
    return np.median(rows, axis=0), np.array(rows)


def hand_built(N):
    """xy = ((x+y)² − (x−y)²)/4, with each square made of N/2 evenly spaced kinks."""
    w1, b2, w2, b3 = [], [], [], 0.0
    for direction, sign, count in (((1, 1), 1, N - N // 2), ((1, -1), -1, N // 2)):
        # Tangents to u² that meet at the kinks. The kinks of each half face outwards, so that the
        # middle piece is flat, and needs no unit.
        gap = min(np.linspace(5, 400, 400) / count, key=lambda gap: _misfit(gap, count))
        kinks = _kinks(gap, count)
        side = np.where(kinks > 0, 1, -1)
        w1 += list(np.outer(side, direction))
        b2 += list(-side * kinks)
        w2 += [sign * gap / 2] * count
    network = fastbp.Network(w1, b2, w2, b3)
    network.b3 = float(np.mean(TABLE.t - network.predict(TABLE.x)))
    return network


def _kinks(gap, count):
    return gap * (np.arange(count) - count // 2 + 0.5)


def _misfit(gap, count):
    u, kinks = np.arange(-198, 199), _kinks(gap, count)
    error = 2 * gap * np.maximum(np.sign(kinks) * (u[:, None] - kinks), 0).sum(axis=1) - u**2
    return np.cov(error, fweights=199 - np.abs(u))


def xor():
    problem, worst, solved = problems.xor(), 0, []
    for seed in range(200):
        found, _ = run(problem, seed=seed)
        worst = max(worst, found.best.network.loss(*problem.test))
        solved.append(sum(r.best.validation_loss <= 1e-6 for r in found.starts_like_best()))
    print(f"200 seeds: the worst generalization loss is {worst:.2g}")
    print(f"starts that solve it: median {statistics.median(solved)}, fewest {min(solved)}")


def mul():
    for optimizer in ("gd", "lm"):
        run(problems.multiplication(), optimizer=optimizer, epochs=2)  # loads the kernels
        (rmse, largest, exact, seconds), rows = medians(range(10, 21), optimizer=optimizer)
        spread = f"{rows[:, 0].min():.1f} to {rows[:, 0].max():.1f}"
        print(
            f"| {optimizer} | {rmse:.1f} | {spread} | {largest:.0f} | {exact:.1%} | {seconds:.1f} |"
        )


def capacity():
    seeds, lm = range(3), {"optimizer": "lm", "epochs": 100}
    curves = {
        "gd, D = 1,000": [medians(seeds, hidden=N, epochs=8000)[0] for N in UNITS],
        "lm, D = 1,000": [medians(seeds, hidden=N, **lm)[0] for N in UNITS],
        "lm, D = 8,000": [medians(seeds, 8000, hidden=N, lam=0, starts=1, **lm)[0] for N in UNITS],
        "built by hand": [score(hand_built(N)) for N in UNITS],
    }
    picture, (left, right) = style.panels(2, width=11.6, key=0.35)
    looks = (style.ORANGE, "s-"), (style.BLUE, "o-"), (style.GREEN, "^-"), (style.INK, "x--")
    for (name, rows), (colour, line) in zip(curves.items(), looks, strict=True):
        print(f"| {name} |", " | ".join(f"{row[0]:.3g} ({row[2]:.1%})" for row in rows), "|")
        left.plot(UNITS, [row[0] for row in rows], line, color=colour, label=name)
        right.plot(UNITS, [100 * row[2] for row in rows], line, color=colour)
    for axes in (left, right):
        style.log_scale(axes, "x")
        style.log_scale(axes, "y")
        axes.set_xticks(UNITS)
    style.label(
        left, "Error on the whole 199 × 199 table", "hidden units N", "RMSE (units of x1·x2)"
    )
    style.label(right, "Products that are exact after rounding", "hidden units N", "share (%)")
    picture.legend(loc="lower center", ncols=4, frameon=False)
    write_bytes("plots/capacity.png", picture.png())


if __name__ == "__main__":
    warnings.simplefilter("ignore", fastbp.FastbpWarning)
    {"xor": xor, "mul": mul, "capacity": capacity}[sys.argv[1]]()
