"""`Network`, and model.json."""

import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import fastbp
from fastbp.base import limits
from fastbp.model.columns import Column
from tests.helpers import homework_network, smooth_data

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1.json"
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def test_a_format_1_file_opens_whole(tmp_path):
    """Every later release must pass this, with the fixture as it is."""
    network = fastbp.load(FORMAT_1)
    assert network.columns == (Column("speed"), Column("fuel", ("diesel", "petrol")))
    assert (network.target, network.output, network.status) == ("range", "relu", "finished")
    # h = (relu(−1 + 0.5·4 + 1), relu(0.25 − 0.25·4)) = (2, 0), so y = 0.1 + 3·2.
    assert network.predict([[4, 1, 0]]).tolist() == [6.1]
    network.save(tmp_path / "again.json")
    before, after = (json.loads(path.read_text()) for path in (FORMAT_1, tmp_path / "again.json"))
    assert all(after[key] == before[key] for key in before.keys() - {"format"})


@given(
    w1=arrays(float, (3, 2), elements=FINITE),
    rest=arrays(float, 7, elements=FINITE),
    name=st.text(),
)
def test_saving_keeps_every_bit(tmp_path_factory, w1, rest, name):
    path = tmp_path_factory.getbasetemp() / "saved.json"
    fastbp.Network(w1, rest[:3], rest[3:6], rest[6], "relu", target=name).save(path)
    loaded = fastbp.load(path)
    assert loaded.w1.tobytes() == w1.tobytes()
    assert np.r_[loaded.b2, loaded.w2, loaded.b3].tobytes() == rest.tobytes()
    assert (loaded.output, loaded.target) == ("relu", name)


def test_unknown_keys_are_ignored_and_only_the_weights_are_needed(tmp_path):
    content = json.loads(FORMAT_1.read_text())
    needed = {key: content[key] for key in ("format", "output", "w1", "b2", "w2", "b3")}
    (tmp_path / "m.json").write_text(json.dumps(needed | {"__class__": "os.system", "new": [1]}))
    assert fastbp.load(tmp_path / "m.json").predict([4, 1, 0]).tolist() == [6.1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format, 3, is newer"),
        ({"format": None}, "not a fastbp model"),
        ({"w2": None}, "'w2' is missing"),
        ({"w2": [1]}, r"\(2, 3\), \(2,\) and \(1,\)"),
        ({"w1": [[1, 2, 3], [4]]}, "w1 must be a rectangular"),
        ({"b2": [float("nan"), 0]}, "b2 has NaN"),
        ({"b2": ["1", "2"]}, "b2 must be"),
        ({"b3": [1, 2]}, "b3 must be one number"),
        ({"b3": 10**400}, "b3 must hold"),
        ({"output": "tanh"}, "output must be"),
        ({"columns": [{"name": "a"}]}, "columns make 1 inputs"),
        ({"columns": [3]}, "'columns'"),
        ({"ranges": [1, 2]}, "ranges has shape"),
        ({"scaling": {"x_shift": [0], "x_scale": [0], "t_shift": 0, "t_scale": 1}}, "positive"),
        ({"settings": 3}, "'settings' must be an object"),
        ({"losses": {"test": float("nan")}}, "losses"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        fastbp.load(tmp_path / "m.json")


def test_a_file_cut_anywhere_or_of_another_kind_is_refused(tmp_path):
    text = FORMAT_1.read_bytes().rstrip()
    for content in [
        *(text[:cut] for cut in range(0, len(text), 7)),
        pickle.dumps(print),
        b"[" * 10**5,
    ]:
        (tmp_path / "m.json").write_bytes(content)
        with pytest.raises(ValueError, match="cut short, or is not JSON"):
            fastbp.load(tmp_path / "m.json")


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "m.json", "wb") as file:
        file.truncate(limits.MODEL_BYTES + 1)
    with pytest.raises(ValueError, match="too many bytes"):
        fastbp.load(tmp_path / "m.json")


def test_extrapolation_is_answered_and_noted_once(recwarn):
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
