"""Which networks a search drops."""

import numpy as np

import fastbp
from tests.helpers import smooth_data


def test_each_eta_keeps_its_best_network_and_the_leaders_go_on():
    data, etas = smooth_data(60, 2), [0.0003, 0.001, 0.003, 0.01]
    settings = {"eta": etas, "lam": 0, "starts": 12, "epochs": 64, "hidden": 3}
    runs = fastbp.search(*data, data, drop=True, **settings).runs
    early = np.array([run.validation_loss[:6].min() for run in runs]).reshape(4, 12)
    went_on = np.array([run.ended_at > 5 for run in runs]).reshape(4, 12)  # the first round
    assert went_on[range(4), early.argmin(axis=1)].all()
    assert went_on.sum() == 24 and went_on.ravel()[early.argsort(axis=None)[:20]].all()
    assert went_on[0].sum() == 1, "the smallest η is behind, so it has only that one"


def test_networks_that_join_late_must_pass_the_same_bar():
    """The targets are noisy, so the grid grows towards larger λ, but only once networks overfit."""
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(60, 5)), rng.normal(size=60)
    for seed in range(4):
        t += x[:, 0] ** 2 / 4
        runs = fastbp.search(x, t, epochs=256, starts=4, seed=seed).runs
        early = np.array([run.validation_loss[:18].min() for run in runs])
        went_on = np.array([run.ended_at > 17 for run in runs])
        dropped = np.array([run.status == "dropped" for run in runs]) & ~went_on
        spared = (early[went_on] > early[dropped].min()).sum()
        assert spared <= len({run.settings.eta for run in runs})


def test_only_networks_of_the_winning_architecture_are_averaged():
    data = smooth_data(60, 2)
    found = fastbp.search(*data, data, hidden=[8, 9], eta=0.005, lam=0, starts=4, average=4)
    assert {run.settings.layers for run in found.members} == {found.best.settings.layers}
    assert found.best.network.hidden == 4 * found.best.settings.hidden
