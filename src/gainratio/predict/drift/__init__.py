"""Comparing new rows with training: the predicted mix, the leaves and each tested column."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from gainratio.data.weights import are_whole, rounded_if_whole
from gainratio.errors import GainratioError
from gainratio.model.by_class import ByClass
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import Flags, Floats, Longs
from gainratio.model.rules import RuleSet
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import sum_upwards
from gainratio.model.wording import class_names, condition_text, listed, percent
from gainratio.predict.drift.counting import Sample, counts_are_rows, main_predictor, totals
from gainratio.predict.drift.shifts import LEAST_EXPECTED, Shift

FALSE_ALARMS = 0.005
"""The chance that rows like those of training raise any alarm. All comparisons share it."""
LEAST_ODD_ROWS = 3
"""Fewer blank or unseen cells than this are no sign that a column has changed."""
LEAST_TELLING_ROWS = 100
MOST_SHARES, MOST_TESTS = 10, 30


@dataclass(frozen=True)
class Share:
    """The part of the rows that something held in training, if the model knows, and holds now."""

    name: str
    training: float | None
    now: float

    def __str__(self) -> str:
        before = "" if self.training is None else f"{percent(self.training)} -> "
        return f"{self.name}: {before}{percent(self.now)}"


@dataclass(frozen=True)
class Comparison:
    psi: float | None
    """The population stability index, or None if the model holds nothing to compare with."""
    moved: bool
    """Whether it is above the threshold, and more than chance would give."""
    shares: list[Share]
    """The largest changes, largest first."""


@dataclass(frozen=True)
class ColumnDrift(Comparison):
    column: str
    gaps: Share
    unseen: Share
    follows: list[str]
    """The columns tested above it whose moves account for its own, or hide it."""
    findings: list[str]


class _Bins(NamedTuple):
    """Weights in training and now, and the name of each bin."""

    training: Floats
    now: Floats
    name: Callable[[int], str]

    def largest_changes(self) -> list[Share]:
        if not (self.training.any() and self.now.any()):
            return []
        before, now = self.training / self.training.sum(), self.now / self.now.sum()
        order = np.argsort(-np.abs(now - before).round(9), kind="stable")
        held = order[(before + now)[order] > 0][:MOST_SHARES].tolist()
        return [Share(self.name(at), float(before[at]), float(now[at])) for at in held]


class _Figures(NamedTuple):
    """The three ways in which a column can move."""

    branches: Shift | None
    gaps: Shift
    unseen: Shift


@dataclass(frozen=True, eq=False)
class DriftCheck:
    model: Model
    sample: Sample
    threshold: float

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, Real) and 0 <= self.threshold < math.inf):
            raise GainratioError(f"the threshold must be 0 or more, not {self.threshold!r}")
        if not self.sample.weight:
            raise GainratioError("there are no rows to compare with training")

    def predicted(self) -> Comparison:
        names, now = class_names(self.model.schema), self.sample.frequencies.predicted
        stored, tree = self.model.frequencies, self.model.predictor
        if stored and len(stored.predicted):
            before = stored.predicted
        elif not stored and self.model.training and not self._is_weighted:
            cells = self.model.training.cells
            before = cells.totals(cells.predicted, cells.weights)
        elif isinstance(tree, Tree) and self._knows_leaves:
            labels = np.array(self.model.answers.labels)
            before = totals(labels, self._training_leaves(tree), len(names))
            if not stored:  # training may have had divided rows, so count the new ones alike
                now = totals(labels, self.sample.frequencies.segments, len(names))
        else:
            shares = _Bins(now, now, names.__getitem__).largest_changes()
            return Comparison(None, False, [Share(it.name, None, it.now) for it in shares])
        return self._compared(_Bins(before, now, names.__getitem__))

    def leaves(self) -> Comparison:
        predictor, now = main_predictor(self.model), self.sample.frequencies.segments
        if self._is_weighted or (isinstance(predictor, Tree) and not self._knows_leaves):
            return Comparison(None, False, [])
        if isinstance(predictor, Tree):
            return self._compared(_Bins(self._training_leaves(predictor), now, "leaf {}".format))
        if self.model.frequencies:
            before = self.model.frequencies.segments
            names = [*(f"rule {rule.number}" for rule in predictor.rules), "the default"]
        else:  # rules overlap, so their own counts do not tell how many rows each one decided
            left = predictor.default.covered
            before = np.array([max(0, sum(self.model.class_weights) - left), left])
            now, names = np.array([now[:-1].sum(), now[-1]]), ["any rule", "the default"]
        return self._compared(_Bins(before, now, names.__getitem__))

    def columns(self) -> list[ColumnDrift]:
        figures = {at: self._figures(at) for at in self.model.predictor.used_attributes}
        suspects = {at: self._beneath(at) for at in figures if self._has_moved(*figures[at])}
        found = [self._column(at, own, suspects) for at, own in figures.items()]
        return sorted(found, key=lambda each: (not each.moved, -(each.psi or 0)))

    def notes(self) -> Iterator[str]:
        if self.sample.size < LEAST_TELLING_ROWS:
            yield "With so few rows, only a very large change stands out from chance."
        if self.model.frequencies:
            return
        lacks = "its training gaps, so only a wholly blank column is named for its gaps"
        if not self._knows_leaves:
            lacks = "how its columns were spread, so only unseen values and blank columns are named"
        elif isinstance(self.model.predictor, Ensemble):
            lacks += ", and only its first tree's branches are compared"
        yield f"This model does not record {lacks}. Train it again for a full comparison."

    def _compared(self, bins: _Bins) -> Comparison:
        shift = self._shift(bins.training, bins.now)
        return Comparison(shift.psi, self._has_moved(shift), bins.largest_changes())

    def _shift(self, training: Floats, now: Floats) -> Shift:
        return Shift.between(training, now * (self.sample.size / self.sample.weight))

    def _is_real(self, shift: Shift) -> bool:
        n_comparisons = 2 + len(_Figures._fields) * len(self.model.predictor.used_attributes)
        return shift.p_value < FALSE_ALARMS / n_comparisons

    def _has_moved(self, *shifts: Shift | None) -> bool:
        return sum(it.psi for it in shifts if it and self._is_real(it)) > self.threshold

    def _figures(self, at: int) -> _Figures:
        gaps, unseen = self._gaps(at), self._unseen(at)
        size, total = self.sample.size, sum(self.model.class_weights)
        n_lone = 0
        branches: Shift | None
        if bins := self._histograms(at):
            before, now = bins.training, bins.now
            if self.model.schema.attributes[at].is_categorical:
                n_lone = int(np.count_nonzero((before > 0) & (before <= 1)))
            if n_lone:  # rare values come and go, so they share a bin with those that are due
                is_rare = before < LEAST_EXPECTED
                newcomers = min(unseen.now, n_lone / total) * self.sample.weight
                before = np.append(before[~is_rare], before[is_rare].sum())
                now = np.append(now[~is_rare], now[is_rare].sum() + newcomers)
            branches = self._shift(before, now)
        else:
            branches = self._at_tests(at)
        # The values that training saw once tell how often another is due (Good and Turing).
        due = min(0.5, (n_lone + 0.5) / total)
        of_unseen = Shift.above(due, total, size * _sides(unseen.now))
        of_gaps = Shift()
        if gaps.training is not None or gaps.now == 1:
            of_gaps = Shift.between(total * _sides(gaps.training or 0), size * _sides(gaps.now))
        is_rise = gaps.now > (gaps.training or 0)
        return _Figures(
            branches,
            Shift() if is_rise and round(gaps.now * size) < LEAST_ODD_ROWS else of_gaps,
            Shift() if round(unseen.now * size) < LEAST_ODD_ROWS else of_unseen,
        )

    def _column(self, at: int, own: _Figures, suspects: dict[int, Flags]) -> ColumnDrift:
        attributes, bins, follows = self.model.schema.attributes, self._histograms(at), []
        tests = self._first_tests(at) if at in suspects or not bins else np.empty(0, np.int64)
        above = [other for other, beneath in suspects.items() if beneath[tests].any()]
        if above and self._has_moved(own.branches):
            # A test above decides which rows come here. That can change either the column's
            # whole spread or its tests' branches, so a move of its own must show in both.
            if not bins:
                tests = tests[~np.any([suspects[other][tests] for other in above], axis=0)]
            if not self._has_moved(at_tests := self._at_tests(at, tests)):
                own = own._replace(branches=at_tests)
                follows = [attributes[other].name for other in above]
        if not bins and len(tests):
            bins = self._branches(int(tests[0]))
        gaps, unseen = self._gaps(at), self._unseen(at)
        shares = bins.largest_changes() if bins else []
        moved = self._has_moved(*own)
        findings = [str(unseen)] if unseen.now else []
        if self._is_real(own.gaps):
            findings.append(str(gaps))
        if moved and own.branches and self._is_real(own.branches):
            findings += map(str, shares[:2])
        if follows:
            findings.append(f"its branches follow {listed(follows)}, tested above it")
        psi = None if own.branches is None and not moved else sum(it.psi for it in own if it)
        name = attributes[at].name
        return ColumnDrift(psi, moved, shares, name, gaps, unseen, follows, findings)

    def _unseen(self, at: int) -> Share:
        count, example = self.sample.unseen.get(self.model.schema.attributes[at].name, (0, ""))
        name = f"unseen values, such as {example}" if count else "unseen values"
        return Share(name, 0.0, min(count / self.sample.n_rows, self._unknown(at)))

    def _unknown(self, at: int) -> float:
        weights = self.sample.frequencies.columns[at].weights
        return float(weights[-1] / weights.sum())

    def _gaps(self, at: int) -> Share:
        now = self._unknown(at) - self._unseen(at).now
        if not self.model.frequencies:
            return Share("gaps", None, now)
        weights = self.model.frequencies.columns[at].weights
        return Share("gaps", float(weights[-1] / weights.sum()), now)

    def _histograms(self, at: int) -> _Bins | None:
        """The column's known values, in all rows."""
        if not self.model.frequencies:
            return None
        schema, (cuts, before) = self.model.schema, self.model.frequencies.columns[at]
        ends = [None, *cuts.tolist(), None]

        def name(place: int) -> str:
            if schema.attributes[at].is_categorical:
                return condition_text(schema, Condition(at, values=(place,)))
            return condition_text(schema, Condition(at, above=ends[place], up_to=ends[place + 1]))

        return _Bins(before[:-1], self.sample.frequencies.columns[at].weights[:-1], name)

    def _at_tests(self, at: int, tests: Longs | None = None) -> Shift | None:
        """The shift of the branches at some tests, each among the rows that reach it."""
        tests = self._first_tests(at) if tests is None else tests
        if not len(tests):
            return None
        bins = [self._branches(node) for node in tests.tolist()]
        shifts = [self._shift(each.training, each.now) for each in bins]
        return Shift.merged(shifts, [float(each.now.sum()) for each in bins])

    def _branches(self, node: int) -> _Bins:
        tree, before, now = self._reach
        children = list(tree.children(node))

        def name(branch: int) -> str:
            text = condition_text(self.model.schema, tree.path(children[branch])[-1])
            return f"{text} at node {node}" if node else text

        return _Bins(before[children], now[children], name)

    def _first_tests(self, at: int) -> Longs:
        """The column's heaviest tests among those that have no test of it above them."""
        if not self._knows_leaves:
            return np.empty(0, np.int64)
        tree, before, _ = self._reach
        nodes = np.flatnonzero((tree.tests.attribute == at) & ~self._beneath(at))
        return nodes[np.argsort(-before[nodes], kind="stable")[:MOST_TESTS]]

    def _beneath(self, at: int) -> Flags:
        """By node: whether the column is tested on the way to it."""
        tree = main_predictor(self.model)
        if isinstance(tree, RuleSet):
            return np.empty(0, bool)
        beneath = np.append(False, tree.tests.attribute[tree.parent[1:]] == at)
        for level in tree.levels[2:]:
            beneath[level] |= beneath[tree.parent[level]]
        return beneath

    @cached_property
    def _is_weighted(self) -> bool:
        """Whether the model may have only weighted counts. Release 0.1.0 saved no class weights.

        They leave fractions in the class totals or, if "balanced", equal totals of fractions.
        """
        if self.model.frequencies:
            return False
        predictor, by_class = main_predictor(self.model), np.array(self.model.class_weights)
        if isinstance(predictor, Tree):
            counts = predictor.counts.value
        else:
            counts = np.array([rule.covered for rule in predictor.with_default])
        if np.ptp(by_class) == 0 and not are_whole(rounded_if_whole(counts)):
            return True
        return not are_whole(by_class)

    @cached_property
    def _knows_leaves(self) -> bool:
        """Whether there is a tree with counts of rows. Boosting may have weighted them."""
        if self._is_weighted:
            return False
        if not isinstance(self.model.predictor, Ensemble):
            return isinstance(self.model.predictor, Tree)
        return bool(self.model.frequencies) or counts_are_rows(self.model)

    def _training_leaves(self, tree: Tree) -> Floats:
        if self.model.frequencies and len(self.model.frequencies.segments):
            return self.model.frequencies.segments
        return np.where(tree.tests.attribute == NONE, tree.weight, 0)

    @cached_property
    def _reach(self) -> tuple[Tree, Floats, Floats]:
        """The tree, and the weight that reached each node in training and reaches it now."""
        tree = main_predictor(self.model)
        assert isinstance(tree, Tree)
        leaves = np.column_stack([self._training_leaves(tree), self.sample.frequencies.segments])
        before, now = np.asarray(sum_upwards(tree, ByClass.of(leaves))).T
        return tree, before, now


def _sides(share: float) -> Floats:
    return np.array([share, 1 - share])
