"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_ELSEWHERE = ROOT / "docs" / "lessons.md"  # test_lessons.py runs it, and checks what it teaches
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_examples(text, fastbp_command):
    """Python blocks run in order. So do `$ fastbp` commands, whose shown output must be real."""
    names = {}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, "an example", "exec"), names)
        elif language == "console":
            for example in code.split("$ fastbp ")[1:]:
                command, *shown = example.splitlines()
                diverges = any(line.startswith("error: training diverged") for line in shown)
                printed = fastbp_command(command, status=int(diverges))
                for line in set(shown) - {"…"}:
                    assert line in (printed.out + printed.err).splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(fastbp_command, page):
    text = page.read_text(encoding="utf-8")
    if page != RUN_ELSEWHERE:
        run_examples(text, fastbp_command)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
