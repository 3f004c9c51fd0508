"""Two classes of points in the plane, which no straight line can separate.

Each class lies along a curve, and `noise` is the deviation of the points from it.
"""

from collections.abc import Callable

import numpy as np

from fastbp.base.samples import Floats, Samples
from fastbp.training.defaults import Preset, When
from fastbp.training.settings import Axis
from fastbp.workflows.problems import noisy
from fastbp.workflows.problems.problem import Goal, Problem

USUAL_D = 400
SAMPLES_SEEN = 200_000
SPIRAL_TURNS = 1.5

# From the place along the curve, 0 to 1, and the class, 0 or 1, to the two coordinates.
Curve = Callable[[Floats, Floats], tuple[Floats, Floats]]


def moons(
    noise: float = 0.15, D: int = USUAL_D, V: int = 200, G: int = 2000, seed: int = 0
) -> Problem:
    """Two half circles that hook into each other."""

    def curve(along: Floats, label: Floats) -> tuple[Floats, Floats]:
        side = 1 - 2 * label
        return side * (np.cos(np.pi * along) - 0.5), side * (np.sin(np.pi * along) - 0.25)

    return _problem("moons", curve, noise, {"D": D, "V": V, "G": G}, seed)


def circles(
    noise: float = 0.1, D: int = USUAL_D, V: int = 200, G: int = 2000, seed: int = 0
) -> Problem:
    """A circle inside one of twice its size."""

    def curve(along: Floats, label: Floats) -> tuple[Floats, Floats]:
        return _polar(1 - label / 2, turns=along)

    return _problem("circles", curve, noise, {"D": D, "V": V, "G": G}, seed)


def spirals(
    noise: float = 0.04, D: int = USUAL_D, V: int = 200, G: int = 2000, seed: int = 0
) -> Problem:
    """Two arms that wind round each other."""

    def curve(along: Floats, label: Floats) -> tuple[Floats, Floats]:
        return _polar(0.1 + 0.9 * along, turns=SPIRAL_TURNS * along + label / 2)

    return _problem("spirals", curve, noise, {"D": D, "V": V, "G": G}, seed)


def preset(D: int = USUAL_D) -> Preset:
    return (
        When().use(layers=(12, 12), activation="tanh", output="softmax", optimizer="adam"),
        When().use(epochs=noisy.epochs_for(SAMPLES_SEEN, D, USUAL_D), batch_size=20),
        When().use(starts=2, drop=False, lam=Axis((0.0, 1e-4, 1e-3))),
        When(optimizer=("adam",)).use(eta=[0.003, 0.01, 0.03]),
        When(optimizer=("lm",)).use(output="linear", epochs=20),
    )


def _polar(radius: Floats, turns: Floats) -> tuple[Floats, Floats]:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def _problem(name: str, curve: Curve, noise: float, sizes: dict[str, int], seed: int) -> Problem:
    def draw(bits: np.random.PCG64, count: int, noise: float) -> Samples:
        label = np.arange(count) % 2
        points = np.column_stack(curve(noisy.evenly(bits, count), label))
        return Samples(points + noise * noisy.normal(bits, 2 * count).reshape(-1, 2), label)

    training, validation, test = noisy.three_sets(draw, noise, sizes, seed)
    defaults = preset(len(training.t))
    return Problem(name, training, validation, test, Goal.RIGHT_CLASSES, defaults, target="class")
