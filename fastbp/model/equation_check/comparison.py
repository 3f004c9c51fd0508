"""One quantity as a file computes it, beside what a judge says that it should be."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastbp.base.samples import Floats

TWIN, TEXTBOOK, SLOPES = "the NumPy twin", "the textbook", "finite differences"
TOLERANCES = {TWIN: 1e-9, TEXTBOOK: 1e-9, SLOPES: 1e-5}
STEP = 1e-6


class Comparison(NamedTuple):
    equation: str
    quantity: str
    judge: str
    got: Any
    expected: Any
    entry: str = ""  # the activation, output or optimizer, in a file that has several

    @property
    def gaps(self) -> Floats:
        """Relative to the expected values. A NaN counts as infinitely far off."""
        gaps = np.abs(np.subtract(self.got, self.expected)) / (1 + np.abs(self.expected).max())
        return np.nan_to_num(np.ravel(gaps), nan=np.inf)

    @property
    def agrees(self) -> bool:
        return bool(self.gaps.max() <= TOLERANCES[self.judge])

    def __str__(self) -> str:
        both = np.broadcast_arrays(self.got, self.expected)
        got, expected = (np.ravel(values)[self.gaps.argmax()] + 0.0 for values in both)
        digits = next((n for n in range(6, 17) if f"{got:.{n}g}" != f"{expected:.{n}g}"), 6)
        return (
            f"{self.equation}  {self.quantity}{f' for {self.entry}' if self.entry else ''} is "
            f"{got:.{digits}g}; by {self.judge} it is {expected:.{digits}g}"
        )


def slopes(function: Callable[..., Any], at: Floats) -> Floats:
    """By central differences: a row for each entry of `at`."""
    steps = STEP * np.eye(len(at))
    return np.array([function(at + step) - function(at - step) for step in steps]) / (2 * STEP)
