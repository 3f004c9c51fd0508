"""Running an exported model for real: the C compiled into a program, the ONNX in ONNX Runtime."""

import shutil
import subprocess

import numpy as np
import pytest

from fastbp import export

STRICT = [
    "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wdouble-promotion",
    "-Werror", "-ffp-contract=off",
]  # fmt: skip
PROGRAM = """
#include <stdio.h>
#include "model.h"

int main(void) {
    REAL x[FASTBP_INPUTS], y[FASTBP_OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
#if FASTBP_OUTPUTS == 1
        y[0] = PREDICT(x);
#else
        PREDICT(x, y);
#endif
        fwrite(y, sizeof y, 1, stdout);
    }
    return 0;
}
"""


def run_program(folder, source, stdin=b"", flags=()):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (folder / "main.c").write_text(source, encoding="utf-8")
    subprocess.run(["cc", *STRICT, "main.c", "-o", "main", *flags], check=True, cwd=folder)
    return subprocess.check_output([folder / "main"], input=stdin)


def through_c(model, x, folder, dtype="float64", flags=(), function="fastbp_predict"):
    export.to_c(model, folder / "model.h", dtype=dtype)
    flags = [
        f"-DREAL={'float' if dtype == 'float32' else 'double'}",
        f"-DPREDICT={function}",
        *flags,
    ]
    y = np.frombuffer(run_program(folder, PROGRAM, x.astype(dtype).tobytes(), flags), dtype)
    return y if model.outputs == 1 else y.reshape(len(x), -1)


def onnx_session(model, folder, dtype="float64"):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    export.to_onnx(model, folder / "model.onnx", dtype=dtype)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])


def through_onnx(model, x, folder, dtype="float64"):
    return onnx_session(model, folder, dtype).run(["y"], {"x": x.astype(dtype)})[0]
