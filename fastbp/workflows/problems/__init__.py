"""What can be solved: one file for each problem, with its data and its defaults.

The defaults are presets, which are data. training/defaults.py applies them.
"""

from fastbp.workflows.problems.multiplication import multiplication, multiplication_table
from fastbp.workflows.problems.problem import Goal, Problem
from fastbp.workflows.problems.shapes import circles, moons, spirals
from fastbp.workflows.problems.sine import sine
from fastbp.workflows.problems.xor import xor

__all__ = [
    "Goal", "Problem", "circles", "moons", "multiplication", "multiplication_table", "sine",
    "spirals", "xor",
]  # fmt: skip
