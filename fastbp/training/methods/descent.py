"""Equation (7), plain or with momentum or Adam. The engines do the arithmetic."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp import engines
from fastbp.base import randomness
from fastbp.base.blockwise import Blockwise
from fastbp.base.samples import Floats
from fastbp.engines.activations import ACTIVATIONS
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Slice
from fastbp.engines.optimizers import MOMENTS
from fastbp.engines.protocol import Group
from fastbp.training.data import PreparedData
from fastbp.training.methods import Position
from fastbp.training.settings import Settings
from fastbp.training.starting import spreads, two_digits

DEFAULTS: dict[str, Any] = {}
FIXED: dict[str, Any] = {}
USES_ETA = True
SURVIVORS_IN = 8  # as many as share a vector's lanes, so that keeping them costs no more
NEGLIGIBLE = 1e-12
BRIEF_TERMS = 300_000

FIRST_SLICE_TERMS = 30_000_000  # samples × weights that the simd engine gets through in a moment
# Decaying weights stick at subnormal values, on which arithmetic is slow. They are zeroed at fixed
# epochs, about this many samples apart, or this many steps for the fast-decaying moments.
VANISHED = {"float64": 1e-100, "float32": 1e-25}
FLUSH_SAMPLES, FLUSH_STEPS = 2**20, 2**14


class State(NamedTuple):
    moments: Floats
    bias_correction: Floats


def check(architecture: Architecture, settings: Settings) -> None:
    """Descent trains every network."""


def safe_eta(data: PreparedData, settings: Settings) -> float:
    B = settings.batch(data.rows)
    if settings.optimizer == "adam":
        return two_digits(min(0.001 * B**0.5, 0.01))
    # Momentum repeats each sample's step ten times over. A large batch's steps it also steadies.
    inertia = 10 if settings.optimizer == "momentum" else 1
    if data.architecture(settings).is_homework:  # its weights start small, and grow much further
        curvature = _homework_curvature(data, settings)
        margin = inertia * (1 + (B - 1) / 12) / 0.015
    else:
        curvature = _general_curvature(data, settings)
        margin = (inertia + (B - 1) / 7) / 0.04
    return two_digits(1 / (curvature + 10 * settings.lam) / margin)


def _homework_curvature(data: PreparedData, settings: Settings) -> float:
    """One sample's loss curves with |∂y/∂θ|².

    That grows with the inputs and N, and with the target once the weights have grown to fit it.
    """
    at_start = data.x_power * (1 + sum(settings.layers) * spreads(data, settings)[0] ** 2)
    return max(at_start, (data.x_power * data.t_power) ** 0.5)


def _general_curvature(data: PreparedData, settings: Settings) -> float:
    """The same for L layers, each of which grows by the L-th root of what the targets need."""
    architecture, L = data.architecture(settings), len(settings.layers) + 1
    curvature = data.x_power * (1 + sum(settings.layers) / 4 / data.x_powers[0])
    if architecture.loss.squared:
        t_power = data.t_power * architecture.outputs
        curvature = max(curvature, L * data.x_power ** (1 / L) * t_power ** (1 - 1 / L))
    else:
        curvature /= 4  # cross-entropy curves at most a quarter as much as a squared error
    gain = ACTIVATIONS[settings.activation].gain if settings.layers else 1.0
    return curvature / gain**0.5  # an activation that needs more gain is flatter


def new_state(theta: Floats, settings: Settings) -> State:
    return State(np.zeros((MOMENTS[settings.optimizer], len(theta)), theta.dtype), np.zeros(2))


def working_bytes(architecture: Architecture, settings: Settings) -> int:
    return 0


def group_size(data: PreparedData, settings: Settings) -> int:
    architecture = data.architecture(settings)
    return engines.get(settings.engine, architecture).group_size(architecture, data.training)


def slice_length(data: PreparedData, settings: Settings, done: int, wanted: int | None) -> int:
    if wanted is None:
        terms = data.rows * data.architecture(settings).parameter_count
        wanted = 1 + FIRST_SLICE_TERMS // terms if settings.engine == "simd" else 1
    every = _flush_every(data, settings)
    return min(wanted, every - done % every)  # a slice ends where vanished weights are zeroed


def advance(
    data: PreparedData, group: list[Settings], positions: list[Position], recorded: np.ndarray,
    pool: Blockwise,
) -> tuple[list[Position], Floats]:  # fmt: skip
    settings, done, count = group[0], positions[0].epoch, len(recorded)
    architecture, B = data.architecture(settings), settings.batch(data.rows)
    networks = Group(
        architecture,
        B,
        np.array([member.eta for member in group], settings.dtype),
        np.array([member.lam for member in group], settings.dtype),
        np.array([position.theta for position in positions]),
        np.array([position.state.moments for position in positions]),
        positions[0].state.bias_correction.copy(),
    )
    epochs = Slice(
        first=done + 1,
        orders=orders(data.rows, settings, done, count),
        rates=rates(settings, done, count),
        snapshot_rows=np.cumsum(recorded) * recorded - 1,
        stop=pool.stop,
        beta2=settings.beta2,
        decay=settings.decay,
    )
    engine = engines.get(settings.engine, architecture)
    snapshots = engine.train(networks, data.training, epochs, pool)
    if (done + count) % _flush_every(data, settings) == 0:
        for values in (networks.theta, networks.moments):
            values[np.abs(values) < VANISHED[settings.dtype]] = 0.0
    return [
        Position(done + count, theta, State(moments, networks.bias_correction))
        for theta, moments in zip(networks.theta, networks.moments, strict=True)
    ], snapshots


def rates(settings: Settings, done: int, count: int) -> Floats:
    """The factor on η for the `count` epochs after the first `done`."""
    if settings.schedule == "constant":
        return np.ones(count)
    # ½(1 + cos πu) = cos²(πu/2). By its series: a library's cosine may round differently from one
    # processor to the next, and a search spread over several would then lose its identical bits.
    square = np.square(np.pi / 2 * np.arange(done, done + count) / settings.epochs)
    cosine = np.ones(count)
    for n in range(22, 0, -2):
        cosine = 1 - cosine * square / (n * (n - 1))
    return cosine * cosine


def orders(D: int, settings: Settings, done: int, count: int) -> NDArray[np.uint32]:
    if not settings.shuffle or settings.batch(D) == D:  # a full batch has no order to speak of
        return np.arange(D, dtype=np.uint32)[None]
    from fastbp.engines.shuffling import sample_orders

    return sample_orders(randomness.stream(randomness.Purpose.ORDER, settings.seed), done, count, D)


def _flush_every(data: PreparedData, settings: Settings) -> int:
    samples = FLUSH_SAMPLES
    if MOMENTS[settings.optimizer]:
        samples = min(samples, FLUSH_STEPS * settings.batch(data.rows))
    return max(1, samples // data.rows)
