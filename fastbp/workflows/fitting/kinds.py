"""The kinds of network that the default model mixes, and how long each one trains.

They differ on purpose: no one kind suits every table, and their errors partly cancel.
docs/fitting.md has the measurements that they rest on.
"""

import math
from dataclasses import dataclass, replace

from fastbp.workflows.fitting.inputs import Style


@dataclass(frozen=True)
class Kind:
    name: str
    style: Style
    layers: tuple[int, ...]
    steps: int  # for a table of TYPICAL_ROWS
    eta: float | None
    decay: float = 0.0
    activation: str = "relu"
    lam: float = 0.0
    optimizer: str = "adam"
    # Between rounds the first layer's weights are pulled towards 0: those of a whole column
    # together, and those of each input together. What training does not hold up vanishes.
    column_pull: float = 0.0
    input_pull: float = 0.0
    spares_the_strong: bool = False  # whether the pull weakens as the weights grow
    dropout: float = 0.0  # the share of the inputs that are hidden from it, anew in each round
    logarithmic: bool = False  # whether it learns the logarithm of the targets


SMOOTH = Kind("smooth", Style(lookups=True), (32, 32), 2000, 0.02, 0.2, "silu", column_pull=0.02)
COARSE = Kind("coarse", Style(12), (64, 64), 2300, 0.02, 0.1, "silu")
FINE = Kind("fine", Style(48, 500, lookups=True), (64, 64), 1300, 0.008, 0.1, column_pull=0.02)
FINEST = Kind("finest", Style(96, 600), (64, 64), 900, 0.004, 0.05)
SHARP = Kind(
    "sharp", Style(100, 1000, line=False, lookups=True), (32, 32), 1000, 0.02, 0.2,
    column_pull=0.05, input_pull=0.16, spares_the_strong=True,
)  # fmt: skip
SPARSE = replace(SHARP, name="sparse", layers=(16, 32), steps=900, column_pull=0.1, input_pull=0.32)
SELECTIVE = Kind(
    "selective", Style(4, ramp_height=0.5), (64, 64, 64), 1600, 0.008, 0.1,
    column_pull=0.15, spares_the_strong=True,
)  # fmt: skip
SUBTLE = replace(
    SMOOTH, name="subtle", style=Style(line=False, lookups=True, whitening=0.01), steps=1200
)
LINEAR = Kind("linear", Style(squash=False), (), 400, 0.015, 0.1)
KINDS = (FINE, SELECTIVE, COARSE, SHARP, FINEST, SPARSE, SMOOTH, SUBTLE, LINEAR)

# A class says less about a row than a number does, so classes have kinds with dropout.
BROAD = Kind(
    "broad", Style(8, ramp_height=0.6, whitening=0.03), (64, 64, 64), 1200, 0.03, 0.2, "silu",
    column_pull=0.02, spares_the_strong=True, dropout=0.2,
)  # fmt: skip
OBLIQUE = Kind(
    "oblique", Style(line=False, lookups=True, whitening=0.2), (128, 64), 1200, 0.02, 0.1, "silu",
    dropout=0.15,
)  # fmt: skip
DEEP = Kind(
    "deep", Style(12), (48, 48, 48), 1600, 0.04, 0.1, "silu", column_pull=0.01, dropout=0.03
)
STEPPED = replace(SHARP, name="stepped", style=replace(SHARP.style, ramps=64), dropout=0.1)
DETAILED = Kind("detailed", Style(64, 600), (32, 32), 700, 0.008, 0.05)
CLASS_KINDS = (BROAD, STEPPED, SELECTIVE, DEEP, OBLIQUE, DETAILED, SPARSE, SUBTLE, LINEAR)

# For targets with a long tail, which are often products of their causes.
LOGARITHMIC_KINDS = tuple(
    replace(kind, name=f"{kind.name} (log)", steps=steps, logarithmic=True)
    for kind, steps in ((SMOOTH, 1000), (COARSE, 800), (LINEAR, 400))
)
# For tables with little noise, which repay longer training. Levenberg-Marquardt fits those that are
# also smooth far more closely than Adam.
PATIENT = replace(COARSE, name="patient", steps=7000, decay=0.05)
EXACT = Kind("exact", Style(squash=False), (20,), 360, None, activation="tanh", optimizer="lm")

TYPICAL_ROWS, TYPICAL_BATCH = 2500, 128
MOST_WORK = 1.2e12  # rows × weights, for all networks of a fit together


def batch_size(D: int) -> int:
    if D > 10 * TYPICAL_ROWS:
        return 2 * TYPICAL_BATCH
    return min(TYPICAL_BATCH, max(32, D // 128 * 16))


def samples(kind: Kind, D: int) -> float:
    """How many rows one network goes through, repeats included."""
    if D < TYPICAL_ROWS:
        return kind.steps * batch_size(D) * (D / TYPICAL_ROWS) ** 0.25
    return kind.steps * TYPICAL_BATCH * math.sqrt(D / TYPICAL_ROWS)


def restraint(D: int) -> float:
    """A factor on decay, pulls and dropout. They check chance patterns, which fade with rows."""
    return min(1.0, 4.5 * math.sqrt(batch_size(D) / D))
