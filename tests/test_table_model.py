"""A table's model that is put together by hand, against the same rules worked out cell by cell."""

import json
import math

import numpy as np
import pytest

import fastbp
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part, TargetScale
from fastbp.tables.columns import Column
from fastbp.tables.dates import DateStyle

pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")

COLUMNS = Column("size"), Column("colour", ("blue", "red")), Column("day", dates=DateStyle("dmy"))
INPUTS = [
    Input(Rule.SQUASH, 0, low=0, high=10, shift=4, factor=0.5, fill=0.25),
    Input(Rule.RAMP, 0, low=2, high=3, shift=2.5),
    Input(Rule.GAP, 0, shift=0.125, fill=0.875),
    Input(Rule.MATCH, 1, low=1, shift=0.5, factor=2, fill=0.125),
    Input(Rule.LOOKUP, 1, low=1, fill=-1),
    Input(Rule.RAMP, 2, low=0, high=1, period=7),
]
FRAME = pandas.DataFrame(
    {
        "day": ["05.01.1970", "13.01.1970", None, "01.01.1970"],
        "other": 0,
        "colour": ["red", " Blue", "green", None],
        "size": [2.25, np.nan, 30.0, 7.0],
    }
)


def squashed(u):
    return u / math.sqrt(1 + (u / 3) ** 2)


ENCODED = [
    [squashed(-0.875), -0.25, -0.125, 1, 30, 4 / 7],
    [0.25, 0, 0.875, -1, 20, 5 / 7],
    [squashed(3), 0.5, -0.125, 0.125, -1, 0],
    [squashed(1.5), 0.5, -0.125, 0.125, -1, 0],
]


def small_model():
    rng = np.random.default_rng(0)

    def member():
        layers = [(rng.normal(size=(n, m)) / 9, rng.normal(size=n)) for n, m in ((3, 6), (1, 3))]
        return fastbp.Network.from_layers(layers, "tanh")

    encoding, one = Encoding.of(INPUTS, [10, 20, 30]), np.ones(1)
    logarithmic = TargetScale(one, one, 9 * one, one)
    line = fastbp.Network.from_layers([([[2.0]], [0.0])])
    return fastbp.TableModel(
        columns=COLUMNS,
        targets=("price",),
        parts=(
            Part("plain", encoding, (member(), member()), TargetScale(5 * one, 2 * one), 0.75),
            Part("logarithmic", encoding, (member(),), logarithmic, 0.25),
        ),
        trend=Part("trend", Encoding.of([Input(Rule.RAMP, 0, 10, 20, shift=10)]), (line,)),
        deviation=Part("deviation", encoding, (member(),), logarithmic),
        floor=0 * one,
        ranges=np.array([[0, 10], [0, 1], [0, 20.0]]),
        had_gaps=np.array([True, True, False]),
    )


def test_predictions_follow_the_rules_and_survive_saving(tmp_path):
    model = small_model()
    (a, b), (c,) = ([m.predict(ENCODED) for m in part.members] for part in model.parts)
    expected = 0.75 * (5 + a + b) + 0.25 * (np.exp(1 + c) - 1) + [0, 0, 20, 0]
    assert model.predict(FRAME) == pytest.approx(expected, rel=1e-13)
    model.save(tmp_path / "model.json")
    again = fastbp.load(tmp_path / "model.json").predict(FRAME, return_std=True)
    assert np.array_equal(again, model.predict(FRAME, return_std=True))


def test_each_row_outside_the_training_data_is_flagged():
    assert small_model().outside(FRAME).tolist() == [
        "",
        "",
        "size is far above the training range and colour has an unseen category"
        " and day is missing, and never was in training",
        "",
    ]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda c: c["parts"][0]["inputs"].pop(), "one shape, with 5 inputs"),
        (lambda c: c["parts"][0]["members"].clear(), "one shape"),
        (lambda c: c["parts"][0]["lookup"].pop(), "'lookup' lacks"),
        (lambda c: c["parts"].clear(), "must not be empty"),
        (lambda c: c["columns"].pop(), "'ranges' has shape"),
        (lambda c: c["trend"]["inputs"][0].__setitem__(1, 3), "column that does not exist"),
        (lambda c: c["parts"][1]["target_scale"].pop("offset"), "'offset' is missing"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    small_model().save(file := tmp_path / "model.json")
    damage(content := json.loads(file.read_text()))
    file.write_text(json.dumps(content))
    with pytest.raises(ValueError, match=message):
        fastbp.load(file)


def test_truth_values_may_come_as_numbers():
    codes = Column("new", ("False", "True")).codes(["1", "0.0", "TRUE", "2"])
    assert codes.tolist() == [1, 0, 1, -1]
