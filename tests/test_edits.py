"""Editing the equations as a student would: in a copy of the package, run in a process apart."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.engines import edits
from tests.helpers import python

PLAIN_PYTHON = {"NUMBA_DISABLE_JIT": "1"}
XOR = "run xor --no-plots --out out"
SAMPLES = """
import json, warnings, numpy as np, fastbp
x = np.random.default_rng(0).normal(size=(12, 2))
t = x[:, 0] * x[:, 1]
"""
X = np.random.default_rng(0).normal(size=(12, 2))
T = X[:, 0] * X[:, 1]


class Copy:
    def __init__(self, folder):
        self.folder = folder
        compiled = shutil.ignore_patterns("*.nb[ic]", "*.sha256")
        shutil.copytree(Path(fastbp.__file__).parent, folder / "fastbp", ignore=compiled)

    def edit(self, file, *changes):
        """Each change is a pair of texts, old and new. Returns the line of the last."""
        path = self.folder / "fastbp" / "engines" / file
        text = path.read_text(encoding="utf-8")
        for old, new in changes:
            assert text.count(old) == 1, old
            line = text[: text.index(old)].count("\n") + 1
            text = text.replace(old, new)
        path.write_text(text, encoding="utf-8")
        return line

    def command(self, line, **options):
        return python("-m", "fastbp", *line.split(), cwd=self.folder, **options)

    def result_of(self, code, **options):
        """What the code leaves in `result`, and its warnings."""
        show = "print(json.dumps(result, default=np.ndarray.tolist))"
        done = python("-c", f"{SAMPLES}\n{code}\n{show}", cwd=self.folder, **options)
        return json.loads(done.stdout.splitlines()[-1]), done.stderr


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_the_shipped_fingerprints_are_current():
    new = "".join(f'\n    "{name}": "{edits.LOADED[name]}",' for name in edits.EDITED)
    assert not new, f"if these edits are to be shipped, put this in engines/edits.py:{new}"


def test_a_leaky_relu_runs_in_training_losses_outputs_and_explain(copy):
    copy.edit(
        "loops.py",
        ("if_negative(u, 0.0, u)", "if_negative(u, 0.01 * u, u)"),
        ("if_negative(u, 0.0, delta)", "if_negative(u, 0.01 * delta, delta)"),
    )
    start = [np.linspace(-1, 1, n).reshape(s) for n, s in ((6, (3, 2)), (3, 3), (3, 3), (1, ()))]
    start = [part.tolist() for part in start]
    settings = {"eta": 0.01, "lam": 0.001, "epochs": 20, "scale": False}
    runs, warnings = copy.result_of(f"""
result = []
for engine in ("simd", "loops"):
    run = fastbp.train(x, t, (x, t), initial=fastbp.Network(*{start}), engine=engine, **{settings})
    run.last.save("model.json")
    network = fastbp.load("model.json")
    explained = [fastbp.explain(network, *sample).y for sample in zip(x, t)]
    result += [[network.theta, run.validation_loss[-1], network.loss(x, t), network.predict(x),
                explained, network.gradient(x)]]
""")
    assert "loops.py is edited and no longer follows (1); it runs as written" in warnings

    leaky = fastbp.Network.from_layers(fastbp.Network(*start).layers, "leaky_relu")
    leaky = fastbp.train(X, T, initial=leaky, engine="numpy", **settings).last
    relu = fastbp.train(X, T, initial=fastbp.Network(*start), engine="numpy", **settings).last
    assert np.abs(leaky.theta - relu.theta).max() > 1e-3
    loss, y = leaky.loss(X, T), leaky.predict(X)
    for run in runs:
        for got, expected in zip(
            run, [leaky.theta, loss, loss, y, y, leaky.gradient(X)], strict=True
        ):
            np.testing.assert_allclose(got, expected, rtol=1e-10)

    with pytest.warns(fastbp.FastbpWarning, match="trained with another version of loops.py"):
        fastbp.load(copy.folder / "model.json").predict(X)
    report = json.loads(copy.command(f"{XOR} --starts 8 --json").stdout)
    assert report["validation_loss"] == report["test_loss"]


def test_ordinary_python_runs_and_gives_the_same_bits(copy):
    copy.edit(
        "loops.py",
        ("from collections", "import math, numba, numpy as np\nfrom collections"),
        ("def starting", "@numba.njit\ndef larger(a, b):\n    return max(a, b)\ndef starting"),
        ("if_negative(u, 0.0, u)", "larger(0.0, u) + math.tanh(0.0 * u)"),
        ("if_negative(u, 0.0, delta)", "delta if u >= 0 else 0"),
        ("total = b2[j]", "total = 0.0\n        total += b2[j]"),
        ("o2 += w2[j] * h", "o2 = o2 + w2[j] * h"),
        ("grad.b3[0] += delta", "grad.b3[0] -= -delta * np.ones(2)[1]"),
        ("(y - t) * (y - t)", "(y - t) ** 2"),
        ("    D, I = x.shape", "    D, I = x.shape\n    print('training on', D, 'samples')"),
    )  # fmt: skip
    settings = {"epochs": 9, "optimizer": "adam", "batch_size": 5}
    (theta, losses), warnings = copy.result_of(
        f"run = fastbp.train(x, t, **{settings}); result = run.last.theta, run.train_loss"
    )
    run = fastbp.train(X, T, engine="numpy", **settings)
    assert (theta, losses) == (run.last.theta.tolist(), run.train_loss.tolist())
    assert "loops.py is edited; it runs as written" in warnings


def test_an_edit_for_two_units_runs_though_the_check_cannot_try_it(copy):
    line = copy.edit("loops.py", ("o2 += w2[j] * h", "o2 += (w2[0], w2[1])[j] * h"))
    printed = copy.command(f"{XOR} --starts 1 --epochs 3", env=PLAIN_PYTHON)
    assert f"fails in line {line} on a network that `fastbp check` tries" in printed.stderr


def test_a_formatted_string_gets_a_few_lines_and_runs_with_the_switch(copy):
    line = copy.edit("loops.py", ("o1[j] = total", 'o1[j] = total; print(f"o1 is {total:.3f}")'))
    error = copy.command(XOR, status=2).stderr
    assert f"loops.py, line {line}, cannot be compiled" in error and "{total:.3f}" in error
    assert "NUMBA_DISABLE_JIT=1" in error and len(error.splitlines()) < 8
    assert "o1 is 0." in copy.command(f"{XOR} --starts 1 --epochs 2", env=PLAIN_PYTHON).stdout


def test_a_step_uphill_is_blamed_on_equation_7(copy):
    copy.edit("loops.py", ("weight - eta", "weight + eta"))
    printed = copy.command(f"{XOR} --starts 2 --epochs 20 --eta 0.01", env=PLAIN_PYTHON)
    assert "loops.py is edited and no longer follows (7)" in printed.stdout
    assert "local minimum" not in printed.stdout and "more --starts" not in printed.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "options", "cause"),
    [
        ("loops.py", "for d in range(len(t)):", "for d in range(len(t))", "", "expected ':'"),
        ("losses.py", "return y - t", "return (y - t", "", "never closed"),
        ("loops.py", "h = relu(total)", "h = math.tanh(total)", "", "'math' is not defined"),
        ("loops.py", "from collections", "import maths; from collections", "", "named 'maths'"),
        ("loops.py", "h = relu(total)", "h = relu(total, 2)", "", "no version of relu(float64, "),
        ("layers.py", "total = b[j]", "total = bias[j]", "--layers 2,2", "'bias' is not defined"),
        ("activations.py", "u: tanh(u)", "u: tanh(v)", "--activation tanh", "'v' is not defined"),
        ("optimizers.py", "return velocity", "return speed", "", "'speed' is not defined"),
    ],
)
def test_a_mistake_gets_a_few_lines_with_its_place(copy, file, old, new, options, cause):
    line = copy.edit(file, (old, new))
    error = copy.command(f"{XOR} {options}", status=2).stderr
    assert f"{file}, line {line}," in error and new in error and cause in error
    assert len(error.splitlines()) < 8


def test_reading_past_an_array_is_caught(copy):
    line = copy.edit("loops.py", ("delta_j * x[d, i]", "delta_j * x[d + 1, i]"))
    error = copy.command(XOR, status=2).stderr
    assert f"fails in line {line}" in error and "IndexError" in error


def test_edits_of_the_general_files_run_and_check_names_them(copy):
    """Each edit doubles or halves something, so that shipped code can give the same result."""
    copy.edit("layers.py", ("weight - eta * gradient", "weight - 2 * eta * gradient"))
    copy.edit("losses.py", ("    return 2.0 * (y - t)", "    return 8.0 * (y - t)"))
    copy.edit("optimizers.py", ("return velocity", "return velocity / 2"))
    copy.edit(
        "activations.py",
        ("from collections", "import math\nfrom collections"),
        ("u: tanh(u)", "u: math.sin(u)"),
        ("= {", '= {"mine": Activation(lambda u: math.tanh(u), lambda u, h: 1 - h**2),'),
    )
    settings = {"layers": (3, 2), "optimizer": "momentum", "epochs": 9, "batch_size": 5}
    (theta, y), warnings = copy.result_of(f"""
network = fastbp.train(x, t, activation="mine", eta=0.001, **{settings}).last
network.save("model.json")
loaded = fastbp.load("model.json")
result = network.theta, [loaded.predict(x), loaded.predict(x, engine="numpy")]
""")
    shipped = fastbp.train(X, T, activation="tanh", eta=0.004, engine="numpy", **settings).last
    np.testing.assert_allclose(theta, shipped.theta, rtol=1e-10)
    np.testing.assert_allclose(y, 2 * [shipped.predict(X)], rtol=1e-10)
    assert "layers.py is edited and no longer follows (7); activations.py is edited; " in warnings

    assert copy.command("check", status=1, env=PLAIN_PYTHON).stderr == (
        "error: layers.py no longer follows (7); activations.py no longer follows (14), (18); "
        "losses.py no longer follows (17); optimizers.py no longer follows (7)\n"
    )


def test_an_edit_that_does_not_run_is_never_passed_over_in_silence(copy):
    copy.edit("activations.py", ("u: if_negative(u, 0.0, u)", "u: abs(u)"))
    copy.edit("layers.py", ("weight - eta", "weight + eta"))
    result, warnings = copy.result_of(
        """
result = [fastbp.train(x, t, hidden=3, epochs=2).last.predict(x)]
fastbp.train(x, t, layers=(), epochs=2, engine="numpy")
try:
    fastbp.train(x, t, sample_weight=1 + t**2)
except ValueError as error:
    result.append(str(error))
with open(fastbp.__path__[0] + "/engines/loops.py", "a") as file:
    file.write("LATER = 1")
fastbp.train(x, t, hidden=3, epochs=2)
""",
        env=PLAIN_PYTHON,
    )
    assert result[0] == fastbp.train(X, T, hidden=3, epochs=2).last.predict(X).tolist()
    assert "an edit has set them apart" in result[1]
    assert "activations.py is edited, but a 2-3-1 network like this one runs loops.py" in warnings
    assert "no longer follows (7), but the numpy engine runs the twin instead" in warnings
    assert "loops.py was edited after Python had read it" in warnings


def test_comments_and_line_ends_are_no_edit(copy):
    copy.edit(
        "loops.py", ("    o2 = b3[0]\n", "    # my note\r\n\r\n    o2 = b3[0]  # another\r\n")
    )
    assert copy.command("check").stdout.count("(as shipped)") == 5
