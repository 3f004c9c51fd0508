"""Which rows a run trains and validates on when it is resumed or replayed."""

import numpy as np
import pytest

import fastbp
from fastbp.training.replay import replay

SETTINGS = {"eta": 0.01, "lam": 0.0, "starts": 1, "hidden": 5, "batch_size": 20, "engine": "numpy"}
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(100, 2))
T = X[:, 0] * X[:, 1] + 0.3 * RANDOM.normal(size=100)
WEIGHTS = RANDOM.integers(0, 4, 100)


@pytest.mark.parametrize(("first", "again"), [(None, None), (WEIGHTS, None), (WEIGHTS, WEIGHTS)])
def test_resuming_keeps_the_validation_rows_out_of_training(first, again):
    short, whole = (
        fastbp.search(X, T, sample_weight=first, epochs=epochs, **SETTINGS) for epochs in (5, 15)
    )
    more = fastbp.train(X, T, resume=short.best, sample_weight=again, epochs=10)
    more = fastbp.train(X, T, resume=more, sample_weight=again, epochs=15)
    assert np.array_equal(more.last.theta, whole.best.last.theta)
    assert np.array_equal(more.validation_loss, whole.best.validation_loss)


def test_resuming_takes_the_training_rows_alone_too_and_all_of_other_samples():
    short, whole = (fastbp.search(X, T, epochs=epochs, **SETTINGS) for epochs in (5, 10))
    more = fastbp.train(*short.training, resume=short.best, epochs=10)
    assert np.array_equal(more.last.theta, whole.best.last.theta)
    for d in range(0, 100, 7):  # some of these places were held out
        other = X.copy()
        other[d] = 9.0
        assert fastbp.train(other, T, resume=short.best, epochs=6).last.ranges.max() == 9.0


def test_a_replay_ends_in_the_winner_or_refuses_the_samples():
    found = fastbp.search(X, T, epochs=10, **SETTINGS)
    for samples in ((X, T), found.training):
        *_, (_, network) = replay(found.best, *samples, frames=3)
        assert np.array_equal(network.theta, found.best.network.theta)
    with pytest.raises(ValueError, match="the samples that the run was trained on"):
        list(replay(found.best, *found.validation))


def test_a_new_validation_set_chooses_the_best_epoch_alone():
    easy = X[:20], np.zeros(20)  # on which the first epochs do better than any does on the new set
    run = fastbp.train(X, T, easy, epochs=3, batch_size=20, engine="numpy")
    more = fastbp.train(X, T, (X, T), resume=run, epochs=20)
    assert more.network.losses["validation"] == pytest.approx(more.network.loss(X, T))
    assert more.network.losses["validation"] == more.validation_loss[4:].min()


def test_a_run_keeps_its_validation_set_and_weights_though_their_owner_changes_them():
    settings = {"scale": False, "batch_size": 20, "engine": "numpy"}
    validation, weights = (X[:20].copy(), T[:20].copy()), WEIGHTS + 1.0
    short, whole = (
        fastbp.train(X, T, validation, sample_weight=weights, epochs=epochs, **settings)
        for epochs in (3, 6)
    )
    validation[1][:], weights[:50] = 0, 9
    more = fastbp.train(X, T, resume=short, epochs=6)
    assert np.array_equal(more.validation_loss, whole.validation_loss)
