"""How much memory training will take, so that a job that cannot fit is refused before it starts.

The factors are measured peaks, rounded up. The prepared data is already held, and does not count.
"""

from collections.abc import Sequence

from fastbp.training import history
from fastbp.training.data import PreparedData
from fastbp.training.settings import Settings

COPIES_KEPT = 7  # of θ for each network: the first, best, last and present ones, and the moments
COPIES_IN_TRAINING = 14  # more while it trains: the engine's own, the gradient and the snapshots
BLOCK_VALUES = 1000  # that a thread holds for each unit, as it takes a block of samples through
LANE_BYTES = 64  # networks of the homework's shape train side by side, in a vector for each weight


def needed_bytes(data: PreparedData, shapes: Sequence[Settings], networks_each: int) -> int:
    settings, architectures = shapes[0], [data.architecture(shape) for shape in shapes]
    float_bytes, threads = data.training.x.itemsize, settings.thread_count
    record = 32 * history.most_points(settings) + 3000
    kept = sum(COPIES_KEPT * float_bytes * a.parameter_count + record for a in architectures)

    in_training = 0
    for architecture in architectures:
        P, in_lanes = architecture.parameter_count, architecture.is_homework and networks_each > 1
        weights = COPIES_IN_TRAINING * P * (LANE_BYTES if in_lanes else float_bytes)
        block = float_bytes * (BLOCK_VALUES * sum(architecture.sizes) + 2 * P)
        a_thread = block + settings.method.working_bytes(architecture, settings) + 8 * data.rows
        at_once = min(threads, len(shapes) * networks_each)
        in_training = max(in_training, at_once * weights + threads * a_thread)
    return networks_each * kept + in_training
