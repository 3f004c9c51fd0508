"""model.json. Every later release must open the fixtures as they are."""

import copy
import json
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import fastbp
from fastbp.base import limits
from fastbp.tables.columns import Column
from tests.models import random_network

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1, FORMAT_2 = FIXTURES / "format-1.json", FIXTURES / "format-2.json"
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def test_a_format_1_file_opens_whole(tmp_path):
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
        ({"format": 4}, "format, 4, is newer"),
        ({"format": None}, "not a fastbp model"),
        ({"w2": None}, "'w2' is missing"),
        ({"w2": [1]}, r"\(2, 3\), \(2,\) and \(1,\)"),
        ({"w1": [[1, 2, 3], [4]]}, "w1 must be a rectangular"),
        ({"b2": [float("nan"), 0]}, "b2 has NaN"),
        ({"b2": ["1", "2"]}, "b2 must be"),
        ({"b3": [1, 2]}, "b3 must be one number"),
        ({"b3": 10**400}, "b3 must hold"),
        ({"output": "sigmoid"}, "output must be linear or relu"),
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


def test_a_table_model_of_the_first_release_predicts_what_it_did(fastbp_command):
    """0.1.0 wrote both files. It added the biases last, so the last digits differ."""
    model, rows = FIXTURES / "format-1-table.json", FIXTURES / "format-1-table.csv"
    frame = pd.read_csv(rows)
    np.testing.assert_allclose(fastbp.load(model).predict(frame), frame.output, atol=1e-11, rtol=0)
    printed = fastbp_command(f"predict '{model}' '{rows}' --json")
    np.testing.assert_allclose(printed["outputs"], frame.output, atol=1e-11, rtol=0)
    assert printed["loss"] == pytest.approx(fastbp.load(model).losses["test"])


def test_format_1_has_none_of_the_later_keys(tmp_path):
    """Its owner may have used their names for notes."""
    notes = dict.fromkeys(("layers", "activation", "classes", "table", "starting_weights"), "mine")
    (tmp_path / "m.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | notes))
    assert fastbp.load(tmp_path / "m.json").predict([4, 1, 0]).tolist() == [6.1]


def test_a_format_2_file_opens_whole(tmp_path):
    network, content = fastbp.load(FORMAT_2), json.loads(FORMAT_2.read_text())
    h = x = np.array([[2, 1], [6, 0.5], [6, 2.5]])
    for layer in content["layers"]:
        h = np.tanh(o := h @ np.transpose(layer["w"]) + layer["b"])
    expected = np.exp(o) / np.exp(o).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(network.predict(x, engine="numpy"), expected, rtol=1e-13)
    assert network.labels_of(expected).tolist() == ["small", "narrow", "wide"]
    network.save(tmp_path / "again.json")
    assert content.items() <= json.loads((tmp_path / "again.json").read_text()).items()


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
def test_a_format_2_table_model_opens_whole(tmp_path):
    """It has every rule, and its rows have gaps, an unseen category and a value out of range."""
    path, rows = FIXTURES / "format-2-table.json", pd.read_csv(FIXTURES / "format-2-table.csv")
    model = fastbp.load(path)
    found = model.predict(rows, return_std=True)
    np.testing.assert_allclose(found, [rows.output, rows.deviation], rtol=1e-13)
    model.save(tmp_path / "again.json")
    before, after = (json.loads(each.read_text()) for each in (path, tmp_path / "again.json"))
    assert before.items() <= after.items()


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
def test_a_format_3_table_model_opens_whole(tmp_path, fastbp_command):
    """Its networks are sums, so the outputs were worked out by hand. Each key changes one."""
    path, rows = FIXTURES / "format-3-table.json", FIXTURES / "format-3-table.csv"
    frame = pd.read_csv(rows, dtype={"born": str})
    assert fastbp.load(path).predict(frame).tolist() == frame.output.tolist()
    assert fastbp_command(f"predict '{path}' '{rows}' --json")["outputs"] == frame.output.tolist()
    fastbp.load(path).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("sizes", "activation", "output", "description"),
    [
        ([2, 3, 1], "relu", "relu", {"edits": {"loops.py": "01"}}),
        ([2, 3, 1], "tanh", "linear", {}),
        ([2, 3, 1], "relu", "sigmoid", {}),
        ([2, 3, 2], "relu", "linear", {"targets": ("a", "b")}),
        ([1, 1], "relu", "linear", {"ranges": [[0, 1]]}),
        ([2, 1, 1, 2], "silu", "softmax", {"classes": [False, True]}),
    ],
)
def test_any_network_comes_back_as_it_was(sizes, activation, output, description, tmp_path):
    network = random_network(sizes, activation, output, **description)
    network.save(tmp_path / "m.json")
    loaded, content = (
        fastbp.load(tmp_path / "m.json"),
        json.loads((tmp_path / "m.json").read_text()),
    )
    assert loaded.architecture == network.architecture
    assert loaded.theta.tobytes() == network.theta.tobytes()
    assert repr(loaded.description()) == repr(network.description())
    # 0.1.0 refuses format 2, and its manual's three lines of NumPy find no w1 to misread.
    assert content["format"] == 2
    assert ("w1" in content) == (output == "relu")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"layers": None}, "it has no weights"),
        ({"layers": []}, "layers must be a list of pairs"),
        ({"layers": [{"w": [[1, 2]], "b": [0]}] * 2}, r"layer 2 has w of shape \(1, 2\)"),
        ({"layers": [{"w": [[1]], "b": [0]}] * 1000}, "too many hidden layers"),
        ({"activation": None}, "'activation' is missing"),
        ({"activation": "gelu"}, "activation must be"),
        ({"classes": ["a", "b", "a"]}, "a class of its own"),
        ({"output": "linear"}, "only a softmax output has classes"),
        ({"starting_weights": {"layers": [{"w": [[1]], "b": [0]}]}}, "not for a 2-3-2-3 network"),
    ],
)
def test_a_damaged_format_2_model_is_refused(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(FORMAT_2.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        fastbp.load(tmp_path / "m.json")


def places(value, path=()):
    """The paths to all that a JSON value holds. Of a list, the first entry stands for all."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:1])):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.name)
def test_no_damage_gives_anything_but_a_message(fixture, tmp_path):
    sound, refused = json.loads(fixture.read_text()), 0
    for *parents, key in places(sound):
        for junk in (None, "x", -1, 0.5, 1e300, [], [[1]], {"a": 1}):
            content = inner = copy.deepcopy(sound)
            for parent in parents:
                inner = inner[parent]
            inner[key] = junk
            (tmp_path / "m.json").write_text(json.dumps(content))
            try:
                model = fastbp.load(tmp_path / "m.json")
            except ValueError as error:
                assert str(error).startswith("cannot load the model")
                refused += 1
                continue
            with suppress(ValueError):
                t = model.classes[0] if model.classes else np.ones(model.outputs)
                fastbp.explain(model, np.ones(len(sound["ranges"])), t).text()
    assert refused > 100


def test_what_json_cannot_hold_is_named_and_the_old_file_stays(tmp_path):
    (tmp_path / "m.json").write_text("old")
    with pytest.raises(ValueError, match="cannot save the model's 'settings'"):
        random_network([1, 1], settings={"mine": {1, 2}}).save(tmp_path / "m.json")
    assert (tmp_path / "m.json").read_text() == "old"
