"""The public name of workflows/problems/."""

from fastbp.workflows.problems import Problem, multiplication, multiplication_table, table, xor

__all__ = ["Problem", "multiplication", "multiplication_table", "table", "xor"]
