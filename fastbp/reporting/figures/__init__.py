"""Pictures of a run. Each function returns a matplotlib Figure, which a notebook shows as it is."""

from fastbp.reporting.figures import isolation  # noqa: F401 (it must be first to import matplotlib)
from fastbp.reporting.figures.curves import loss
from fastbp.reporting.figures.diagram import network
from fastbp.reporting.figures.grid import search
from fastbp.reporting.figures.surface import animate, fit

__all__ = ["animate", "fit", "loss", "network", "search"]
