"""Exported models are compiled or loaded for real, and must agree with `predict`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fastbp import Network
from fastbp.cli import main
from fastbp.model.columns import Column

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
