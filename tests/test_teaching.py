"""`check_gradient` and the figures."""

import numpy as np
import pytest

import fastbp
from fastbp.reporting import figures
from tests.helpers import smooth_data


def learners_gradient(mistake=None):
    def gradient(w1, b2, w2, b3, x, t, lam):
        o1 = w1 @ x + b2
        h = np.maximum(o1, 0)
        o2 = w2 @ h + b3
        y = o2 if mistake == "linear" else max(o2, 0)
        open_output = {"target": t >= 0, "y": y >= 0, "linear": True, "kink": o2 > 0}.get(
            mistake, o2 >= 0
        )
        delta = (1 if mistake == "factor" else 2) * (y - t) * open_output
        dw2 = 2 * lam * w2 + delta * (o1 if mistake == "o1" else h)
        if mistake == "early":
            w2 -= 0.01 * dw2
        back = delta * w2 * {"ungated": 1, "kink": o1 > 0}.get(mistake, o1 >= 0)
        on_biases = 0 if mistake == "biases" else 2 * lam
        return 2 * lam * w1 + np.outer(back, x), on_biases * b2 + back, dw2, on_biases * b3 + delta

    return gradient


ALL = ["(8)", "(9)", "(10), (11)", "(12)"]


@pytest.mark.parametrize(
    ("mistake", "equations", "cause"),
    [
        ("ungated", ALL[2:], "hidden gate is missing"),
        ("target", ALL, "tests the target"),
        ("y", ALL, "output gate is missing"),
        ("factor", ALL, "δ = 2(y − t) lacks its factor of 2"),
        ("biases", ["(9)", "(12)"], "biases are left out"),
        ("early", ALL[2:], "updated before it is used"),
        ("o1", ["(8)"], None),
    ],
)
def test_a_mistake_is_traced_to_its_equation(mistake, equations, cause):
    check = fastbp.check_gradient(learners_gradient(mistake))
    assert not check
    assert [finding.equation for finding in check.findings] == equations
    assert cause in check.cause if cause else check.cause is None
    for finding in check.findings:
        right = learners_gradient()(**finding.case)[
            ("w1", "b2", "w2", "b3").index(finding.parameter)
        ]
        np.testing.assert_allclose(finding.expected, right)
        assert str((finding.got + 0.0).tolist()) in str(check)


def test_a_right_gradient_passes_and_the_kink_is_only_a_remark():
    for check in (
        fastbp.check_gradient(learners_gradient(), inputs=3),
        fastbp.check_gradient(learners_gradient("linear"), "linear"),
    ):
        assert check.ok and not check.remarks
    check = fastbp.check_gradient(learners_gradient("kink"))
    assert check.ok and "only on the kink" in str(check)


def test_zeros_fail_and_a_wrong_shape_is_explained():
    assert len(fastbp.check_gradient(lambda *a: [0 * np.asarray(v) for v in a[:4]]).findings) == 4
    for function in (lambda *_: None, lambda w1, b2, w2, b3, *_: (w1.T, b2, w2, b3)):
        with pytest.raises(ValueError, match=r"must return \(dw1, db2, dw2, db3\)"):
            fastbp.check_gradient(function)


@pytest.fixture(scope="module")
def found():
    return fastbp.search(
        *smooth_data(60, 2), hidden=3, eta=[0.01, 90], lam=[0, 0.1], starts=3, epochs=20
    )


def test_the_loss_graph(found):
    picture = figures.loss(found, "mpg")
    (axes,) = picture.axes
    training, validation, T = axes.lines
    assert np.array_equal(training.get_ydata(), found.best.train_loss)
    assert np.array_equal(validation.get_ydata(), found.best.validation_loss)
    assert (
        "with the penalty" in training.get_label()
        and training.get_color() != validation.get_color()
    )
    assert T.get_xdata()[0] == found.best.best_epoch
    assert len(axes.collections[0].get_segments()) == 2
    assert axes.get_yscale() == "log" and "mpg, squared" in axes.get_ylabel()
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_the_search_marks_the_winner_and_diverged_cells(found):
    texts = {text.get_position(): text.get_text() for text in figures.search(found).axes[0].texts}
    assert texts[1, 0] == texts[1, 1] == "diverged"
    assert "chosen" in texts[0, 0] and "chosen" not in texts[0, 1]


def test_kinks_lie_where_o1_is_zero_and_dead_units_are_marked():
    x, t = smooth_data(40, 2)
    x = x * [1, 100] + [5, 0]
    network = fastbp.Network([[1, 0.01], [-2, 0.03], [0, 0]], [-5, 9, -1], [1, -1, 2], 0)
    kinks = figures.fit(network, x, t).axes[0].collections[0].get_segments()
    assert len(kinks) == 2
    for ends, w1, b2 in zip(kinks, network.w1, network.b2, strict=False):
        np.testing.assert_allclose(ends @ w1 + b2, 0, atol=1e-9)
    diagram = figures.network(network, x)
    assert diagram.legends[0].texts[-1].get_text() == "dead units: 1"
    assert {"0.03", "b2 = −5"} <= {text.get_text() for text in diagram.axes[0].texts}


@pytest.mark.parametrize(("I", "title"), [(1, "curve"), (40, "Predicted against true")])
def test_other_numbers_of_inputs(I, title):
    x, t = smooth_data(30, I)
    run = fastbp.train(x, t, hidden=50, epochs=2)
    assert title in figures.fit(run.network, x, t).axes[0].get_title("left")
    assert all(picture.png() for picture in (figures.network(run.network), figures.loss(run)))
