"""A run that is resumed goes on as if it had never stopped."""

import pickle
import signal

import numpy as np
import pytest

import fastbp
from fastbp.training.methods import descent
from tests.family import draw, samples
from tests.helpers import bits, smooth_data

X, T = smooth_data(40, 2)
VALIDATION = smooth_data(9, 2, seed=1)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam", "lm"])
@pytest.mark.parametrize(
    "shape", [{"hidden": 5}, {"layers": (4, 3), "activation": "tanh"}], ids=str
)
def test_11_and_19_epochs_are_30(optimizer, shape):
    settings = {"optimizer": optimizer, "batch_size": 7, "lam": 1e-4, **shape}
    first = fastbp.train(X, T, VALIDATION, epochs=11, **settings)
    before, whole = bits(first), fastbp.train(X, T, VALIDATION, epochs=30, **settings)
    for earlier in (first, first, pickle.loads(pickle.dumps(first))):
        resumed = fastbp.train(X, T, resume=earlier, epochs=30)
        assert bits(resumed) == bits(whole) and resumed.settings.plain() == whole.settings.plain()
    assert bits(first) == before != bits(whole)


@pytest.mark.filterwarnings("ignore::fastbp.FastbpWarning")
@pytest.mark.parametrize("seed", range(16))
def test_any_job_in_three_parts_on_two_engines(monkeypatch, seed):
    monkeypatch.setattr(descent, "FLUSH_SAMPLES", 100)
    monkeypatch.setitem(descent.VANISHED, "float32", 1e-3)
    kind = [("tanh", "softmax", "float64"), ("silu", "sigmoid", "float32")][seed % 2]
    job = draw(seed, *kind, scale=0.4, epochs=90, record_every=[None, 7][seed // 2 % 2])
    run = job.train(stop_after=seed)
    run = fastbp.train(*job.training, resume=run, stop_after=67, engine="numpy")
    run = fastbp.train(*job.training, resume=run, engine="simd")
    assert bits(run) == bits(job.train())


def test_after_ctrl_c():
    def press_ctrl_c(share):
        if share > 0:
            signal.raise_signal(signal.SIGINT)

    settings = {"layers": (4, 3), "activation": "tanh", "optimizer": "adam"}
    with pytest.raises(KeyboardInterrupt) as caught:
        fastbp.train(X, T, VALIDATION, epochs=10**9, progress=press_ctrl_c, **settings)
    run = caught.value.result
    assert run.status == "interrupted"
    epochs = run.ended_at + 300
    resumed = fastbp.train(X, T, resume=run, epochs=epochs)
    assert bits(resumed) == bits(fastbp.train(X, T, VALIDATION, epochs=epochs, **settings))


def test_the_runs_of_a_search_even_dropped_ones():
    found = fastbp.search(X, T, VALIDATION, epochs=40, starts=3, optimizer="adam")
    dropped = next(run for run in found.runs if run.status == "dropped")
    for run in (found.best, dropped):
        whole = fastbp.train(X, T, VALIDATION, **run.settings.but(epochs=70, stop_after=None))
        assert bits(fastbp.train(X, T, resume=run, epochs=70)) == bits(whole)


def test_a_run_that_patience_ended_stays_ended():
    noise = VALIDATION[0], -VALIDATION[1]
    first = fastbp.train(X, T, noise, epochs=50, patience=3)
    resumed = fastbp.train(X, T, resume=first, epochs=90)
    assert first.status == resumed.status == "patience" and bits(resumed) == bits(first)


def test_other_samples_keep_the_scaling_and_the_classes():
    x, t = samples(np.random.default_rng(0), 90, 2, 3, "softmax")
    labels = np.array(["a", "b", "c"])[t.argmax(axis=1)]
    first = fastbp.train(x, labels, output="softmax", activation="tanh", epochs=5)
    later = labels != "a"
    more = fastbp.train(x[later] + 1, labels[later], resume=first, epochs=9)
    assert more.last.classes == ("a", "b", "c")
    assert (more.last.scaling.x_shift == first.last.scaling.x_shift).all()
    assert more.last.loss(x[later] + 1, labels[later]) < first.last.loss(
        x[later] + 1, labels[later]
    )


def test_new_samples_widen_the_ranges_and_a_new_validation_set_takes_over():
    first, other = fastbp.train(X, T, VALIDATION, epochs=5), smooth_data(7, 2, seed=2)
    more = fastbp.train(X / 2 + 3, T, other, resume=first, epochs=9)
    assert more.last.ranges.tolist() == np.c_[X.min(axis=0), (X / 2 + 3).max(axis=0)].tolist()
    assert more.validation_loss[-1] == pytest.approx(more.last.loss(*other))


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        ({}, {"epochs": 3}, "already trained for 5 epochs"),
        ({}, {"eta": 0.5}, "keeps its settings, but eta was"),
        ({}, {"layers": (3, 3)}, "keeps its settings, but layers was"),
        ({}, {"validation": VALIDATION}, "had no validation set"),
        ({}, {"x": X[:, :1]}, "takes 2 inputs"),
        ({}, {"resume": "model.json"}, "resume must be a fastbp.Run"),
        ({"schedule": "cosine"}, {}, "laid out for 5 epochs"),
        ({"sample_weight": 1 + T**2}, {"x": X[:9], "t": T[:9]}, "sample_weight"),
    ],
)
def test_what_cannot_be_resumed(first, later, message):
    run = fastbp.train(X, T, epochs=5, engine="numpy", **first)
    with pytest.raises(ValueError, match=message):
        fastbp.train(**{"x": X, "t": T, "resume": run, "epochs": 9} | later)
