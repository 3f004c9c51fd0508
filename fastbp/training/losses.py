"""The mean of (y − t)² for many sets of weights at once."""

from fastbp import engines
from fastbp.base.blockwise import BLOCK_TERMS, Blockwise
from fastbp.base.samples import Floats, Samples
from fastbp.training.settings import Settings


def mean_squared_errors(
    thetas: Floats, samples: Samples, settings: Settings, pool: Blockwise
) -> Floats:
    """The blocks' size depends on the network's alone, so its neighbours change no bit."""
    engine, relu_output = engines.get(settings.engine), settings.output == "relu"
    rows = max(64, BLOCK_TERMS // thetas.shape[1])
    return pool.mean(lambda block: engine.squared_errors(thetas, block, relu_output), samples, rows)
