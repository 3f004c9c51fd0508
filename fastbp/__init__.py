"""Backpropagation for a one-hidden-layer ReLU network, as literal loops compiled by Numba."""

from fastbp.errors import FastbpWarning, Interrupted, TrainingError
from fastbp.network import Network, load

__version__ = "0.1.0"
__all__ = ["FastbpWarning", "Interrupted", "Network", "TrainingError", "load"]
