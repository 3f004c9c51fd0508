"""Models with random weights."""

import itertools

import numpy as np
import pandas as pd

from fastbp import Network, TableModel
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part, TargetScale
from fastbp.tables.columns import Column
from fastbp.tables.dates import DateStyle

# Each would end a comment or a string, if it were copied into source code.
CATEGORIES = ('"}; #error', "*/ é\\", "??/ {{ 7 }}")
FIELDS = (
    Column("pressure"),
    Column("kind", CATEGORIES),
    Column("*/ size"),
    Column("day", dates=DateStyle("ymd")),
    Column("region", ("north", "south")),
)
INPUTS = (
    Input(Rule.MATCH, 1, low=2, shift=0.3, factor=2, fill=0.1),
    Input(Rule.SQUASH, 0, 101_280.3, 101_390.7, shift=101_325.1, factor=0.05, fill=0.2),
    Input(Rule.RAMP, 3, low=0, high=1, shift=0.5, period=7, fill=0.3),
    Input(Rule.LOOKUP, 4, low=3, shift=0.1, factor=0.7, fill=0.4),
    Input(Rule.RAMP, 2, 0.3, 0.3 + 1e-12, shift=0.3, factor=1e12, fill=0.5),  # a step, in effect
    Input(Rule.GAP, 0, shift=0.2, factor=1.5, fill=0.6),
    Input(Rule.RAMP, 3, 0.25, 0.5, shift=0.25, factor=4, period=365.2425),
    Input(Rule.GAP, 1, fill=0.7),
    Input(Rule.RAMP, 3, 19_100, 19_200, shift=19_100, factor=-0.01),
    Input(Rule.LOOKUP, 1, low=0, fill=0.8),
    Input(Rule.RAMP, 2),
)


def random_network(sizes, activation="relu", output="linear", seed=0, **description):
    rng = np.random.default_rng(seed)
    layers = [
        (rng.normal(size=(units, below)) * 2 / np.sqrt(below), rng.normal(size=units))
        for below, units in itertools.pairwise(sizes)
    ]
    return Network.from_layers(layers, activation, output, **description)


def random_table_model(task):
    """`task` is "one number", "two numbers", "two classes" or "three classes"."""
    K, for_classes = ["one", "two", "three"].index(task.split()[0]) + 1, "classes" in task
    encoding, each = Encoding.of(INPUTS, [0.5, -1, 2, 1.5, -0.25]), np.arange(1.0, K + 1)
    seeds, output = itertools.count(), "softmax" if for_classes else "linear"

    def part(name, count, layers, activation, share, scale, output=output, K=K):
        sizes = [len(INPUTS), *layers, K]
        members = [random_network(sizes, activation, output, next(seeds)) for _ in range(count)]
        return Part(name, encoding, tuple(members), None if for_classes else scale, share)

    last = {"output": "sigmoid", "K": 1} if task == "two classes" else {}
    logarithmic = TargetScale(each / 2, each / 3, ceiling=each + 1, offset=each)
    line = random_network([1, K])
    line.layers[0].b[:] = 0
    trend = Part("trend", Encoding.of([Input(Rule.RAMP, 2, low=1, high=2, shift=1)]), (line,))
    return TableModel(
        columns=FIELDS,
        targets=("kind of */ t",) if for_classes else ("a", "b")[:K],
        classes=("x", "y", "z")[:K] if for_classes else None,
        parts=(
            part("*/ first", 3, [5, 4], "silu", 0.5, TargetScale(each, 2 * each)),
            part("second", 1, [], "relu", 0.2, None),
            part("third", 2, [3], "tanh", 0.3, logarithmic, **last),
        ),
        trend=None if for_classes else trend,
        floor=None if for_classes else 0 * each,
        ranges=np.array([[101_290, 101_380], [0, 2], [-1, 1], [19_000, 19_800], [0, 1]], float),
        had_gaps=np.ones(len(FIELDS), bool),
    )


def random_rows(count):
    """For `random_table_model`, with gaps, unseen categories and numbers that float32 holds."""
    rng = np.random.default_rng(1)
    columns = [
        (101_325 + 40 * rng.normal(size=count)).astype(np.float32).astype(float),
        rng.choice([*CATEGORIES, "new"], count),
        rng.normal(size=count).astype(np.float32).astype(float),
        rng.integers(18_900, 19_900, count).astype("datetime64[D]").astype("datetime64[s]"),
        rng.choice(["north", "south", "west"], count),
    ]
    frame = pd.DataFrame(
        {field.name: values for field, values in zip(FIELDS, columns, strict=True)}
    )
    return frame.mask(rng.uniform(size=frame.shape) < 0.15)
