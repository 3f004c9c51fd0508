"""The public name of reporting/figures/."""

from fastbp.reporting.figures import *  # noqa: F403
from fastbp.reporting.figures import __all__ as __all__
