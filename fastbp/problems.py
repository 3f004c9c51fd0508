"""The public name of workflows/problems/."""

from fastbp.workflows.problems import *  # noqa: F403
from fastbp.workflows.problems import __all__ as __all__
