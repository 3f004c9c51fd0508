"""No row that a loss is measured on, or a choice made by, is also trained on."""

from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.base.samples import Samples
from fastbp.cli import study


def numbered(D):
    return Samples(np.arange(D)[:, None] + 0.0, -np.arange(D) + 0.0)


def assert_partition(D, *sets):
    assert sorted(np.concatenate([x[:, 0] for x, _ in sets])) == list(range(D))
    assert all((t == -x[:, 0]).all() and len(t) for x, t in sets)


def test_the_study_gets_a_table_as_run_does(fastbp_command, monkeypatch):
    def stop(problem, *options, **network):
        studied.append(problem)
        raise ValueError

    studied = []
    monkeypatch.setattr(study.study, "measure", stop)
    rows = (f"{n},{n // 5},{n % 3 or ''},{-n}\n" for n in range(100))
    Path("t.csv").write_text("n,patient,gappy,y\n" + "".join(rows))
    fastbp_command("study t.csv --group patient", status=2)
    sets = [(x, t[:, 0]) for x, t in studied[0].sets.values()]
    assert_partition(100, *sets)
    assert sum(len(set(x[:, 0] // 5)) for x, _ in sets) == 20


@pytest.mark.parametrize("D", [10, 57])
def test_the_validation_set_that_a_search_splits_off_keeps_its_weights(D):
    weights = 1.0 + np.arange(D)
    found = fastbp.search(*numbered(D), sample_weight=weights, epochs=1, eta=1e-3, lam=0, starts=1)
    assert_partition(D, found.training, found.validation)
    x, t = found.validation
    expected = np.average((found.best.network.predict(x) - t) ** 2, weights=1 + x[:, 0])
    assert found.best.best.validation_loss == pytest.approx(expected)
