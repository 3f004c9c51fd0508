"""`run`: train, print the results and write one folder."""

import argparse

from fastbp.cli import folder
from fastbp.cli.parsing import add_json_option
from fastbp.cli.problem_options import BUILT_IN, add_problem_options, names_a_table
from fastbp.cli.setting_options import add_setting_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problem",
        metavar="PROBLEM",
        help=f"{', '.join(BUILT_IN)}, or the file of a table; - is standard input",
    )
    folder.add_out_option(parser)
    add_json_option(parser)
    drawing = parser.add_mutually_exclusive_group()
    drawing.add_argument(
        "--no-plots", action="store_true", help="skip the figures and the report (default: off)"
    )
    drawing.add_argument(
        "--animate", action="store_true", help="also write training.gif (default: off)"
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="train on this Dask cluster (default: on this machine)",
    )
    add_setting_options(parser)
    add_problem_options(parser)


def main(arguments: argparse.Namespace) -> None:
    if names_a_table(arguments):  # each kind of run pays only for its own imports
        from fastbp.cli import run_table

        run_table.main(arguments)
    else:
        from fastbp.cli import run_built_in

        run_built_in.main(arguments)
