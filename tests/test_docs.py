"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(fastbp_command, page):
    """Python blocks run in order. So do `$ fastbp` commands, whose shown output must be real."""
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for example in code.split("$ fastbp ")[1:]:
                command, *shown = example.splitlines()
                printed = fastbp_command(command)
                for line in set(shown) - {"…"}:
                    assert line in (printed.out + printed.err).splitlines()
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
