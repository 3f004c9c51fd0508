"""What every problem has: three sets of samples, a goal and defaults."""

from dataclasses import dataclass
from enum import Enum

from fastbp.base.samples import Samples
from fastbp.tables.columns import Column, numbered_columns
from fastbp.training.defaults import Preset


class Goal(Enum):
    """What counts as success, and so what is measured and told of a result."""

    EXACT_SOLUTION = "a loss of next to 0"
    WHOLE_NUMBERS = "outputs that round to their targets"
    RIGHT_CLASSES = "as many samples as possible in their own class"
    CLOSE_FIT = "a smaller error than simpler models have"


@dataclass(frozen=True)
class Problem:
    name: str
    training: Samples
    validation: Samples
    test: Samples  # the generalization set: nothing is chosen on it
    goal: Goal
    preset: Preset
    columns: tuple[Column, ...] = numbered_columns(2)
    target: str = "t"

    @property
    def sets(self) -> dict[str, Samples]:
        return {"training": self.training, "validation": self.validation, "test": self.test}
