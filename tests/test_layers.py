"""Imports point one way, and only the command line prints."""

import ast
from pathlib import Path

import pytest

import fastbp

PACKAGE = Path(fastbp.__file__).parent
# From the top down. A module may import from its own folder and from any that comes later.
LAYERS = """
    __main__ cli __init__ estimator export figures problems study
    reporting workflows training model tables engines base
""".split()  # noqa: SIM905


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module == "fastbp":
            yield from (alias.name for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("fastbp."):
            yield node.module.split(".")[1]


@pytest.mark.parametrize(
    "layer", sorted({path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")})
)
def test_a_layer(layer):
    name = layer.removesuffix(".py")
    for path in [PACKAGE / layer] if layer.endswith(".py") else (PACKAGE / layer).rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        assert set(imported(tree)) <= set(LAYERS[LAYERS.index(name) :]), path
        assert name == "cli" or "print" not in {
            getattr(node, "id", None) for node in ast.walk(tree)
        }
