"""Taking the parts of divided rows through the model's tables, a level at each turn of a `Loop`.

A leaf is treated as a test that divides every part among the classes. So one step does it all, and
only the probabilities that are not zero are stored.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from gainratio.export.code.onnx.graph import BOOL, DOUBLE, INT64, Graph
from gainratio.export.code.onnx.inputs import FIRST_CODE, Features
from gainratio.export.code.plan import CodePlan, TestEntry
from gainratio.model.by_class import ByClass, ClassRow

MOST_PARTS = 1 << 24
"""Rows go in batches that would have about this many parts if all their values were unknown."""
BATCH_CELLS = 1 << 17
BATCH_ROWS = 4096

_BELOW, _ABOVE, _BETWEEN = 0.0, 1.0, 2.0
_LOOP = [(INT64, 0), (BOOL, 0)]
_PARTS_AND_SUMS = [(INT64, 1), (INT64, 1), (DOUBLE, 1), (DOUBLE, 1)]


class DividingTables:
    """The tests by place, and their ways on. A way is a list of branches, each with its share.

    The way that has a node's own number divides a part that has no outcome there. A branch leads to
    a place, or to a class, which is counted back from 0.
    """

    def __init__(
        self, plan: CodePlan, places: Mapping[int, int], answers: ByClass, features: Features
    ) -> None:
        self.n_classes, self.n_features = answers.n_classes, len(features.columns)
        self.n_outcomes = FIRST_CODE + max(3, *map(len, features.codes.values()))
        self.feature = np.zeros(len(places), np.int64)
        self.threshold = np.full(len(places), math.inf)
        self.twin, self.lower, self.upper = np.full((3, len(places)), math.nan)
        self.ways: dict[float, int] = {}
        """By place times `n_outcomes`, plus the outcome: how far the way is from the node's own."""
        self._sizes = answers.sizes.tolist()
        self._branches: list[tuple[int, float, float]] = []
        self._n_leaves, leaves = len(answers), answers.rows()
        for test in plan.tests.values():
            self._add_way(self._divided(test, places, leaves))
        for node, test in plan.tests.items():
            self._add_test(places[node], test, places, features)
        targets, shares, slopes = np.reshape(self._branches, (-1, 3)).T
        self.size = np.array(self._sizes)
        self.start = self.size.cumsum() - self.size
        self.target = np.append(answers.label - self.n_classes, targets).astype(np.int64)
        self.share = np.append(answers.value, shares)
        self.slope = np.append(np.zeros_like(answers.value), slopes)
        """What a branch's share gains from the part of a value that is below a soft threshold."""
        most_rows = min(MOST_PARTS // len(self.share), BATCH_CELLS // self.n_classes, BATCH_ROWS)
        self.batch = max(1, most_rows)

    def _divided(
        self, test: TestEntry, places: Mapping[int, int], leaves: Sequence[ClassRow]
    ) -> list[tuple[int, float, float]]:
        """A test's branches by their shares. Its leaves are mixed here, once for all rows."""
        shares: dict[int, float] = defaultdict(float)
        for child, share in test.shares.items():
            if (place := places[child]) >= len(leaves):
                shares[place] = share
                continue
            for label, chance in zip(leaves[place].labels, leaves[place].values, strict=True):
                shares[label - self.n_classes] += share * chance
        return [(target, share, 0) for target, share in shares.items()]

    def _way_to(self, place: int) -> int:
        return place if place < self._n_leaves else self._add_way([(place, 1, 0)])

    def _add_way(self, branches: Iterable[tuple[int, float, float]]) -> int:
        before = len(self._branches)
        self._branches += branches
        self._sizes.append(len(self._branches) - before)
        return len(self._sizes) - 1

    def _add_test(
        self, place: int, test: TestEntry, places: Mapping[int, int], features: Features
    ) -> None:
        self.feature[place] = features.of_attribute[test.attribute]
        whole = {child: self._way_to(places[child]) for child in sorted({*test.children.values()})}
        if test.threshold is None:
            self.threshold[place], codes = math.nan, features.codes[test.attribute]
            # The values that go where unknown ones do need no entry.
            listed = (pair for pair in test.children.items() if test.shares != {pair[1]: 1})
            ways = {float(codes[value]): whole[child] for value, child in listed}
        else:
            self.threshold[place] = test.threshold
            self.twin[place] = features.twins.get(test.attribute, {}).get(test.threshold, math.nan)
            low, high = test.children["<="], test.children[">"]
            ways = {_BELOW: whole[low], _ABOVE: whole[high]}
            if test.soft_bounds:
                self.lower[place], self.upper[place] = test.soft_bounds
                ways[_BETWEEN] = self._add_way([(places[low], 0, 1), (places[high], 1, -1)])
        for outcome, way in ways.items():
            self.ways[place * self.n_outcomes + outcome] = way - place


def mixed_probabilities(graph: Graph, tables: DividingTables, matrix: str, stops: str) -> str:
    """The probabilities of at least one row, from its features and its stop in each tree."""
    n_rows = graph("Shape", stops, end=1)
    batch = graph("Min", n_rows, [tables.batch])
    n_batches = graph("Div", graph("Add", n_rows, graph("Sub", batch, [1])), batch)

    def mix_batch(graph: Graph, turn: str, goes_on: str) -> Sequence[str]:
        start = graph("Mul", turn, batch)
        span = start, graph("Add", start, batch), [0]
        values = graph("Reshape", graph("Slice", matrix, *span), [-1])
        place = graph("Reshape", graph("Slice", stops, *span), [-1])
        row = graph("Div", _indices(graph, place), graph("Shape", stops, start=1))
        weight = graph.filled(graph("Shape", place), 1.0)
        sums = graph.filled(graph("Mul", batch, [tables.n_classes]), 0.0)
        step = partial(_step, tables, values)
        body = graph.block(step, _LOOP + _PARTS_AND_SUMS, [(BOOL, 0), *_PARTS_AND_SUMS])
        return goes_on, graph.several(4, "Loop", "", True, row, place, weight, sums, body=body)[-1]

    body = graph.block(mix_batch, _LOOP, [(BOOL, 0), (DOUBLE, 1)])
    sums = graph("Loop", graph("Squeeze", n_batches), True, body=body)
    return graph("Slice", graph("Reshape", sums, [-1, tables.n_classes]), [0], n_rows, [0])


def _step(
    tables: DividingTables, values: str, graph: Graph, _turn: str, _goes_on: str, *state: str
) -> Sequence[str]:
    """Send each part on by its way, and add up those that have come to a class."""
    row, place, weight, sums = state
    cell = graph("Add", graph("Mul", row, tables.n_features), graph.take(tables.feature, place))
    outcome, below = _outcome(graph, tables, place, graph.take(values, cell))
    key = graph("Cast", graph("Mul", place, tables.n_outcomes), to=DOUBLE)
    way = graph("Add", graph.looked_up(graph("Add", key, outcome), tables.ways, 0), place)
    part, branch = _branches(graph, graph.take(tables.start, way), graph.take(tables.size, way))
    share = graph.take(tables.share, branch)
    if below:
        gain = graph("Mul", graph.take(tables.slope, branch), graph.take(below, part))
        share = graph("Add", share, gain)
    row, place = graph.take(row, part), graph.take(tables.target, branch)
    weight = graph("Mul", graph.take(weight, part), share)

    is_class = graph("Less", place, 0)
    ended, left = graph.positions(is_class), graph.positions(graph("Not", is_class))
    row_end = graph("Mul", graph("Add", graph.take(row, ended), 1), tables.n_classes)
    cell = graph("Add", row_end, graph.take(place, ended))
    sums = graph("ScatterElements", sums, cell, graph.take(weight, ended), reduction="add")
    return graph.has_any(left), *(graph.take(each, left) for each in (row, place, weight)), sums


def _outcome(
    graph: Graph, tables: DividingTables, place: str, value: str
) -> tuple[str, str | None]:
    """Each value's side of its threshold, or else itself; and its part below a soft threshold."""
    cut = graph.take(tables.threshold, place)
    if not np.isnan(tables.twin).all():
        value = graph("Where", graph("Equal", value, graph.take(tables.twin, place)), cut, value)
    is_below, is_above = graph("LessOrEqual", value, cut), graph("Greater", value, cut)
    side = graph("Cast", is_above, to=DOUBLE)
    outcome = graph("Where", graph("Or", is_below, is_above), side, value)
    if np.isnan(tables.lower).all():
        return outcome, None
    lower, upper = graph.take(tables.lower, place), graph.take(tables.upper, place)
    is_between = graph("And", graph("Less", lower, value), graph("LessOrEqual", value, upper))
    span = graph("Where", is_below, graph("Sub", cut, lower), graph("Sub", upper, cut))
    past = graph("Div", graph("Sub", value, cut), span)
    below = graph("Where", is_between, graph("Sub", 0.5, graph("Mul", past, 0.5)), 0.0)
    return graph("Where", is_between, _BETWEEN, outcome), below


def _branches(graph: Graph, start: str, size: str) -> tuple[str, str]:
    """For the branches of some ways, end to end: whose each is, and its index in the tables."""
    ends = graph("CumSum", size, 0)
    total, before = graph("Gather", ends, [-1]), graph("Sub", ends, size)
    ones = graph.filled(graph("Shape", size), 1)
    firsts = graph("ScatterElements", graph.filled(total, 0), before, ones)
    part = graph("Sub", graph("CumSum", firsts, 0), 1)
    shift = graph.take(graph("Sub", start, before), part)
    return part, graph("Add", shift, _indices(graph, part))


def _indices(graph: Graph, vector: str) -> str:
    return graph("Range", 0, graph("Size", vector), 1)
