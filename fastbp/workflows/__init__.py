"""Whole jobs: the homework's problems, fitting a table, and the study."""
