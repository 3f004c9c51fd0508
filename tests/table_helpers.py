"""What the tests of tables look at in a result."""

import numpy as np


def numbers(data):
    return np.column_stack(data.samples).tolist()


def names(data):
    return [column.name for column in data.columns] + [data.target]


def notes(data):
    return "\n".join(data.notes)
