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
