"""Equations (13) to (20) against finite differences, JAX and sums worked out by hand.

The NumPy engine stands for all three here, since test_family_bits.py holds them to the same bits.
"""

import itertools

import numpy as np
import pytest

import fastbp
from fastbp import engines
from tests import reference
from tests.family import ACTIVATIONS, DTYPES, OUTPUTS, samples

LAM, D = 0.03, 11
SHAPES = itertools.cycle(
    [(3, 5, 2), (2, 4, 3, 3), (4, 3), (1, 3, 2, 4, 2), (3, 6, 1), (2, 3, 3, 1)]
)
KINDS = [
    (activation, output, (*sizes[:-1], max(sizes[-1], 2 * (output == "softmax"))))
    for (activation, output), sizes in zip(itertools.product(ACTIVATIONS, OUTPUTS), SHAPES)  # noqa: B905
]
every_kind = pytest.mark.parametrize(("activation", "output", "sizes"), KINDS, ids=str)


def random_case(activation, output, sizes):
    rng = np.random.default_rng(sizes)
    x, t = samples(rng, D, sizes[0], sizes[-1], output)
    theta = 0.8 * rng.normal(size=sum((a + 1) * b for a, b in itertools.pairwise(sizes)))
    layers = reference.as_layers(theta, sizes)
    # So that an output relu is on for some samples and off for others.
    layers[-1][1][:] -= reference.network_outputs(layers, activation, "linear", x).mean(axis=0)
    return fastbp.Network.from_layers(layers, activation, output), x, t, rng.uniform(0.2, 3, D)


def gradient_and_loss(network, x, t, weight, dtype="float64"):
    run = fastbp.train(
        x, t, sample_weight=weight, initial=network, eta=2**-6, lam=LAM, epochs=1,
        batch_size="full", scale=False, engine="numpy", dtype=dtype,
    )  # fmt: skip
    return (network.theta - run.last.theta) * 2**6 / D, run.train_loss[0]


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@every_kind
def test_against_finite_differences(activation, output, sizes):
    network, x, t, weight = random_case(activation, output, sizes)

    def loss(theta):
        layers = reference.as_layers(theta, sizes)
        return reference.network_loss(layers, activation, output, x, t, weight, LAM)

    expected = reference.slopes(loss, network.theta)
    for w, _ in reference.as_layers(expected - 2 * LAM * network.theta, sizes):
        assert np.abs(w).max() > 1e-3
    for dtype, tolerance in zip(DTYPES, (1e-7, 1e-4), strict=True):
        gradient, first_loss = gradient_and_loss(network, x, t, weight, dtype)
        np.testing.assert_allclose(gradient, expected, atol=tolerance)
        assert first_loss == pytest.approx(loss(network.theta), rel=tolerance)
    penalty = LAM * network.theta @ network.theta
    assert network.loss(x, t, weight) == pytest.approx(loss(network.theta) - penalty, rel=1e-12)


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize(("activation", "output", "sizes"), KINDS[::3], ids=str)
def test_against_jax(activation, output, sizes):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    network, x, t, weight = random_case(activation, output, sizes)

    def loss(theta):
        layers = reference.as_layers(theta, sizes)
        return reference.network_loss(layers, activation, output, x, t, weight, LAM, jax.numpy)

    expected = jax.jit(jax.grad(loss))(network.theta)
    np.testing.assert_allclose(gradient_and_loss(network, x, t, weight)[0], expected, atol=1e-13)


@pytest.mark.parametrize(
    ("activation", "output", "layers", "K"),
    [
        ("relu", "linear", (5,), 1), ("tanh", "linear", (4, 3), 2), ("tanh", "linear", (), 1),
        ("sigmoid", "softmax", (4,), 3), ("silu", "sigmoid", (3, 3), 1),
        ("leaky_relu", "relu", (4,), 2),
    ],
)  # fmt: skip
def test_the_gradient_against_the_inputs_is_in_raw_units(activation, output, layers, K):
    x, t = samples(np.random.default_rng(0), 40, 3, K, output)
    units = np.array([1e3, 1, 1e-2])
    x, t = 5 + x * units, t * (1 if output in ("sigmoid", "softmax") else 70)
    shape = {"layers": layers, "activation": activation, "output": output}
    network = fastbp.train(x, t, epochs=30, batch_size=8, engine="numpy", **shape).network
    gradient = network.gradient(x)
    assert gradient.shape == ((40, 3) if K == 1 else (40, K, 3))
    for row, slopes in zip(x[:8], gradient, strict=False):

        def y(step, row=row):
            return reference.network_outputs(network.layers, activation, output, row + step * units)

        expected = reference.slopes(y, np.zeros(3)).T.squeeze()
        np.testing.assert_allclose(slopes * units, expected, atol=1e-6 * t.max())
    assert np.abs(gradient * units).max() > 0.01
    assert network.gradient(x[0]).shape == (1, *gradient.shape[1:])
    assert network.gradient(x[:0]).shape == (0, *gradient.shape[1:])


@pytest.mark.parametrize("engine", engines.NAMES)
@pytest.mark.parametrize(
    ("activation", "output", "dtype", "size"),
    [("sigmoid", "softmax", "float64", 1e100), ("silu", "sigmoid", "float32", 2.0**40)],
)
def test_cross_entropy_stays_finite_for_huge_logits(activation, output, dtype, size, engine):
    """The logits are (x, −x). The first sample is as wrong as can be, and the second is right."""
    network = fastbp.Network.from_layers([([[1], [-1]], [0, 0])], activation, output)
    x, t = [[size], [-size]], [[0, 1], [0, 1]]
    assert network.predict(x, engine=engine).tolist() == [[1, 0], [0, 1]]
    assert network.loss(x, t) == size
    run = fastbp.train(
        x, t, initial=network, eta=0.25 / size, epochs=1, batch_size="full", scale=False,
        engine=engine, dtype=dtype,
    )  # fmt: skip
    assert run.train_loss.tolist() == [size, 0.75 * size]
    assert run.last.layers[0].w.tolist() == [[0.75], [-0.75]]


@pytest.mark.parametrize(
    "settings",
    [
        {"batch_size": "full", "optimizer": "adam", "eta": 0.01, "activation": "tanh"},
        {"batch_size": "full", "optimizer": "adam", "eta": 0.01, "output": "softmax"},
        {"optimizer": "lm", "activation": "tanh", "hidden": 3, "epochs": 1},
    ],
    ids=str,
)
def test_a_whole_number_as_a_weight_counts_as_that_many_copies(settings):
    rng = np.random.default_rng(1)
    x, t = samples(rng, 30, 2, 2, settings.get("output", "linear"))
    counts = rng.integers(0, 4, 30)
    x[counts == 0] = 1e6  # these rows must leave no trace, not even in the scaling
    copies = x.repeat(counts, axis=0), t.repeat(counts, axis=0)
    settings = {"epochs": 20, "lam": 1e-3, "engine": "numpy"} | settings
    weighted = fastbp.train(x, t, (x, t, counts), sample_weight=5e307 * counts, **settings)
    copied = fastbp.train(*copies, copies, **settings)
    assert copied.train_loss[-1] < 0.7 * copied.train_loss[0]
    np.testing.assert_allclose(weighted.last.theta, copied.last.theta, atol=1e-5)
    np.testing.assert_allclose(weighted.train_loss, copied.train_loss, rtol=1e-5)
    np.testing.assert_allclose(weighted.validation_loss, copied.validation_loss, rtol=1e-5)


def test_each_target_is_scaled_apart_and_losses_are_in_their_units():
    x, t = samples(np.random.default_rng(2), 60, 2, 2, "linear")
    settings = {"layers": (6, 6), "epochs": 40, "batch_size": 10, "engine": "numpy"}
    plain = fastbp.train(x, t, (x, t), **settings)
    t = t * [1e6, 1e-3] + [5e7, -1]
    run = fastbp.train(x, t, (x, t), **settings)
    assert run.best_epoch == plain.best_epoch
    y = run.network.predict(x)
    np.testing.assert_allclose((y - [5e7, -1]) / [1e6, 1e-3], plain.network.predict(x), atol=1e-9)
    assert run.best.validation_loss == pytest.approx(((y - t) ** 2).sum(axis=1).mean())


def test_the_units_of_one_target_do_not_decide_which_epoch_is_best():
    """On this validation set the first target only gets better, and the second only worse."""
    x, t = samples(np.random.default_rng(2), 60, 2, 2, "linear")
    best = set()
    for units in ([1, 1], [1e4, 1], [1, 1e4]):
        validation = x, (t * [1, -0.2] + [0, 1.2 * t[:, 1].mean()]) * units
        run = fastbp.train(x, t * units, validation, epochs=40, batch_size=10, engine="numpy")
        best.add(run.best_epoch)
    assert len(best) == 1 and 0 < best.pop() < 40
