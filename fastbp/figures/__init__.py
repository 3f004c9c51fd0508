"""Pictures of a run. Each function returns a matplotlib Figure, which a notebook shows as it is."""

from fastbp.figures.curves import loss
from fastbp.figures.diagram import network
from fastbp.figures.grid import search
from fastbp.figures.surface import animate, fit

__all__ = ["animate", "fit", "loss", "network", "search"]
