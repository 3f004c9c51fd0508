"""The public name of reporting/figures/."""

from fastbp.reporting.figures import animate, fit, loss, network, search

__all__ = ["animate", "fit", "loss", "network", "search"]
