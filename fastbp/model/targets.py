"""Targets as the equations take them, D×K numbers, from what users give: numbers or labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Floats
from fastbp.tables import frames
from fastbp.tables.columns import Column

Classes = tuple[Any, ...]  # labels: all of them text, or all whole numbers or truth values


def find_classes(*targets: np.ndarray) -> Classes:
    """The labels that occur, in order. A matrix of probabilities has the classes 0 to K − 1."""
    if targets[0].ndim == 2:
        return tuple(range(targets[0].shape[1]))
    classes = checked_classes({label for t in targets if t.ndim == 1 for label in _distinct(t)[0]})
    if len(classes) < 2:
        raise ValueError(f"softmax needs two classes or more, but every label is {classes[0]!r}")
    return tuple(sorted(classes))


def checked_classes(labels: Any) -> Classes:
    """Labels as plain Python values, in the order given."""
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    plain = [int(v) if isinstance(v, float) and v.is_integer() else v for v in plain]
    if odd := [label for label in plain if not isinstance(label, int | str)]:
        raise ValueError(
            f"a class label must be text or a whole number, not {odd[0]!r}; "
            "to predict a quantity, use the linear output"
        )
    if len({isinstance(label, str) for label in plain}) > 1:
        raise ValueError("the class labels mix text and numbers")
    limits.require_at_most("classes", len(plain), limits.OUTPUTS)
    return tuple(plain)


def as_labels(values: list[Any]) -> Classes:
    """Any distinct values as classes. Those that a model file has no label for become text."""
    try:
        return checked_classes(values)
    except ValueError:
        return checked_classes(map(str, values))


def numbered_targets(count: int) -> tuple[str, ...]:
    """t1 to tK, for several outputs that have no names."""
    return tuple(f"t{k + 1}" for k in range(count))


def has_several_columns(t: Any) -> bool:
    """Whether t is a DataFrame of several columns."""
    return frames.is_frame(t) and np.ndim(t) == 2 and t.shape[1] > 1


def in_output_order(t: Any, outputs: Sequence[Any]) -> Any:
    """A DataFrame of several targets is matched by name with the outputs' names, or classes."""
    if len(outputs) < 2 or not has_several_columns(t):
        return t
    names, K = tuple(map(str, outputs)), len(outputs)
    are_made_up = names in (numbered_targets(K), tuple(map(str, range(K))))
    if are_made_up and not set(map(str, t.columns)) & set(names):
        return t
    return frames.matrix(t, [Column(name) for name in names])


def target_matrix(t: np.ndarray, output: str, classes: Classes | None, name: str = "t") -> Floats:
    """D×K. A label becomes a row of zeros with a 1 at its class."""
    if classes and t.ndim == 1:
        labels, codes = _distinct(t)
        places = {label: k for k, label in enumerate(classes)}
        if unknown := [label for label in labels if label not in places]:
            raise ValueError(
                f"{name} has the label {unknown[0]!r}, which is not one of the classes"
            )
        limits.require_memory("a row of targets for each label", 8 * len(t) * len(classes))
        matrix = np.zeros((len(t), len(classes)))
        matrix[np.arange(len(t)), np.array([places[label] for label in labels])[codes]] = 1.0
        return matrix
    matrix = t.reshape(len(t), -1)
    if output in ("sigmoid", "softmax") and not 0 <= matrix.min() <= matrix.max() <= 1:
        raise ValueError(
            f"a {output} output gives probabilities, so {name} must lie from 0 to 1, but it runs "
            f"from {matrix.min():g} to {matrix.max():g}; for class labels, give the softmax output "
            "one label a sample"
        )
    if output == "softmax" and np.abs(matrix.sum(axis=1) - 1).max() > 1e-5:
        raise ValueError(f"for softmax, each row of {name} must add up to 1, or be one label")
    return matrix


def _distinct(t: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The different labels, and for each sample the index of its own."""
    try:
        labels, codes = np.unique(t, return_inverse=True)
    except TypeError:
        raise ValueError("the class labels have gaps, or mix text and numbers") from None
    if any(label is None or label != label for label in labels):
        raise ValueError("the class labels have gaps")
    return labels.tolist(), codes
