"""Choosing an encoding from the training rows: lines, ramps, cycles, categories and gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastbp.base.samples import GOLDEN_RATIO, LARGEST, Floats, spread_out
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.scaling import varies
from fastbp.tables.columns import category_counts
from fastbp.workflows.fitting.rows import Rows

# Networks answer up to this share of a column's range past its ends. Further out they would be
# guessing, so they stand still, and the model's trend takes over.
MARGIN = 0.02
ROWS_FOR_QUANTILES, ROWS_FOR_MEANS = 50_000, 500
# The cycles that dates may follow: a period in days, and the number of ramps across it.
CYCLES = ((1.0, 24), (7.0, 7), (365.2425, 12))
MOST_MATCHES, ALL_MATCHES = 100, 600  # inputs for one column's categories, and for all columns'
LOOKUP_FROM = 16  # a column with this many categories may come as each one's mean target
MOST_LOOKUPS = 8  # a column: one for each of the commonest classes, or for each target
LOOKUP_FOLDS = 8
# Marking fewer gaps than this would single those rows out, and later gaps would get their targets.
FEWEST_GAPS = 5
MOST_WHITENED = 300  # columns, since the work for each row grows as their square
_NOTHING = Input(Rule.GAP, 0)  # always 0; a network needs an input even if no column varies


@dataclass(frozen=True)
class Style:
    """How a kind of network wants its numbers."""

    ramps: int = 0  # for each column, across that many of its quantiles
    all_ramps: int = 400  # the most for all columns together
    ramp_height: float = 1.0
    line: bool = True  # whether a column with ramps or whitening also comes as one plain number
    squash: bool = True
    # Whether a column of many categories comes as each one's mean target, and not as 0s and 1s.
    # Given both, a network could work a held-out row's target out from the other rows' means.
    lookups: bool = False
    # If this is not 0, each number also comes as an input that training whitens, and this is the
    # least variance that whitening.py assumes.
    whitening: float = 0.0


class Encoder:
    """Makes encodings for one set of training rows."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.sample = rows, rows.thinned(ROWS_FOR_MEANS).x
        some = rows.thinned(ROWS_FOR_QUANTILES).x
        self.sorted = [np.sort(values[~np.isnan(values)]) for values in some.T]
        self.gap_shares = np.isnan(rows.x).mean(axis=0)
        self.numeric = [
            c
            for c, column in enumerate(rows.columns)
            if not column.categories and varies(*rows.ranges[c])
        ]
        self.categorical = [c for c, column in enumerate(rows.columns) if column.categories]
        self._lines: dict[tuple[int, bool], Input] = {}

    def encoding(self, style: Style, columns: Sequence[int] | None = None) -> Encoding:
        """Each input has a mean near 0, which is also its value for a gap."""
        numeric = [c for c in self.numeric if columns is None or c in columns]
        fine = sum(len(self.distinct[c]) > 8 for c in numeric)
        count = min(style.ramps, style.all_ramps // max(fine, 1))
        inputs = [each for each, _ in self._lookups] if style.lookups else []
        looked_up = {(Rule.MATCH, each.column) for each in inputs}
        inputs += [each for each in self.for_categories_and_gaps() if each[:2] not in looked_up]
        for c in numeric:
            ramps = list(self._ramps(c, count, style.ramp_height))
            inputs += [*ramps, *self.cycles(c, style.ramp_height)]
            if self.whitens(style):
                inputs.append(self.line(c, squash=True))
            if style.line or not (ramps or self.whitens(style)):
                inputs.append(self.line(c, style.squash))
        inputs = [each for each in inputs if columns is None or each.column in columns]
        inputs.sort(key=lambda each: each.rule)
        encoding = Encoding.of(inputs or [_NOTHING], self._lookup_list if style.lookups else ())
        is_ramp = encoding.inputs[:, 0] == Rule.RAMP
        means = encoding.apply(self.sample).mean(axis=0)
        centred = encoding.inputs.copy()
        centred[is_ramp, 4] += (means / centred[:, 5])[is_ramp]
        return Encoding(centred, encoding.lookup)

    def whitens(self, style: Style) -> bool:
        return style.whitening > 0 and len(self.numeric) <= MOST_WHITENED

    def straight(self) -> Encoding:
        """Each number as it is, however far out, for a straight line."""
        lines = [self.line(c)._replace(low=-LARGEST, high=LARGEST) for c in self.numeric]
        cycles = [each for c in self.numeric for each in self.cycles(c)]
        return Encoding.of([*lines, *cycles, *self.for_categories_and_gaps()] or [_NOTHING])

    def for_categories_and_gaps(self) -> Iterator[Input]:
        """An input for each common category, and one for each column with enough gaps."""
        most = max(8, min(MOST_MATCHES, ALL_MATCHES // max(1, len(self.categorical))))
        for c in self.categorical:
            counts = category_counts(self.rows.columns[c], self.rows.x[:, c])
            for code in np.sort(np.argsort(-counts, kind="stable")[:most]):
                if counts[code] > (len(counts) >= LOOKUP_FROM):
                    yield Input(Rule.MATCH, c, low=code, shift=counts[code] / len(self.rows))
        least_share = min(FEWEST_GAPS / len(self.rows), 0.1)
        for c in np.flatnonzero(self.gap_shares >= least_share).tolist():
            yield Input(Rule.GAP, c, shift=self.gap_shares[c], fill=1 - self.gap_shares[c])

    def cycles(self, c: int, height: float = 1.0) -> Iterator[Input]:
        """For dates, ramps across each cycle that the column resolves and covers twice or so."""
        if not self.rows.columns[c].dates:
            return
        span = np.ptp(self.rows.ranges[c])
        step = np.median(np.diff(self.distinct[c])) if len(self.distinct[c]) > 1 else np.inf
        for period, count in CYCLES:
            has_hours = period == 1 and (self.distinct[c] % 1).any()
            if span >= 1.5 * period and (has_hours or 3 * step < period):
                for k in range(count):
                    low, high = k / count, (k + 1) / count
                    yield Input(Rule.RAMP, c, low, high, low, height * count, period=period)

    def for_training(self, encoding: Encoding) -> Encoding:
        """The encoding with each lookup read from its own column of `training_matrix`."""
        inputs, first = encoding.inputs.copy(), [each.low for each, _ in self._lookups]
        for row in np.flatnonzero(inputs[:, 0] == Rule.LOOKUP):
            inputs[row] = Input(Rule.RAMP, len(self.rows.columns) + first.index(inputs[row, 2]))
        return replace(encoding, inputs=inputs)

    def training_matrix(self, held_out: Floats | None = None) -> Floats:
        """The rows' x, then those of `held_out`, with a further column for each lookup.

        A category's mean target would give a training row's own target away. So each row gets the
        mean among the other rows, which are taken from other groups.
        """
        rows = self.rows
        groups = np.arange(len(rows)) if rows.groups is None else rows.groups
        fold = (groups * GOLDEN_RATIO % 1 * LOOKUP_FOLDS).astype(int)
        extra = np.empty((len(rows), len(self._lookups)))
        for k, (each, values) in enumerate(self._lookups):
            for own in (fold == f for f in range(LOOKUP_FOLDS)):
                means = np.append(self._means(each.column, values, ~own), 0.0)
                extra[own, k] = means[np.nan_to_num(rows.x[own, each.column], nan=-1).astype(int)]
        x = np.hstack([rows.x, extra]) if self._lookups else rows.x
        if held_out is None:
            return x
        lookups = Encoding.of([each for each, _ in self._lookups], self._lookup_list)
        return np.vstack([x, np.hstack([held_out, lookups.apply(held_out)])])

    @cached_property
    def distinct(self) -> list[Floats]:
        return [values[np.diff(values, prepend=-np.inf) > 0] for values in self.sorted]

    def line(self, c: int, squash: bool = False) -> Input:
        if (c, squash) not in self._lines:  # every kind asks again, and there may be thousands
            self._lines[c, squash] = self._line(c, squash)
        return self._lines[c, squash]

    def _line(self, c: int, squash: bool) -> Input:
        (low, high), values = self.rows.ranges[c], self.sorted[c]
        lower, median, upper = (values[len(values) * n // 4] for n in (1, 2, 3))
        span = high - low
        deviation = span * float(np.std((values - low) / span)) or span
        spread = max(upper - lower, deviation / 2) if squash else deviation
        ends = low - MARGIN * span, high + MARGIN * span
        return Input(Rule.SQUASH if squash else Rule.RAMP, c, *ends, median, 1 / spread)

    def _ramps(self, c: int, count: int, height: float) -> Iterator[Input]:
        """Each rises from 0 to `height` between two quantiles (Gorishniy and others, 2022)."""
        edges, values = self.distinct[c], self.sorted[c]
        if count > 1 and len(edges) > count + 1:
            edges = np.unique(values[np.arange(count + 1) * (len(values) - 1) // count])
        if count > 1 and len(edges) > 2:
            for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
                yield Input(Rule.RAMP, c, low, high, low, height / (high - low))

    @cached_property
    def _lookups(self) -> list[tuple[Input, Floats]]:
        """Each LOOKUP input, and the value of each row that its categories' means are taken of."""
        rows, found, start = self.rows, [], 0
        columns = [c for c in self.categorical if len(rows.columns[c].categories) >= LOOKUP_FROM]
        if not columns:
            return []
        if rows.classes:
            commonest = np.argsort(-np.bincount(rows.t[:, 0].astype(int)), kind="stable")
            t = (rows.t == commonest[: min(MOST_LOOKUPS, rows.outputs - 1)]).astype(float)
        else:
            t = rows.t[:, :MOST_LOOKUPS]
            t = np.clip(t, *np.quantile(t[spread_out(len(t), ROWS_FOR_QUANTILES)], [0.01, 0.99], 0))
        t = (t - t.mean(axis=0)) / np.where(t.std(axis=0) > 0, t.std(axis=0), 1)
        for c in columns:
            for values in t.T:
                found.append((Input(Rule.LOOKUP, c, low=start), values))
                start += len(rows.columns[c].categories)
        return found

    @cached_property
    def _lookup_list(self) -> Floats:
        everyone = np.ones(len(self.rows), bool)
        means = [self._means(each.column, values, everyone) for each, values in self._lookups]
        return np.concatenate([[], *means]).round(5)

    def _means(self, c: int, values: Floats, among: np.ndarray) -> Floats:
        """Each category's mean, drawn to 0 as far as its rows are few and the noise is large."""
        among = among & (self.rows.x[:, c] >= 0)
        codes, size = self.rows.x[among, c].astype(int), len(self.rows.columns[c].categories)
        counts = np.bincount(codes, minlength=size)
        sums = np.bincount(codes, values[among], size)
        spare = len(codes) - np.count_nonzero(counts)
        within = np.square(values[among] - (sums / np.maximum(counts, 1))[codes]).sum()
        within = min(within / spare, 0.98) if spare else 0.98  # of the values' variance, which is 1
        return sums / (counts + max(within / (1 - within), 0.1))
