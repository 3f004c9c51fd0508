"""`study`: per-sample against batch training, measured on this machine."""

import argparse
import json
from pathlib import Path

from fastbp import tables
from fastbp.base.files import write_bytes, write_text
from fastbp.cli import folder, table_sets
from fastbp.cli.console import note, progress_bar, say, say_table
from fastbp.cli.parsing import add_json_option, batch_size, list_of, widths
from fastbp.cli.problem_options import add_problem_options, built_in, names_a_table
from fastbp.cli.setting_options import READING
from fastbp.workflows import study
from fastbp.workflows.fitting import own_network
from fastbp.workflows.study.results import CONTENDERS, CSV_HEADER, Study

RESULTS = (
    "study.csv", "conclusions.txt", "study-batch-size.png", "study-hidden.png",
    "study-samples.png", "study-learning.png", "study-compiling.png",
)  # fmt: skip

NETWORK = ("layers", "activation", "output", "dtype")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problem", metavar="xor|mul|TABLE", nargs="?", default="mul", help="(default: mul)"
    )
    parser.add_argument(
        "--hidden", type=int, metavar="N", help="hidden units N (default: as for run)"
    )
    for name in NETWORK:
        reading = {"type": widths, "metavar": "N,..."} if name == "layers" else READING[name]
        parser.add_argument(f"--{name}", help="(default: as for run)", **reading)
    parser.add_argument(
        "--batch-sizes", "--batch-size", type=list_of(batch_size), metavar="B,...",
        help="samples in the sum of (7): numbers or full (default: 1, 2, 4, … and D)",
    )  # fmt: skip
    parser.add_argument(
        "--seconds", type=float, default=60, help="about how long to measure (default: 60)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="decides the data and the starts (default: 0)"
    )
    parser.add_argument("--no-plots", action="store_true", help="skip the figures (default: off)")
    folder.add_out_option(parser)
    add_json_option(parser)
    add_problem_options(parser)


def main(arguments: argparse.Namespace) -> None:
    network = {name: vars(arguments)[name] for name in NETWORK}
    if names_a_table(arguments):
        sets = table_sets.read(arguments, network)
        problem = own_network.as_problem(sets, arguments.output, arguments.seed)
    else:
        problem = built_in(arguments)
    with folder.claim(arguments.out, "study") as out:
        with progress_bar("measuring") as progress:
            options = arguments.hidden, arguments.batch_sizes, arguments.seconds, arguments.seed
            found = study.measure(problem, *options, progress, **network)
        if found.D < len(problem.training.t):
            note(f"used {found.D:,} of the {len(problem.training.t):,} training rows")
        conclusions = found.conclusions()
        width = max(len(question) for question, _ in conclusions)
        text = "".join(f"{question:{width}}  {answer}\n" for question, answer in conclusions)
        with folder.staged(out, RESULTS) as stage:
            rows = ([row.get(name) for name in CSV_HEADER] for row in found.rows())
            tables.write_csv(stage.path / "study.csv", CSV_HEADER, rows)
            write_text(stage.path / "conclusions.txt", text)
        try:
            if not arguments.no_plots:
                _draw(found, out)
        finally:
            _print(found, text, out, arguments.json)


def _draw(found: Study, out: Path) -> None:
    with folder.drawing(out) as stage:
        from fastbp.reporting.figures.study import pictures

        for name, picture in pictures(found).items():
            write_bytes(stage.path / name, picture.png())


def _print(found: Study, text: str, out: Path, as_json: bool) -> None:
    times = {name: found.by_batch_size(name) for name in CONTENDERS}
    if as_json:
        conclusions = dict(found.conclusions())
        say(json.dumps({"ns_per_sample": times, "conclusions": conclusions, "out": str(out)}))
        return
    say(f"{found.problem}: nanoseconds per sample, {found.architecture} network, D = {found.D:,}")
    say_table(
        ["batch size", *CONTENDERS.values()],
        ([f"{B:,}", *(f"{mine[B]:,.1f}" for mine in times.values())] for B in times["simd"]),
    )
    say(f"\n{text}\nWrote {out}.")
