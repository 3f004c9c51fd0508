"""Exported models are compiled or loaded for real, and must agree with `predict`."""

import itertools
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import fastbp
from fastbp import FastbpWarning, Network
from fastbp.cli import main
from fastbp.engines import edits
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.losses import LOSSES
from fastbp.tables.columns import Column
from tests.exported import onnx_session, run_program, through_c, through_onnx
from tests.helpers import smooth_data
from tests.models import random_network

# Each would end a comment, splice two lines or fail the build, if it were copied into the source.
COLUMNS = (
    Column("*/ #error escaped /*"),
    Column("a\n#error escaped", ("??/", "é\\")),
    Column('"\0{name}\u202e'),
)
PROGRAM = """
#include <stdio.h>
#include "model.h"
#include "model.h"
#include "other.h"

int main(void) {
    double x[FASTBP_INPUTS];
    while (fread(x, sizeof x, 1, stdin))
        printf("%.17g %.17g\\n", fastbp_predict(x), other_predict(x));
    return 0;
}
"""


@pytest.fixture(params=["linear", "relu"])
def case(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=30)
    x = rng.normal(size=(100, 4))
    b3 = -np.median(Network(*weights, 0).predict(x))  # so the output relu cuts half of the rows
    network = Network(*weights, b3, request.param, columns=COLUMNS, target="*/ t")
    network.save("model.json")
    return x, network.predict(x)


def export(*arguments):
    return main(["export", "model.json", *arguments])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_header_gives_the_same_bits(case, tmp_path):
    x, y = case
    assert export("--to", "c", "--out", "model.h") == 0
    assert export("--to", "c", "--out", "other.h", "--name", "other") == 0
    (tmp_path / "main.c").write_text(PROGRAM)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-ffp-contract=off"]
    subprocess.run(["cc", *strict, "main.c", "-o", "main"], check=True)
    printed = subprocess.check_output(["./main"], input=x.tobytes())
    assert list(map(float, printed.split())) == y.repeat(2).tolist()


def test_the_onnx_model_agrees(case):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    x, y = case
    assert export("--to", "onnx", "--out", "model.onnx") == 0
    onnx.checker.check_model("model.onnx", full_check=True)
    session = runtime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
    for rows in (1, len(x)):
        (outputs,) = session.run(["y"], {"x": x[:rows]})
        assert outputs.shape == (rows,)
        np.testing.assert_allclose(outputs, y[:rows], rtol=0, atol=1e-12)
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    assert inputs[2] == "a\n#error escaped=é\\"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "onnx", "--out", "new"], "'onnx' extra"),
        (["--to", "c", "--out", "new", "--name", "a(){}"], "C identifier"),
        (["--to", "c", "--out", "model.json"], "would overwrite"),
    ],
)
def test_refusals_write_nothing(case, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.setitem(sys.modules, "onnx", None)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert export(*arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("seed", "functions"), list(enumerate(itertools.product(ACTIVATIONS, LOSSES))), ids=str
)
def test_the_whole_family(seed, functions, tmp_path):
    rng = np.random.default_rng(seed)
    K = rng.integers(2, 5) if functions[1] == "softmax" else 1 + 2 * (seed // 4 % 2)
    sizes = [rng.integers(1, 6), *rng.integers(1, 12, size=(seed + 1) % 3 + (seed % 7 == 0)), K]
    network = random_network(sizes, *functions, seed)
    x = rng.normal(size=(200, sizes[0])).astype(np.float32).astype(float)
    # The second half reaches every saturation and every overflow of exp.
    x[100:] *= 2.0 ** rng.integers(-30, 14, size=(100, 1))
    y = network.predict(x, engine="numpy")
    size = np.maximum(1, np.abs(x).max(axis=1)).reshape(-1, *[1] * (y.ndim - 1))

    assert through_c(network, x, tmp_path).tolist() == y.tolist()
    for run, dtype in (through_onnx, "float64"), (through_onnx, "float32"), (through_c, "float32"):
        found = run(network, x, tmp_path, dtype)
        assert (found.shape, found.dtype) == (y.shape, dtype)
        assert np.abs((found - y) / size).max() < (1e-13 if dtype == "float64" else 2e-5)
    assert "double" not in (tmp_path / "model.h").read_text()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_c_stays_close_under_fast_math(dtype, tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 3))
    for network in (
        random_network([3, 9, 4], "tanh", "softmax"),
        random_network([3, 9, 1], "silu"),
    ):
        found = through_c(network, x, tmp_path, dtype, flags=["-Ofast"])
        np.testing.assert_allclose(found, network.predict(x), atol=2e-5)


@pytest.mark.parametrize("run", [through_c, through_onnx])
def test_a_small_probability_keeps_its_digits_in_float32(run, tmp_path):
    network, x = Network.from_layers([([[1]], [0])], output="sigmoid"), np.arange(-60.0, 0)[:, None]
    np.testing.assert_allclose(
        run(network, x, tmp_path, "float32"), 1 / (1 + np.exp(-x[:, 0])), 1e-5
    )


@pytest.mark.parametrize("run", [through_c, through_onnx])
@pytest.mark.parametrize("known", ["ranges", "scaling", "nothing"])
def test_float32_stays_accurate_where_inputs_have_large_offsets(run, known, tmp_path):
    x, t = smooth_data(300, 3)
    x = (x * [30, 1, 2000] + [101_325, 0, -1.6e7]).astype(np.float32).astype(float)
    trained = fastbp.train(x, t, epochs=30, engine="numpy", batch_size=50).network
    description = {} if known == "nothing" else {known: getattr(trained, known)}
    network = Network.from_layers(trained.layers, **description)
    y = network.predict(x)
    assert np.abs(run(network, x, tmp_path, "float32") - y).max() < 3e-6 * y.std()


@pytest.mark.parametrize("run", [through_c, through_onnx])
def test_a_large_offset_in_the_target_costs_one_rounding(run, tmp_path):
    network, x = random_network([3, 200, 1]), np.random.default_rng(0).normal(size=(100, 3))
    network.b3 = 1e6
    error = run(network, x, tmp_path, "float32") - network.predict(x)
    assert np.abs(error).max() < 0.6 * np.spacing(np.float32(1e6))


def test_an_input_too_fine_for_float32_is_named_and_can_be_given_centered(tmp_path):
    seconds = 1_700_000_000.0 + np.arange(0, 3000, 10)[:, None]
    network = fastbp.train(seconds, np.sin(seconds[:, 0] / 500), epochs=3, engine="numpy").network
    with pytest.warns(FastbpWarning, match="x1 lie so far from 0 .* fastbp_predict_centered"):
        fastbp.export.to_c(network, tmp_path / "model.h", dtype=np.float32)
    center = float(re.search(r"center (\d\S+)", (tmp_path / "model.h").read_text())[1])
    with pytest.warns(FastbpWarning):
        y = through_c(network, seconds - center, tmp_path, "float32", (), "fastbp_predict_centered")
    np.testing.assert_allclose(y, network.predict(seconds), atol=2e-6)


def test_a_weight_past_float32_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"1e\+40 is too large for float32"):
        fastbp.export.to_c(Network([[1e40]], [0], [1], 0), tmp_path / "model.h", dtype="float32")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("classes", "c_format"),
    [
        (['"; #error */', "é\\", "??/\t{{ 7 }}%s1"], "%s"),
        ([7, -2, 30], "%ld"),
        ([2**70, 1, 2], "%s"),
    ],
)
def test_class_labels_come_through(classes, c_format, tmp_path):
    network = Network.from_layers([(np.eye(3), np.zeros(3))], output="softmax", classes=classes)
    fastbp.export.to_c(network, tmp_path / "model.h")
    program = f"""
        #include <stdio.h>
        #include "model.h"
        int main(void) {{
            const double x[3][3] = {{{{0, 0, 1}}, {{1, 0, 0}}, {{0, 1, 0}}}};
            for (int d = 0; d < 3; d++)
                printf("{c_format}\\n", fastbp_label(fastbp_classify(x[d])));
            return 0;
        }}
    """
    expected = [str(classes[k]) for k in (2, 0, 1)]
    assert run_program(tmp_path, program).decode().splitlines() == expected
    session = onnx_session(network, tmp_path)
    (labels,) = session.run(["label"], {"x": np.eye(3)[[2, 0, 1]]})
    assert list(map(str, labels)) == expected
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == classes


@pytest.mark.parametrize("to", ["c", "onnx"])
def test_a_model_of_edited_equations_is_not_exported_unasked(to, fastbp_command, tmp_path):
    random_network([2, 3, 1], edits={"loops.py": "0123"}).save("m.json")
    line = f"export m.json --to {to} --out new"
    assert "trained with an edited loops.py" in fastbp_command(line, status=2).err
    assert not (tmp_path / "new").exists()
    fastbp_command(line + " --ignore-edits")
    assert b"trained with edited equations" in (tmp_path / "new").read_bytes()


def test_an_export_says_that_it_leaves_out_a_present_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(edits, "EDITED", ("activations.py",))
    with pytest.warns(FastbpWarning, match="does not follow your edit of activations.py"):
        fastbp.export.to_c(random_network([2, 3, 1], "tanh"), tmp_path / "model.h")


def test_any_export_may_replace_an_earlier_one(fastbp_command):
    random_network([2, 3, 3, 4], "silu", "softmax").save("m.json")
    for options in ("c", "onnx --dtype float32", "c --dtype float32", "c"):
        fastbp_command(f"export m.json --out new --to {options}")
