"""A program that followed an earlier release's manual keeps working."""

from pathlib import Path

import pytest

from tests.test_docs import run_examples

EXAMPLES = (Path(__file__).parent / "fixtures" / "examples-0.1.0.md").read_text(encoding="utf-8")
PAGES = dict(page.split("\n", 1) for page in EXAMPLES.split("\n## ")[1:])


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_0_1_0(fastbp_command, page):
    assert "```" in PAGES[page]
    run_examples(PAGES[page], fastbp_command)
