"""Backpropagation for a one-hidden-layer ReLU network, as literal loops compiled by Numba."""

import importlib
from types import ModuleType

from fastbp.base.errors import FastbpWarning, Interrupted, TrainingError
from fastbp.model.explanation import explain
from fastbp.model.gradient_check import check_gradient
from fastbp.model.network import Network, load
from fastbp.training import Run, train
from fastbp.training.searching import Search, search
from fastbp.training.settings import Settings

__version__ = "0.1.0"
__all__ = [
    "FastbpWarning",
    "Interrupted",
    "Network",
    "Run",
    "Search",
    "Settings",
    "TrainingError",
    "check_gradient",
    "explain",
    "load",
    "search",
    "train",
]


def __getattr__(name: str) -> ModuleType:
    """Parts that are slow to import, or rarely needed, load when they are first used."""
    if name in ("estimator", "export", "figures", "problems", "study", "tables"):
        return importlib.import_module(f"fastbp.{name}")
    raise AttributeError(f"module 'fastbp' has no attribute {name!r}")
