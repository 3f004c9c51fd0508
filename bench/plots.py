"""Remakes figures in plots/.

python -m bench.plots homework      the loss graphs of `run xor` and `run mul`, and mul's surface
python -m bench.plots speed FILE    the ratios in a FILE from `pytest bench/ --benchmark-json FILE`
"""

import json
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from fastbp.base.files import write_bytes
from fastbp.cli import main
from fastbp.reporting.figures import style

BATCH_LOOKS = {
    "1": (style.BLUE, "o"),
    "32": (style.ORANGE, "s"),
    "256": (style.GREEN, "^"),
    "full": (style.PURPLE, "D"),
}


def homework():
    for problem, names in {"xor": ["loss"], "mul": ["loss", "fit"]}.items():
        with tempfile.TemporaryDirectory() as out:
            assert main(["run", problem, "--out", out]) == 0
            for name in names:
                shutil.copyfile(Path(out, f"{name}.png"), f"plots/{problem}-{name}.png")


def speed(path):
    tables = defaultdict(lambda: defaultdict(dict))
    for entry in json.loads(Path(path).read_text())["benchmarks"]:
        if info := entry["extra_info"]:
            job = entry["group"].partition(": ")[2]
            tables[info["table"].split()[0]][job][info["contender"]] = info["cost"]
    picture, (left, right) = style.panels(2, width=11.6, key=0.35)

    small = tables["Small"]
    for offset, (name, colour) in enumerate([("jax", style.SKY), ("the fastest peer", style.BLUE)]):
        ratios = [costs.get(name, _best_peer(costs)) / costs["fastbp"] for costs in small.values()]
        label = "over JAX with jit and scan" if name == "jax" else f"over {name}"
        places = [k + 0.4 * offset - 0.2 for k in range(len(small))]
        left.bar_label(left.bar(places, ratios, 0.4, color=colour, label=label), fmt="%.1f")
    left.set_xticks(range(len(small)), ["\n".join(job.split()[3:]) for job in small])
    left.margins(y=0.25)
    left.legend(frameon=False)
    style.label(left, "2-20-1 network, D = 1,000", y="fastbp's speed-up (times)")

    shapes = list(dict.fromkeys(job.split()[1] for job in tables["Shapes"]))
    for offset, (batch, (colour, marker)) in enumerate(BATCH_LOOKS.items()):
        jobs = {job: costs for job, costs in tables["Shapes"].items() if job.endswith(f"B={batch}")}
        places = [shapes.index(job.split()[1]) + 0.15 * (offset - 1.5) for job in jobs]
        ratios = [_best_peer(costs) / costs["fastbp"] for costs in jobs.values()]
        right.scatter(places, ratios, color=colour, marker=marker, label=f"batch size {batch}")
    right.axhline(1, color=style.INK, linewidth=0.8)
    right.set_xticks(range(len(shapes)), shapes)
    style.log_scale(right, "y")
    style.label(
        right,
        "Other shapes: a point for each D",
        "network",
        "speed-up over the fastest peer (times)",
    )
    picture.legend(*right.get_legend_handles_labels(), loc="lower right", ncols=4, frameon=False)
    write_bytes("plots/benchmarks.png", picture.png())


def _best_peer(costs):
    return min(cost for name, cost in costs.items() if name != "fastbp")


if __name__ == "__main__":
    {"homework": homework, "speed": speed}[sys.argv[1]](*sys.argv[2:])
