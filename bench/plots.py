"""Remakes figures in plots/.

python -m bench.plots homework      the loss graphs of `run xor` and `run mul`, and mul's surface
python -m bench.plots speed FILE…   the median ratios in files from `pytest bench/ --benchmark-json`
"""

import json
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from fastbp.base.files import write_bytes
from fastbp.cli import main
from fastbp.reporting.figures import style

WIDTHS = {"float64": style.BLUE, "float32": style.ORANGE}


def homework():
    for problem, names in {"xor": ["loss"], "mul": ["loss", "fit"]}.items():
        with tempfile.TemporaryDirectory() as out:
            assert main(["run", problem, "--out", out]) == 0
            for name in names:
                shutil.copyfile(Path(out, f"{name}.png"), f"plots/{problem}-{name}.png")


def speed(*paths):
    tables = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for path in paths:
        for entry in json.loads(Path(path).read_text())["benchmarks"]:
            if info := entry["extra_info"]:
                title, job = info["table"].partition(" (")[0], entry["group"].partition(": ")[2]
                tables[title][job][info["contender"]].append(info["cost"])
    picture, (axes,) = style.panels(width=9, key=0.35)
    for offset, (dtype, colour) in enumerate(WIDTHS.items()):
        jobs = tables[f"Headlines in {dtype}"].values()
        ratios = [np.median(np.divide(costs["jax"], costs["fastbp"])) for costs in jobs]
        places = [row + 0.4 * offset - 0.2 for row in range(len(ratios))]
        bars = axes.barh(places, ratios, 0.4, color=colour, label=dtype)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    names = [re.sub(r" D=\d+", ",", job) for job in tables["Headlines in float64"]]
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_position((0.36, 0.2, 0.61, 0.72))  # room for the jobs' names
    axes.axvline(1, color=style.INK, linewidth=0.8)
    style.label(axes, "Training: the speed-up over tuned JAX", "times as fast", "")
    picture.legend(loc="lower center", ncols=2, frameon=False)
    write_bytes("plots/benchmarks.png", picture.png())


if __name__ == "__main__":
    {"homework": homework, "speed": speed}[sys.argv[1]](*sys.argv[2:])
