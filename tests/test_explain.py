"""`explain`: one sample through the equations."""

import itertools
import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.losses import LOSSES
from fastbp.model.explanation import passes
from fastbp.model.scaling import Scaling
from tests import reference
from tests.helpers import python, smooth_data
from tests.models import random_network, random_rows, random_table_model

CALCULATOR = {
    "relu": lambda u: max(u, 0),
    "leaky_relu": lambda u: max(u, 0.01 * u),
    "tanh": math.tanh,
    "sigmoid": lambda u: 1 / (1 + math.exp(-u)),
    "silu": lambda u: u / (1 + math.exp(-u)),
    "exp": math.exp,
    "ln": math.log,
    "clip": lambda v, low, high: min(max(v, low), high),
    "fraction": lambda v: v % 1,
    "squash": lambda u: u / math.hypot(1, u / 3),
}
FAMILY = list(enumerate(itertools.product(ACTIVATIONS, LOSSES)))


def test_explain_gives_the_values_worked_by_hand(fastbp_command):
    fastbp.Network([[1, 1], [1, -1]], [0.5, 0], [2, -1], 0.5, "relu").save("m.json")
    line = "explain m.json --at 1,2 --target 7 --eta 0.125 --lam 0.25"
    values = fastbp_command(line + " --json")
    assert [values[name] for name in ("o1", "h", "o2", "y", "delta")] == [
        [3.5, -1],
        [3.5, 0],
        7.5,
        7.5,
        1,
    ]
    assert values["delta_j"] == [2, 0]
    assert (values["squared_error"], values["penalty"]) == (0.25, 0.25 * 9.5)
    assert values["gradient"] == {
        "w1": [[2.5, 4.5], [0.5, -0.5]],
        "b2": [2.25, 0],
        "w2": [4.5, -0.5],
        "b3": 1.25,
    }
    printed = fastbp_command(line).out
    assert all(
        text in printed
        for text in (
            "(1)",
            "(2)",
            "(4)",
            "(7)",
            "(8)",
            "(9) = 1.25",
            "(10, 11)",
            "(12)",
            "b3 = 0.34375",
            "o1[1] = 0.5 + 1·1 + 1·2 = 3.5",
            "δ_1 = 1·2 = 2",
            "δ_2 = 0, since o1[2] = -1 < 0",
            "∂E_d/∂w1[1,2] = 2·0.25·1 + 2·2 = 4.5",
        )
    )
    assert "standardized" not in printed


def test_explain_works_in_the_units_of_training(fastbp_command):
    x, t = smooth_data(50, 2)
    x, t = 100 * x + 7, 30 * t
    network = fastbp.train(x, t, epochs=5, lam=0.01).network
    network.save("m.json")
    assert "standardized units" in fastbp_command("explain m.json --at -20,30 --target 5").out
    steps = fastbp.explain(network, x[0], t[0])
    np.testing.assert_allclose(steps.x, (x[0] - x.mean(axis=0)) / x.std(axis=0))
    assert steps.y * t.std() + t.mean() == pytest.approx(steps.output) == network.predict(x[0])[0]
    theta, gradient = (
        np.concatenate([part.ravel() for part in parts])
        for parts in (steps.weights, steps.gradient)
    )
    np.testing.assert_allclose(
        gradient,
        reference.summed_gradient(theta, steps.x[None], np.array([steps.t]), 0.01, "linear"),
        atol=1e-7,
    )


def family_case(seed, activation, output):
    """A network, often with scaling, and a sample for it. The first two are the homework's."""
    rng = np.random.default_rng(seed)
    I, K = rng.integers(1, 8), 6 if output == "softmax" or seed % 5 == 4 else 1
    sizes = [I, *rng.integers(1, 9, size=1 if seed < 2 else seed % 3), K]
    network, x = random_network(sizes, activation, output, seed), rng.normal(size=I)
    t = rng.dirichlet(np.ones(K)) if output == "softmax" else rng.uniform(size=K)
    if seed % 3 < 2:
        scaling = Scaling.measure(3 * rng.normal(size=(9, I)) + 1, rng.normal(size=(9, K)), output)
        network = network.but(scaling=scaling)
    return network, x, t


def assert_lines_come_out(text):
    lines = re.findall(r"^(?: {9}| {4})\S.* = (.*) = (\S+)(?:    .*)?$", text, re.MULTILINE)
    lines = [line for line in lines if not line[0].startswith("the value")]
    assert len(lines) > 8
    for formula, value in lines:
        code = re.sub(r"ln ([^ )]+)", r"ln(\1)", formula)
        code = re.sub(r"\[\d+ more: (.*?)\]", r"(\1)", code)
        code = code.replace("·", "*").replace("−", "-").replace("²", "**2")
        assert eval(code, CALCULATOR) == pytest.approx(float(value), 1e-4, 1e-4), formula


@pytest.mark.parametrize(("seed", "functions"), FAMILY, ids=str)
def test_every_worked_line_comes_out_on_a_calculator(seed, functions):
    network, x, t = family_case(seed, *functions)
    found = fastbp.explain(network, x, t, eta=0.3, lam=0.2)
    for text in (found.text(), found.text(everything=True)):
        assert_lines_come_out(text)
    assert text.count(" new ") == len(network.theta)
    np.testing.assert_array_equal(found.output, network.predict(x[None], engine="numpy")[0])


@pytest.mark.parametrize(("seed", "functions"), FAMILY, ids=str)
def test_the_literal_loops_and_the_twin_explain_alike(seed, functions):
    network, x, t = family_case(seed, *functions)
    arguments = network.architecture, network.theta, x[None], t[None], 0.3, 0.2
    literal, twin = (passes.run(*arguments, as_written) for as_written in (True, False))
    np.testing.assert_equal(tuple(literal), tuple(twin))


@pytest.mark.parametrize(("seed", "functions"), FAMILY[::3], ids=str)
def test_the_step_is_the_one_that_training_takes(seed, functions):
    network, x, t = family_case(seed, *functions)
    network, rule = network.but(scaling=None), {"eta": 0.03, "lam": 0.2}
    run = fastbp.train(
        x[None], t[None], initial=network, epochs=1, scale=False, **rule, engine="numpy"
    )
    stepped = [layer.stepped for layer in fastbp.explain(network, x, t, **rule).layers]
    np.testing.assert_equal(stepped, run.last.layers)


@pytest.mark.parametrize("shape", [{"hidden": 3}, {"layers": (3, 2), "activation": "tanh"}])
def test_the_starting_weights_are_those_of_the_run(shape, fastbp_command):
    x, t = smooth_data(20, 2)
    x, t = 100 * x + 7, 30 * t
    settings = shape | {"epochs": 1, "shuffle": False, "seed": 5, "start": 2, "engine": "numpy"}
    run = fastbp.train(x, t, **settings)
    run.last.save("m.json")
    errors = [
        fastbp.explain(fastbp.load("m.json"), *sample, start=True).output - sample[1]
        for sample in zip(x, t, strict=True)
    ]
    assert np.mean(np.square(errors)) == pytest.approx(run.train_loss[0], 1e-12)
    assert run.train_loss[1] != pytest.approx(run.train_loss[0], 1e-3)
    assert (
        "at its starting weights"
        in fastbp_command("explain m.json --at 1,2 --target 3 --start").out
    )


def test_a_large_network_takes_a_few_screens():
    network = random_network([300, *[100] * 20, 10], "tanh", "softmax")
    lines = fastbp.explain(network, np.ones(300), 3).text().splitlines()
    assert len(lines) < 200
    assert max(map(len, lines)) < 160
    assert "Layers 3 to 19 are left out. --all shows them." in lines


def test_the_command_takes_labels_and_several_targets(fastbp_command):
    random_network([2, 3, 3], output="softmax", classes=["cat", "dog", "emu"]).save("classes.json")
    values = fastbp_command("explain classes.json --at 1,2 --target dog --json")
    assert values["t"] == [0, 1, 0]
    assert values["error"] == pytest.approx(-math.log(values["y"][1]))
    random_network([2, 2]).save("two.json")
    assert fastbp_command("explain two.json --at 1,2 --target -3,4 --json")["t"] == [-3, 4]
    for line, message in [
        ("classes.json --at 1,2 --target cow", "not one of the classes"),
        ("two.json --at 1,2 --target 3", "one value for each output, 2, not 1"),
        ("two.json --at 1,2 --target 3,nan", "t has NaN"),
        ("two.json --at 1,2", "--target"),
        ("two.json --at 1e200,2 --target 3,4", "overflow"),
        ("two.json --at 1,2 --target 3,4 --start", "does not hold its starting weights"),
    ]:
        assert message in fastbp_command("explain " + line, status=2).err


@pytest.mark.parametrize(
    ("file", "activation", "shipped", "edit"),
    [
        ("loops.py", "relu", "h = relu(total)", "h = max(0.5 * total, total)"),
        ("layers.py", "leaky_relu", "= f.activation(total)", "= max(0.5 * total, total)"),
    ],
)
def test_an_edit_shows(file, activation, shipped, edit, tmp_path):
    package = Path(fastbp.__file__).parent
    shutil.copytree(package, tmp_path / "fastbp", ignore=shutil.ignore_patterns("*.nb?"))
    path, step = tmp_path / "fastbp" / "engines" / file, "gradient[p], rate)"
    text = path.read_text(encoding="utf-8")
    assert shipped in text and step in text
    path.write_text(text.replace(shipped, edit).replace(step, step + " + 10"), encoding="utf-8")
    network = fastbp.Network.from_layers([([[1], [-1]], [0, 0]), ([[1, 1]], [0])], activation)
    network.save(tmp_path / "simd.json")
    network.but(settings={"engine": "numpy"}).save(tmp_path / "numpy.json")
    program = """if True:
        import json, fastbp
        edited, twin = (
            fastbp.explain(fastbp.load(name), [4], 2, eta=1) for name in ("simd.json", "numpy.json")
        )
        print(json.dumps([edited.plain(), twin.plain(), edited.text()]))
    """
    variables = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(tmp_path)}
    edited, twin, text = json.loads(python("-c", program, env=variables, cwd=tmp_path).stdout)
    assert (edited["layers"][0]["h"], edited["y"], edited["output"]) == ([4, -2], 2, 2)
    assert edited["layers"][1]["stepped"]["b"] == [10]
    assert f"{file} is edited" in text and ", but the edit gives -2" in text
    assert twin["y"] == twin["output"] > 3.9  # a network that the twin trained stays with the twin


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize("task", ["one number", "two numbers", "two classes", "three classes"])
def test_a_table_models_prediction_is_put_together_in_sight(task):
    model, rows = random_table_model(task), random_rows(12)
    for d, y in enumerate(model.predict(rows)):
        found = fastbp.explain(model, rows.iloc[[d]])
        np.testing.assert_array_equal(found.output, y)
        assert_lines_come_out(found.text(everything=d % 2))


def test_a_member_of_a_table_model_goes_forward_and_back(fastbp_command):
    random_table_model("one number").save("m.json")
    line = "explain m.json --at 101300,new,0.5,2023-05-04, --json"
    whole = fastbp_command(line + " --target 2")
    assert whole["x"] == [101_300, -1, 0.5, 19_481, None]
    assert whole["outside"] == "kind has an unseen category"
    assert whole["error"] == pytest.approx((whole["output"] - 2) ** 2)
    member = fastbp_command(line + " --target 2 --member 6")
    assert member["y"] == whole["parts"][2]["members"][1][0]
    assert math.exp(1 / 2 + member["t"] / 3) - 1 == pytest.approx(2)  # that part's scale
    for options, message in [
        ("--target 2 --member 7", "at most 6"),
        ("--target -5 --member 6", "t must exceed -1"),
        ("--member 1", "needs a target"),
        ("--start", "choose one with --member"),
        ("--at 1,2", "has 2 values, and the model takes 5"),
    ]:
        assert message in fastbp_command(f"{line} {options}", status=2).err
