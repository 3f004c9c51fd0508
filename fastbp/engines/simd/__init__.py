"""The simd engine: the equations on whole vectors of floats, with no sum in another order.

It has two schedules. homework.py compiles the functions of loops.py for Lanes, and is the faster
one for a small network of that shape. general.py runs any network as a series of matrix products.
"""

from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.architecture import Architecture
from fastbp.engines.bounds import NO_BOUNDS
from fastbp.engines.job import Slice
from fastbp.engines.loops_engine import penalties
from fastbp.engines.protocol import Data, Group
from fastbp.engines.simd import general, general_forward, homework, homework_forward

__all__ = ["checked_outputs", "errors", "group_size", "outputs", "penalties", "train"]


def group_size(architecture: Architecture, data: Data) -> int:
    if _is_plain_homework(architecture, data):
        return homework.group_size(architecture, data.x.dtype)
    return 1


def train(group: Group, data: Data, epochs: Slice, pool: Blockwise) -> Floats:
    if _is_plain_homework(group.architecture, data) and homework.suits(group):
        return homework.train(group, data, epochs, pool)
    return general.train(group, data, epochs, pool)


def errors(architecture: Architecture, thetas: Floats, data: Data) -> Floats:
    schedule = homework_forward if _is_plain_homework(architecture, data) else general_forward
    return schedule.errors(architecture, thetas, data)


def outputs(architecture: Architecture, theta: Floats, x: Floats) -> Floats:
    return checked_outputs(architecture, theta, x, NO_BOUNDS)[0]


def checked_outputs(
    architecture: Architecture, theta: Floats, x: Floats, bounds: Floats
) -> tuple[Floats, bool]:
    schedule = homework_forward if _homework_predicts(architecture) else general_forward
    return schedule.checked_outputs(architecture, theta, x, bounds)


def _is_plain_homework(architecture: Architecture, data: Data) -> bool:
    """Whether loops.py can train on this data. It knows nothing of sample weights."""
    return architecture.is_homework and data.weight is None


def _homework_predicts(architecture: Architecture) -> bool:
    """Its schedule first transposes the inputs, which pays only if many units use each."""
    return architecture.is_homework and architecture.inputs <= architecture.sizes[1]
