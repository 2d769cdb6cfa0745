"""Counting rows by bin, leaf and predicted class: those of training, and later new ones."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gainratio._runtime.threads import ONE_THREAD, Workers
from gainratio.data.cases import Cases, Column, Rows
from gainratio.model.fitted import Ensemble, Model, trees_in
from gainratio.model.frequencies import Frequencies, Histogram
from gainratio.model.numeric import Floats
from gainratio.model.rules import RuleSet
from gainratio.model.tree import NONE, Tree
from gainratio.predict.probabilities import (
    STEPS_PER_ROW,
    class_weights_by_leaf,
    predicted_classes,
    router_with_twins,
)

MOST_CUTS = 7
BATCH_ROWS = 1 << 15
_NOTHING = np.empty(0)


def totals(bins: Column, weights: Floats | None, n_bins: int) -> Floats:
    return np.bincount(bins, weights, n_bins).astype(np.float64, copy=False)


def main_predictor(model: Model) -> Tree | RuleSet:
    """The one whose leaves or rules are compared: of boosted trees, the first."""
    return model.predictor.trees[0] if isinstance(model.predictor, Ensemble) else model.predictor


def counts_are_rows(model: Model) -> bool:
    """Whether the first tree's counts are those of the training rows, all and as they came."""
    tree = main_predictor(model)
    if not isinstance(tree, Tree):
        return False
    return all(map(partial(math.isclose, rel_tol=1e-5), tree.counts[0], model.class_weights))


def with_frequencies(model: Model, count: Callable[["RowCounter"], Frequencies]) -> Model:
    """Add what the model's counts cannot tell. `count` runs a counter on the training cases."""
    tree = model.predictor
    counter = RowCounter(model, _cuts(model), _as_counted(model))
    if not (isinstance(tree, Tree) and counts_are_rows(model)):
        return replace(model, frequencies=count(counter).rounded())
    found = count(replace(counter, routed=None, predicts=False))
    # The leaves tell the predicted mix too, unless rows were divided among them.
    if tree.soft_bounds is not None or any(it.weights[-1] for it in found.columns.values()):
        found = replace(found, predicted=count(RowCounter(model, {}, None)).predicted)
    return replace(model, frequencies=found.rounded())


@dataclass(frozen=True, eq=False)
class RowCounter:
    model: Model
    cuts: Mapping[int, Floats]
    routed: Tree | RuleSet | None
    """The predictor by whose leaves or rules the rows are counted, if they are."""
    predicts: bool = True

    def count(self, rows: Rows, weights: Floats, workers: Workers) -> Frequencies:
        def of_batch(start: int) -> Frequencies:
            batch = slice(start, start + BATCH_ROWS)
            return self._count(rows.part(batch), weights[batch])

        starts = range(0, rows.n_rows, BATCH_ROWS)
        return Frequencies.merged(workers.map(of_batch, starts, rows.n_rows * STEPS_PER_ROW))

    def _count(self, rows: Rows, weights: Floats) -> Frequencies:
        unless_one = None if (weights == 1).all() else weights
        columns = {at: self._histogram(at, rows, unless_one) for at in self.cuts}
        predicted = _NOTHING
        if self.predicts:
            labels = predicted_classes(self.model, rows, ONE_THREAD)
            predicted = totals(labels, weights, len(self.model.schema.classes))
        return Frequencies(columns, predicted, self._segments(rows, weights))

    def _histogram(self, at: int, rows: Rows, weights: Floats | None) -> Histogram:
        attribute, cuts, values = self.model.schema.attributes[at], self.cuts[at], rows.column(at)
        if attribute.is_categorical:
            codes = values if values.dtype.kind == "i" else np.nan_to_num(values, nan=NONE)
            counts = totals(codes.astype(np.intp) + 1, weights, len(attribute.values) + 1)
            return Histogram(cuts, np.concatenate((counts[1:], counts[:1])))
        values = np.ascontiguousarray(values, np.float64)
        twins = self.model.twins.get(at, {})
        # A few comparisons take a fraction of the time of a binary search for each value.
        marks = (values <= twins.get(cut, cut) for cut in (*cuts.tolist(), np.inf))
        up_to: list[Any]
        if weights is None:
            up_to = [*map(np.count_nonzero, marks), len(values)]
        else:
            up_to = [*(weights @ mark for mark in marks), weights.sum()]
        in_bins = [max(0, upper - lower) for lower, upper in pairwise([0, *up_to])]
        return Histogram(cuts, np.array(in_bins, np.float64))

    def _segments(self, rows: Rows, weights: Floats) -> Floats:
        if self.routed is None:
            return _NOTHING
        if isinstance(self.routed, RuleSet):
            from gainratio.predict.rules import deciding_rules

            deciding = deciding_rules(self.routed, rows, ONE_THREAD)
            return totals(deciding, weights, self.routed.size + 1)
        schema = self.model.schema
        unlabelled = replace(schema, target=replace(schema.target, values=schema.classes[:1]))
        cases = Cases(
            unlabelled, rows.columns, rows.n_rows, np.zeros(rows.n_rows, np.int32), weights
        )
        router = router_with_twins(self.routed, schema)
        return class_weights_by_leaf(self.routed, cases, router).sums()


class Sample:
    """New rows, counted as they come."""

    def __init__(self, model: Model) -> None:
        cuts = dict.fromkeys(model.predictor.used_attributes, _NOTHING)
        if model.frequencies:
            cuts = {at: histogram.cuts for at, histogram in model.frequencies.columns.items()}
        self._counter = RowCounter(model, cuts, _as_counted(model))
        self._sums: list[Frequencies] = []
        self.n_rows, self.weight, self._squares = 0, 0.0, 0.0
        self.unseen: Mapping[str, tuple[int, str]] = {}
        """By column, the rows with a value that training never saw, and one such value."""

    def add(self, rows: Rows, repeats: Floats, relative: Floats | None, workers: Workers) -> None:
        if not rows.n_rows:
            return
        weights = repeats if relative is None else repeats * relative
        counted = self._counter.count(rows, weights, workers)
        self._sums = [Frequencies.merged([*self._sums, counted])]
        self.n_rows += rows.n_rows
        self.weight += float(weights.sum())
        self._squares += float(weights.sum() if relative is None else weights @ relative)

    @property
    def frequencies(self) -> Frequencies:
        return self._sums[0]

    @property
    def size(self) -> float:
        """The number of equal rows that would tell as much as these (Kish's effective size)."""
        return self.weight**2 / self._squares


def _as_counted(model: Model) -> Tree | RuleSet:
    """The main predictor with hard thresholds, as a tree's counts were made."""
    predictor = main_predictor(model)
    if isinstance(predictor, Tree) and predictor.soft_bounds is not None:
        return replace(predictor, soft_bounds=None)
    return predictor


def _cuts(model: Model) -> dict[int, Floats]:
    """Some of each tested column's thresholds, evenly spread. They disclose no further values."""
    predictor = model.predictor
    if isinstance(predictor, RuleSet):
        conditions = [c for rule in predictor.rules for c in rule.conditions]
        tested = np.repeat([c.attribute for c in conditions], 2)
        thresholds = np.array([(c.above, c.up_to) for c in conditions], np.float64).ravel()
    else:
        trees = trees_in(predictor)
        tested = np.concatenate([tree.tests.attribute for tree in trees])
        thresholds = np.concatenate([tree.tests.threshold for tree in trees])
    is_cut, cuts = np.isfinite(thresholds), {}
    tested, thresholds = tested[is_cut], thresholds[is_cut]
    for at in predictor.used_attributes:
        own = thresholds[tested == at]
        if len(own) > MOST_CUTS:  # the first is nearest the root, and matters most
            spread = np.sort(own)[np.arange(1, MOST_CUTS) * len(own) // MOST_CUTS]
            own = np.append(spread, own[0])
        cuts[at] = np.array(sorted(set(own.tolist())), np.float64)
    return cuts
