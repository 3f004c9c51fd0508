"""The public name of workflows/study/."""

from fastbp.workflows.study import Study, measure

__all__ = ["Study", "measure"]
