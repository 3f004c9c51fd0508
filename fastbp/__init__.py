"""Backpropagation for small networks, as literal loops compiled by Numba."""

import importlib

# Nothing slow is imported until it is used, so that the command line handles Ctrl-C from its first
# moment. Even `typing` would take too long, and type checkers know this constant by its name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastbp.base.errors import EditError, FastbpWarning, Interrupted, TrainingError
    from fastbp.model.ensemble.table_model import TableModel
    from fastbp.model.explanation import explain
    from fastbp.model.gradient_check import check_gradient
    from fastbp.model.loading import load
    from fastbp.model.network import Network
    from fastbp.training.run import Run
    from fastbp.training.searching import Search, search
    from fastbp.training.settings import Settings
    from fastbp.training.single import train

__version__ = "0.2.0"
__all__ = [
    "EditError",
    "FastbpWarning",
    "Interrupted",
    "Network",
    "Run",
    "Search",
    "Settings",
    "TableModel",
    "TrainingError",
    "check_gradient",
    "explain",
    "load",
    "search",
    "train",
]
_NAMES_BY_MODULE = {
    "base.errors": ("EditError", "FastbpWarning", "Interrupted", "TrainingError"),
    "model.explanation": ("explain",),
    "model.gradient_check": ("check_gradient",),
    "model.ensemble.table_model": ("TableModel",),
    "model.loading": ("load",),
    "model.network": ("Network",),
    "training.run": ("Run",),
    "training.single": ("train",),
    "training.searching": ("Search", "search"),
    "training.settings": ("Settings",),
}
_MODULES = ("estimator", "export", "figures", "problems", "study", "tables", "training")


def __getattr__(name: str) -> "Any":
    if name in _MODULES:
        return importlib.import_module(f"fastbp.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'fastbp' has no attribute {name!r}")
    # All names load together, because threads that import in different orders can deadlock.
    for home, names in _NAMES_BY_MODULE.items():
        module = importlib.import_module(f"fastbp.{home}")
        globals().update({each: getattr(module, each) for each in names})
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
