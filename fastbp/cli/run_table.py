"""`run` on a table."""

import argparse

from fastbp.cli import running, table_problem
from fastbp.cli.run_built_in import SearchSteps
from fastbp.cli.setting_options import given_settings


def main(arguments: argparse.Namespace) -> None:
    given, problem = given_settings(arguments), table_problem.read(arguments)
    running.carry_out(SearchSteps(problem, given), problem.name, arguments)
