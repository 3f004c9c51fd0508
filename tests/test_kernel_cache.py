"""What has been compiled once is not compiled again."""

from tests.helpers import python

TRAINING = """
import numpy as np, fastbp
x = np.random.default_rng(0).normal(size=(200, {I}))
network = fastbp.train(x, x[:, 0], epochs=1, {settings}).network
network.predict(x, engine="simd")
"""


def cache_messages(I, settings):
    code = TRAINING.format(I=I, settings=settings)
    return python("-c", code, env={"NUMBA_DEBUG_CACHE": "1"}).stdout


def test_a_new_process_with_a_new_architecture_compiles_nothing():
    cache_messages(7, "layers=(64, 64), batch_size=32")
    messages = cache_messages(3, "layers=(19, 45, 8), batch_size=7, optimizer='adam'")
    assert "data loaded" in messages
    assert "data saved" not in messages
