"""One network of the default model in training. This is the code that runs on the workers.

A member trains in rounds of a few dozen steps. A small table is repeated to fill a round, and a
large one is encoded a round's worth at a time, so that its inputs are never all in memory.
"""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbp import engines
from fastbp.base import randomness
from fastbp.base.blockwise import Blockwise, blocks
from fastbp.base.samples import Floats, with_mean_one
from fastbp.engines.architecture import Architecture
from fastbp.engines.job import Flag
from fastbp.engines.protocol import Data
from fastbp.model.ensemble.encoding import Encoding
from fastbp.model.ensemble.part import TargetScale
from fastbp.training.data import PreparedData
from fastbp.training.methods import Position, descent
from fastbp.training.settings import Settings
from fastbp.training.slices import require_same_equations
from fastbp.training.starting import starting_weights
from fastbp.workflows.fitting import target_scales
from fastbp.workflows.fitting.kinds import Kind
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.splitting import Split
from fastbp.workflows.fitting.whitening import Whitening

BLOCK_INPUTS = 1_000_000
LEAST_KEPT = 0.1  # of a weight in one pull, so that an input can always come back


class Shared(NamedTuple):
    """What all members read. The training rows of a large table's splits are in random order."""

    rows: Rows
    splits: list[Split]
    equations: dict[str, str]


@dataclass(frozen=True, eq=False)
class Plan:
    """What the members of one kind have in common. An "epoch" of its settings is a round."""

    kind: Kind
    settings: Settings
    architecture: Architecture
    encoding: Encoding  # of the shared rows
    whitening: Whitening | None
    target_scale: TargetScale | None
    repeats: int  # of the training rows in a round
    pieces: int  # that the training rows are cut into, of which a round takes one
    restraint: float
    stops: tuple[int, ...]  # the rounds after which a member is measured and its weights are kept

    @cached_property
    def rates(self) -> Floats:
        """Each round's factor on η."""
        return descent.rates(self.settings, 0, self.settings.epochs)

    def outputs(self, theta: Floats, inputs: Floats) -> Floats:
        """Those of a snapshot's weights."""
        engine = engines.get(self.settings.engine, self.architecture)
        return engine.outputs(self.architecture, theta.astype(np.float64), inputs)


class Snapshot(NamedTuple):
    theta: Floats  # for inputs that are not whitened
    held_out: Floats  # the network's outputs for the rows that it never saw


@dataclass(frozen=True, eq=False)
class Member:
    plan: Plan
    number: int  # of its split, and of its random start
    position: Position | None = None
    snapshots: tuple[Snapshot, ...] = ()

    @property
    def rounds_done(self) -> int:
        return self.position.epoch if self.position else 0


def take_turn(
    shared: Shared, member: Member, stops: int, stop: Flag, threads: int, seconds: float
) -> Member:
    """Train until the member has that many snapshots, or for `seconds`."""
    require_same_equations(shared.equations)
    plan, deadline = member.plan, time.perf_counter() + seconds
    settings = plan.settings.but(start=plan.settings.start + member.number)
    order_settings = settings.but(seed=settings.seed + member.number)  # each has its own order
    position, snapshots, data, measured = member.position, member.snapshots, None, None
    with np.errstate(all="ignore"), Blockwise(threads, stop) as pool:
        while len(snapshots) < min(stops, len(plan.stops)):
            if data is None or (plan.pieces > 1 and settings.method.USES_ETA):
                data = _round(shared, member, position.epoch if position else 0)
            if position is None:
                theta = starting_weights(data, settings)
                position = Position(0, theta, settings.method.new_state(theta, settings))
            unrecorded = np.zeros(1, bool)
            shown = _after_dropout(data, member, position.epoch) if plan.kind.dropout else data
            (new,), _ = settings.method.advance(
                shown, [order_settings], [position], unrecorded, pool
            )
            if stop[0]:
                break
            position = new
            if plan.kind.column_pull or plan.kind.input_pull:
                _pull(plan, position, data.rows)
            if position.epoch in plan.stops:
                measured = measured or _Measured(shared, member)
                snapshots += (measured.snapshot(position.theta),)
            if time.perf_counter() > deadline:
                break
    return replace(member, position=position, snapshots=snapshots)


def _round(shared: Shared, member: Member, done: int) -> PreparedData:
    """Levenberg-Marquardt needs one loss throughout, so it keeps to one piece of a large table."""
    plan, training = member.plan, shared.splits[member.number].training
    piece = (member.number + done * plan.settings.method.USES_ETA) % plan.pieces
    rows, dtype = shared.rows.take(training[piece :: plan.pieces]), plan.settings.dtype
    inputs = plan.encoding.apply(rows.x, dtype)
    if plan.whitening:
        plan.whitening.apply(inputs)
    arrays = [
        inputs,
        target_scales.to_outputs(plan.target_scale, rows.wanted).astype(dtype),
        None if rows.weight is None else with_mean_one(rows.weight).astype(dtype),
    ]
    if plan.repeats > 1:
        arrays = [
            None if part is None else np.concatenate([part] * plan.repeats) for part in arrays
        ]
    return PreparedData(Data(*arrays), None, None, np.zeros((0, 2)), {}, None)  # type: ignore[arg-type]


def _after_dropout(data: PreparedData, member: Member, done: int) -> PreparedData:
    """Some inputs become 0, which is about their mean. The others grow to make up for them."""
    x, plan = data.training.x, member.plan
    bits = randomness.stream(randomness.Purpose.ORDER, plan.settings.seed, member.number, done)
    draws = bits.random_raw(x.size // 8 + 1).view(np.uint8)[: x.size].reshape(x.shape)
    hidden = round(256 * plan.kind.dropout * plan.restraint)
    shown = (draws >= hidden).astype(x.dtype)
    shown *= x
    shown *= 256 / (256 - hidden)
    return replace(data, training=data.training._replace(x=shown))


def _pull(plan: Plan, position: Position, rows: int) -> None:
    """The group lasso's step: shorten each input's and each column's weights by a fixed length.

    Over ramps that leaves few steps in a column's effect, as in a tree. Over columns it removes
    those that do not matter. The length is a share of what Adam could have moved in the round.
    """
    kind, settings, columns = plan.kind, plan.settings, plan.encoding.columns
    w = plan.architecture.split(position.theta)[0].w
    assert settings.eta
    reach = settings.eta * plan.rates[position.epoch - 1] * plan.restraint
    reach *= rows / settings.batch(rows) * math.sqrt(len(w))
    squares = np.square(w).sum(axis=0, dtype=np.float64) + 1e-18
    of_column = np.bincount(columns, squares)[columns] / np.bincount(columns)[columns]
    typical = math.sqrt(squares.mean()) if kind.spares_the_strong else math.inf
    shrinking = sum(
        pull / length / (1 + length / typical)
        for pull, length in zip(
            (kind.input_pull, kind.column_pull), np.sqrt([squares, of_column]), strict=True
        )
    )
    w *= np.maximum(1 - reach * shrinking, LEAST_KEPT).astype(w.dtype)
    w[:, squares < 1e-16] = 0.0  # arithmetic on numbers that have all but vanished is slow


class _Measured:
    """The rows that a member is measured on. A few are kept encoded, and many are not."""

    def __init__(self, shared: Shared, member: Member) -> None:
        self.plan, self.x = member.plan, shared.rows.x[shared.splits[member.number].held_out]
        self.blocks = blocks(len(self.x), BLOCK_INPUTS // len(self.plan.encoding))
        self.kept = self.plan.encoding.apply(self.x) if len(self.blocks) <= 1 else None

    def snapshot(self, theta: Floats) -> Snapshot:
        plan = self.plan
        if plan.whitening:
            theta = plan.whitening.folded(plan.architecture, theta)
        inputs = (plan.encoding.apply(self.x[rows]) for rows in self.blocks)
        each = inputs if self.kept is None else [self.kept]
        return Snapshot(theta, np.concatenate([plan.outputs(theta, x) for x in each]))
