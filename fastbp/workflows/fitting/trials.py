"""Training kinds of network on a table's splits, and what the held-out rows say of each."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from fastbp.base import limits, randomness
from fastbp.base.samples import Floats, spread_out
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.model.ensemble.encoding import Encoding
from fastbp.model.ensemble.part import Part, TargetScale
from fastbp.model.network import Network
from fastbp.training.edit_notes import note_edits
from fastbp.training.methods import lm
from fastbp.training.settings import Settings
from fastbp.training.turns import Turns
from fastbp.workflows.fitting import kinds, target_scales
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.kinds import Kind
from fastbp.workflows.fitting.members import Member, Plan, Shared, take_turn
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.splitting import Split
from fastbp.workflows.fitting.whitening import Whitening

ROUND_STEPS, ROUND_ROWS = 24, 1500  # at least; shorter rounds would cost more to start than to run
FEWEST_ROUNDS = 4
LM_ROWS = 1000
ROWS_FOR_THE_TRAINING_LOSS = 256  # of each member
STOPS = (0.02, 0.04, 0.08, 0.15, 0.3, 0.55, 0.8, 1.0)  # shares of the training
WIDE_INPUTS, WIDE_FIRST_LAYER = 1500, 16
DECIMALS = 5  # that Adam's weights keep, which halves the file and changes no error


@dataclass(frozen=True)
class Wishes:
    """The settings that the default model takes. Any other asks for a network of one's own."""

    seed: int = 0
    threads: int | None = None
    engine: str = "simd"
    dtype: str = "float32"
    epochs: int | None = None


class Trials:
    """The members of every kind that is tried. Member n of each kind trains on split n."""

    def __init__(
        self, encoder: Encoder, validation: Rows | None, splits: list[Split], wishes: Wishes,
        executor: Executor | None,
    ) -> None:  # fmt: skip
        """The splits count the encoder's rows first, and then those of `validation`."""
        self.encoder, self.wishes, self.splits = encoder, wishes, splits
        rows = encoder.rows.followed_by(validation) if validation else encoder.rows
        self.held_index = np.unique(np.concatenate([split.held_out for split in splits]))
        self.held_out = rows.take(self.held_index)
        self.D = min(len(split.training) for split in splits)
        if self._pieces(kinds.LINEAR) > 1 or self.D > LM_ROWS:
            bits = randomness.stream(randomness.Purpose.ORDER, wishes.seed, len(rows))
            mixed = randomness.permutation(bits, len(rows))
            self.splits = [s._replace(training=mixed[np.isin(mixed, s.training)]) for s in splits]
        x = encoder.training_matrix(validation.x if validation else None)
        self.shared_rows = replace(rows, x=x, groups=None, times=None)
        shared = Shared(self.shared_rows, self.splits, edits.LOADED)
        self.turns = Turns(shared, Settings(threads=wishes.threads).thread_count, executor)

    def plan(self, chosen: Sequence[Kind], columns: Sequence[int] | None = None) -> list["Trial"]:
        """A very large job is shortened as a whole, unless its epochs were asked for."""
        encodings = [self.encoder.encoding(kind.style, columns) for kind in chosen]
        shapes = [self._architecture(*pair) for pair in zip(chosen, encodings, strict=True)]
        sizes = np.array([shape.parameter_count for shape in shapes]) * len(self.splits)
        samples = np.array([kinds.samples(kind, self.D) for kind in chosen])
        samples *= min(1.0, kinds.MOST_WORK / (samples * sizes).sum())
        outputs = len(self.held_out) * self.held_out.outputs * len(chosen)
        limits.require_memory("the model's networks", len(STOPS) * 8 * (sizes.sum() + 2 * outputs))
        each = zip(chosen, shapes, encodings, samples, strict=True)
        return [self._trial(*parts) for parts in each]

    def plan_like(self, earlier: "Trial", stop: int) -> "Trial":
        """A trial that was made on other rows, for as many epochs, and ended at its `stop`."""
        kind, old = earlier.plan.kind, earlier.plan
        columns = np.unique(earlier.encoding.columns).tolist() if kind is kinds.EXACT else None
        encoding = self.encoder.encoding(kind.style, columns)
        samples = old.settings.epochs * old.repeats / old.pieces * self.D
        plan = self._trial(kind, self._architecture(kind, encoding), encoding, samples).plan
        end = math.ceil(old.stops[stop] / old.settings.epochs * plan.settings.epochs)
        plan = replace(plan, stops=(end,))
        return Trial(self, plan, encoding, [Member(plan, n) for n in range(len(self.splits))])

    def train(
        self, trials: Sequence["Trial"], progress: Callable[[float], None],
        stops: int = len(STOPS), members: slice = slice(None),
    ) -> None:  # fmt: skip
        """Train these members up to their snapshot number `stops`. Ctrl-C leaves what they have."""
        by_kind = {trial.plan.kind.name: trial for trial in trials}

        def take_back(_: Member, member: Member) -> Member | None:
            trial = by_kind[member.plan.kind.name]
            member = trial.members[member.number] = replace(member, plan=trial.plan)
            return member if len(member.snapshots) < len(trial.plan.stops[:stops]) else None

        def report() -> None:
            work = [
                trial.plan.architecture.parameter_count * np.array([m.rounds_done, last])
                for trial in trials
                for last in trial.plan.stops[:stops][-1:]
                for m in trial.members[members]
            ]
            progress(float(np.divide(*np.sum(work, axis=0))))

        jobs = [member for trial in trials for member in trial.members[members]]
        self.turns.take_turns(take_turn, jobs, stops, take_back, report)

    def judged_by(self, trials: Sequence["Trial"]) -> Rows:
        """The held-out rows, with no weight on those that one of the trials has not predicted."""
        rows, judged = self.held_out, np.ones(len(self.held_out), bool)
        for trial in (trial for trial in trials if len(trial.begun) < len(self.splits)):
            predicted = [self.splits[member.number].held_out for member in trial.begun]
            judged &= np.isin(self.held_index, np.concatenate(predicted))
        if judged.all() or not judged.any():
            return rows
        return replace(rows, weight=judged * (1.0 if rows.weight is None else rows.weight))

    def _architecture(self, kind: Kind, encoding: Encoding) -> Architecture:
        layers = kind.layers
        if layers and len(encoding) > WIDE_INPUTS:
            layers = WIDE_FIRST_LAYER, *layers[1:]
        sizes = len(encoding), *layers, self.held_out.outputs
        return Architecture(
            sizes, kind.activation, "softmax" if self.held_out.classes else "linear"
        )

    def _pieces(self, kind: Kind) -> int:
        if kind.optimizer == "lm":
            return math.ceil(self.D / LM_ROWS)
        return max(1, self.D // (2 * ROUND_STEPS * kinds.batch_size(self.D)))

    def _trial(
        self, kind: Kind, shape: Architecture, encoding: Encoding, samples: float
    ) -> "Trial":
        D, B, wishes, pieces = self.D, kinds.batch_size(self.D), self.wishes, self._pieces(kind)
        repeats, dtype = max(1, round(max(ROUND_STEPS * B, ROUND_ROWS) / D)), wishes.dtype
        rounds = max(len(STOPS), round(samples * pieces / (repeats * D)))
        if kind.optimizer == "lm":
            repeats, dtype, rounds = 1, "float64", wishes.epochs or kind.steps // lm.STEPS
        elif epochs := wishes.epochs:
            most = max(1, min(repeats, epochs // FEWEST_ROUNDS))
            repeats = max(n for n in range(1, most + 1) if epochs % n == 0)
            rounds = epochs // repeats * pieces
        restraint = kinds.restraint(D)
        settings = Settings(
            shape.layers, shape.activation, shape.output, kind.eta, kind.lam, rounds, B,
            scale=False, optimizer=kind.optimizer, beta2=0.95, decay=kind.decay * restraint,
            schedule="cosine", engine=wishes.engine, dtype=dtype, seed=wishes.seed,
        )  # fmt: skip
        note_edits(shape, settings, weighted=self.shared_rows.weight is not None)
        scale = None
        if not self.held_out.classes:
            measure = target_scales.logarithmic if kind.logarithmic else target_scales.standardized
            scale = measure(self.encoder.rows)
        stops = tuple(sorted({math.ceil(share * rounds) for share in STOPS}))
        for_training = self.encoder.for_training(encoding)
        whitening = None
        if self.encoder.whitens(kind.style):
            whitening = Whitening.measure(encoding, self.encoder.rows, kind.style.whitening)
        plan = Plan(
            kind, settings, shape, for_training, whitening, scale, repeats, pieces, restraint, stops
        )
        return Trial(self, plan, encoding, [Member(plan, n) for n in range(len(self.splits))])


@dataclass(eq=False)
class Trial:
    """One kind's members. A `stop` is the number of a snapshot, from 0."""

    trials: Trials
    plan: Plan
    encoding: Encoding
    members: list[Member]

    @property
    def stops_reached(self) -> int:
        return min((len(member.snapshots) for member in self.begun), default=0)

    @property
    def begun(self) -> list[Member]:
        return [member for member in self.members if member.snapshots]

    def epochs(self, stop: int) -> float:
        return self.plan.stops[stop] * self.plan.repeats / self.plan.pieces

    def held_out(self, stop: int) -> tuple[Floats, TargetScale | None]:
        """For each held-out row the prediction of the members that never saw it; and the scale."""
        trials = self.trials
        total, counts = np.zeros(trials.held_out.wanted.shape), np.zeros((len(trials.held_out), 1))
        for member in self.begun:
            places = np.searchsorted(trials.held_index, trials.splits[member.number].held_out)
            total[places] += member.snapshots[stop].held_out
            counts[places] += 1
        outputs = total / np.maximum(counts, 1)
        with np.errstate(all="ignore"):  # a member that diverged shows in the error
            known = slice(None) if counts.all() else counts[:, 0] > 0
            rows = trials.held_out.take(known)
            scale = target_scales.unbiased(self.plan.target_scale, outputs[known], rows)
            return scale.to_targets(outputs) if scale else outputs, scale

    def training_losses(self) -> Floats:
        """At each stop, the members' loss on some of their own training rows."""
        plan, stops = self.plan, range(self.stops_reached)
        scales, losses = [self.held_out(stop)[1] for stop in stops], []
        for member in self.begun:
            training = self.trials.splits[member.number].training
            some = training[spread_out(len(training), ROWS_FOR_THE_TRAINING_LOSS)]
            rows = self.trials.shared_rows.take(some)
            inputs = plan.encoding.apply(rows.x)
            for snapshot, scale in zip(member.snapshots, scales, strict=False):
                outputs = plan.outputs(snapshot.theta, inputs)
                losses.append(rows.loss(scale.to_targets(outputs) if scale else outputs))
        return np.reshape(losses, (-1, len(stops))).mean(axis=0)

    def part(self, stop: int, scale: TargetScale | None, share: float = 1.0) -> Part:
        plan, members = self.plan, []
        followed = edits.followed(plan.architecture, plan.settings.engine)
        for member in self.begun:
            theta = member.snapshots[stop].theta.astype(np.float64)
            theta = theta.round(DECIMALS) + 0.0 if plan.settings.method.USES_ETA else theta
            members.append(Network.from_theta(plan.architecture, theta, edits=followed))
        return Part(plan.kind.name, self.encoding, tuple(members), scale, share)
