"""Putting a Question to a user who is at a terminal."""

import argparse
import os
import sys

from fastbp.base.errors import Question
from fastbp.cli.console import note, shell_line, tell


def can_ask(arguments: argparse.Namespace) -> bool:
    """The command starts again with the answer, so its tables must be there to read twice."""
    paths = (vars(arguments).get(name) for name in ("problem", "table", "validation", "test"))
    is_terminal = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
    return is_terminal and all(os.path.isfile(path) for path in paths if path)


def ask(question: Question) -> list[str]:
    """The options of the answer that the user picks. Without one, the question is raised again."""
    answers = {str(number): answer for number, answer in enumerate(question.answers, 1)}
    choices = (f"  {k}. {shell_line(a.options)}  {a.meaning}" for k, a in answers.items())
    tell("\n".join([question.args[0], *question.excerpt, *choices]))
    while True:
        print("Type a number, or just Enter to stop: ", end="", file=sys.stderr, flush=True)
        if not (typed := sys.stdin.readline().strip()):
            raise question
        if typed in answers:
            note(f"next time, pass {shell_line(answers[typed].options)}")
            return list(answers[typed].options)
