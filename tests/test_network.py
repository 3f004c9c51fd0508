"""`Network`."""

import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastbp
from tests.helpers import homework_network, smooth_data
from tests.models import random_network

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1.json"


def test_extrapolation_is_answered_and_noted_once(recwarn):
    warnings.simplefilter("ignore", ResourceWarning)  # from whatever earlier tests left to collect
    x, t = smooth_data(200, 2)
    network = fastbp.train(x, t, epochs=5).network
    network.predict(1.1 * x)
    assert not recwarn
    assert np.isfinite(network.predict([[0, 500], [0, 900], [-70, 0]])).all()
    (warning,) = recwarn
    assert "extrapolating: x1 = -70" in str(warning.message)
    assert warning.filename == __file__


@pytest.mark.parametrize(
    ("x", "message"),
    [([[1, 2]], r"shape \(1, 2\)"), ([[1, 2, 3], [1, np.nan, 3]], r"NaN at \[1, 1\]")],
)
def test_bad_inputs_to_predict(x, message):
    with pytest.raises(ValueError, match=message):
        fastbp.load(FORMAT_1).predict(x)


@pytest.mark.parametrize("engine", ["simd", "numpy"])
def test_predict_holds_no_rows_by_units_array(engine):
    network, x = homework_network(np.ones(401), 2, "linear"), np.ones((300_000, 2))
    network.predict(x[:1], engine=engine)
    tracemalloc.start()
    y = network.predict(x, engine=engine)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (y == 301).all()
    assert peak < 0.25 * 300_000 * 100 * 8


def test_names_may_be_given_plainly_and_always_survive_saving(tmp_path):
    fastbp.Network([[1, 2]], [0], [1], 0, columns=["a", "b"], target=3).save(tmp_path / "m.json")
    network = fastbp.load(tmp_path / "m.json")
    assert ([column.name for column in network.columns], network.target) == (["a", "b"], "3")


def test_weights_must_fit_their_architecture():
    architecture = fastbp.load(FORMAT_1).architecture
    with pytest.raises(ValueError, match=r"shape \(3,\), which does not fit <Network 3-2-1"):
        fastbp.Network.from_theta(architecture, np.ones(3))


@pytest.mark.parametrize(("output", "key"), [("softmax", "classes"), ("linear", "targets")])
def test_loss_matches_a_frame_of_targets_by_name(output, key):
    nameless, x = random_network([2, 3, 3], output=output), smooth_data(6, 2)[0]
    named, t = nameless.but(**{key: ("a", "b", "c")}), np.eye(3)[[0, 1, 2, 2, 0, 0]]
    frame, expected = pd.DataFrame(t, columns=["a", "b", "c"]), nameless.loss(x, t)
    assert named.loss(x, frame[["c", "a", "b"]]) == expected != named.loss(x, t[:, [2, 0, 1]])
    assert nameless.loss(x, frame) == named.loss(x, pd.DataFrame(t)) == expected
    with pytest.raises(ValueError, match="has no column 'b'"):
        named.loss(x, frame.rename(columns={"b": "d"}))
