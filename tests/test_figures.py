"""The figures show what the numbers say, at their true size, for the whole family of networks."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import fastbp
from fastbp import figures, problems
from fastbp.training.replay import gradient_sizes, single_steps
from fastbp.workflows.solving import solve
from tests.helpers import smooth_data


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_the_figures_of_xor():
    xor = problems.xor()
    found = solve(xor)
    (dots,) = figures.fit(found.best.network, *xor.training).axes[1].collections
    assert (dots.to_rgba(dots.get_array()) > 0.95).all()  # errors that do not matter are white
    bottom, top = figures.loss(found).axes[0].get_ylim()
    assert np.log10(top / bottom) < 14
    names = texts(figures.network(found.best.network).axes[0])
    assert {"output y", "1", "2"} <= set(names) and "t" not in names
    (cells,) = figures.search(found).axes
    shades = {
        (box.get_x() + 0.5, box.get_y() + 0.5): box.get_fc() for box in cells.patches if box.fill
    }
    by_text = {}
    for text in cells.texts:
        by_text.setdefault(text.get_text().split("\n")[0], []).append(shades[text.get_position()])
    assert len(by_text["0.204"]) == 2
    assert [len(set(colours)) for colours in by_text.values()] == [1] * len(by_text)
    assert len(set(shades.values())) == len(by_text)


def test_the_figures_of_multiplication():
    mul = problems.multiplication()
    run = fastbp.train(*mul.training, mul.validation, epochs=100)
    ticks = figures.loss(run).axes[0].get_yticks()
    assert ticks.min() <= run.train_loss.min() < 10 * ticks.min()
    assert set(map(str, range(1, 21))) <= set(texts(figures.network(run.network).axes[0]))
    wide = fastbp.train(*mul.training, hidden=800, epochs=1).network
    assert len(figures.fit(wide, *mul.training).axes[0].collections) == 1  # the dots, and no kinks


@pytest.mark.parametrize("I", [1, 2, 5])
@pytest.mark.parametrize(
    ("layers", "K", "output"),
    [((), 1, "sigmoid"), ((3, 3), 8, "linear"), ((2,) * 14, 3, "softmax")],
)
def test_any_network_can_be_drawn(I, layers, K, output):
    rng, sizes = np.random.default_rng(I), (I, *layers, K)
    weights = [
        (rng.normal(size=(n, m)), np.zeros(n)) for m, n in zip(sizes, sizes[1:], strict=False)
    ]
    network, x = fastbp.Network.from_layers(weights, "tanh", output), rng.normal(size=(20, I))
    t = network.predict(x) if output == "linear" else network.classify(x)
    picture = figures.fit(network, x, t)
    assert picture.png() and figures.network(network, x).png()
    if output != "linear":
        assert picture.axes[-1].get_title("left").endswith("100.0% of 20 right")


def test_the_boundary_lies_between_the_classes():
    network = fastbp.Network.from_layers(
        [([[0, 0], [1, -2]], [0, 1])], output="softmax", classes=("low", "high")
    )
    x = np.random.default_rng(0).uniform(-3, 3, (50, 2))
    axes = figures.fit(network, x, network.classify(x)).axes[0]
    line, low, high = axes.collections
    points = line.get_paths()[0].vertices
    np.testing.assert_allclose(points @ [1, -2] + 1, 0, atol=0.01)
    assert (high.get_offsets() @ [1, -2] + 1 > 0).all() and high.get_label() == "high"
    assert len(low.get_offsets()) + len(high.get_offsets()) == 50
    lower_right = axes.images[0].get_array()[0, -1]  # it has the tint of that class's dots
    assert np.argsort(lower_right).tolist() == np.argsort(to_rgb(high.get_fc()[0])).tolist()


def test_the_confusion_matrix_counts_true_rows_and_predicted_columns():
    (axes,) = figures.confusion(list("aaabbc"), list("abbbbb"), classes="cba").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["c", "b", "a"]
    counts = {text.get_position(): text.get_text() for text in axes.texts}
    assert counts == {(1, 0): "1", (1, 1): "2", (1, 2): "2", (2, 2): "1"}
    assert "50.0% of 6 right" in axes.get_title("left")
    (axes,) = figures.confusion(np.arange(500) % 100, np.arange(500) // 5).axes
    assert sum(map(int, texts(axes))) == 500 and axes.get_yticklabels()[-1].get_text() == "others"
    with pytest.raises(ValueError, match="one label for every sample"):
        figures.confusion([1, 2], [1])


def test_a_diverged_run_keeps_its_curve():
    found = fastbp.search(*smooth_data(60, 2), eta=[0.01, 90], lam=0, starts=1, epochs=20)
    (axes,) = figures.losses({"calm": found.runs[0], "wild": found.runs[1]}).axes
    assert [line.get_label() for line in axes.lines] == ["calm", "wild (diverged at epoch 1)"]
    assert axes.texts[0].xy == (1, axes.get_ylim()[1])  # the arrow's tip


def test_gradient_sizes_agree_with_finite_differences():
    x, t = smooth_data(6, 2)
    run = fastbp.train(x, t, layers=(3, 2), activation="tanh", scale=False, epochs=5)
    network, sizes = run.last, []
    for w, _ in network.layers:
        slopes = []
        for place in np.ndindex(w.shape):
            before = (network.forward(x) - t) ** 2
            w[place] += 1e-7
            slopes.append(((network.forward(x) - t) ** 2 - before) / 1e-7)
            w[place] -= 1e-7
        sizes.append(np.mean(np.square(slopes)) ** 0.5)
    epochs, measured = gradient_sizes(run, x, t)
    assert epochs == [0, 1, 2, 3, 4, 5]
    np.testing.assert_allclose(measured[-1], sizes, rtol=1e-4)


@pytest.mark.parametrize(
    "settings", [{"batch_size": 1}, {"batch_size": 4, "optimizer": "adam", "schedule": "cosine"}]
)
def test_single_steps_are_the_runs_own(settings):
    x, t = smooth_data(10, 2)
    run = fastbp.train(x, t, hidden=3, lam=0.01, epochs=3, **settings)
    steps = single_steps(run, x, t, epochs=99)
    assert len(steps.epochs) == 1 + 3 * -(-10 // settings["batch_size"])
    assert np.array_equal(steps.train_loss[steps.epochs % 1 == 0], run.train_loss)
