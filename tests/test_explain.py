"""`explain`: one sample through the equations."""

import numpy as np
import pytest

import fastbp
from tests import reference
from tests.helpers import smooth_data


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
