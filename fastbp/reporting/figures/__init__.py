"""Pictures of a run. Each function returns a matplotlib Figure, which a notebook shows as it is."""

from fastbp.reporting.figures import isolation  # noqa: F401 (it must be first to import matplotlib)
from fastbp.reporting.figures.classes import confusion
from fastbp.reporting.figures.curves import loss, losses
from fastbp.reporting.figures.diagram import network
from fastbp.reporting.figures.fitted import animate, fit, fits
from fastbp.reporting.figures.grid import search
from fastbp.reporting.figures.inside import gradients, steps

__all__ = [
    "animate", "confusion", "fit", "fits", "gradients", "loss", "losses", "network", "search",
    "steps",
]  # fmt: skip
