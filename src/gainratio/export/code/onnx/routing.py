"""Taking rows down whole with the `TreeEnsemble` operator, which cannot divide a row.

Every test becomes a search among intervals, by `<=` alone. The operator's test for membership is
not used: onnxruntime copies the subtree below it for each member.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from gainratio.export.code.onnx.graph import INT64, Graph, tensor
from gainratio.export.code.onnx.inputs import Features
from gainratio.export.code.plan import CodePlan, Step, TestEntry, Voter
from gainratio.model.conditions import Condition

MOST_LEVELS = 500
"""A runtime may load a tree by recursion, so deeper tests are left to the tables."""
MOST_GROUPINGS = 100
"""Each costs every row a look-up, so further group tests are left to the tables."""

_SUM, _MIN = 1, 2


class Intervals(NamedTuple):
    """A test as the node that each interval of a feature leads to."""

    feature: int
    ends: list[float]
    """Where each interval but the last ends."""
    nodes: list[int]
    unknown: int
    """The index in `nodes` that NaN takes."""


class Forest:
    """The attributes of one `TreeEnsemble`, which gives each row the node where it stops."""

    def __init__(self, plan: CodePlan, voter: Voter, features: Features) -> None:
        self.features, self.any_leaf = features, next(iter(plan.leaves))
        self.roots: list[int] = []
        self.comparisons: list[tuple[int, float, bool]] = []
        self.sides: list[list[tuple[int, bool]]] = []
        """For each comparison's true and false side: an index, and whether it is into `stops`."""
        self.stops: list[int] = []
        self.is_tree = voter.root in plan.tests
        if self.is_tree:
            self._add_tree(plan.tests, voter.root)
        else:
            for step in voter.steps:
                self._add_rule(step, voter.steps[-1])

    def stopping_places(self, graph: Graph, matrix: str, places: Mapping[int, int]) -> str:
        """Each row's stop, as a column of `places`. The first rule that holds has the lowest."""
        features, splits, takes_unknown = zip(*self.comparisons, strict=True)
        sides = np.array(self.sides, np.int64)
        stops = graph(
            "TreeEnsemble",
            matrix,
            n_targets=1,
            aggregate_function=_SUM if self.is_tree else _MIN,
            tree_roots=self.roots,
            nodes_modes=tensor(np.zeros(len(splits), np.uint8)),
            nodes_featureids=features,
            nodes_splits=tensor(np.array(splits, float)),
            nodes_missing_value_tracks_true=list(map(int, takes_unknown)),
            nodes_truenodeids=sides[:, 0, 0].tolist(),
            nodes_trueleafs=sides[:, 0, 1].tolist(),
            nodes_falsenodeids=sides[:, 1, 0].tolist(),
            nodes_falseleafs=sides[:, 1, 1].tolist(),
            leaf_targetids=[0] * len(self.stops),
            leaf_weights=tensor(np.array([places[stop] for stop in self.stops], float)),
        )
        return graph("Cast", stops, to=INT64)

    def _add_rule(self, rule: Step, default: Step) -> None:
        """Add a tree that is a chain of tests, numbered from -1 down."""
        assert rule.node is not None and default.node is not None
        parts = [part for condition in rule.conditions for part in _one_sided(condition)]
        chain = [*range(-1, -1 - len(parts), -1), rule.node]
        tests = {
            chain[at]: self._as_test(part, chain[at + 1], default.node)
            for at, part in enumerate(parts)
        }
        self._add_tree(tests, chain[0])

    def _as_test(self, condition: Condition, met: int, unmet: int) -> TestEntry:
        attribute, unknown = condition.attribute, {met if condition.or_unknown else unmet: 1.0}
        if condition.above is not None:
            return TestEntry(attribute, condition.above, None, {"<=": unmet, ">": met}, unknown)
        if condition.values is None:
            cut = math.inf if condition.up_to is None else condition.up_to
            return TestEntry(attribute, cut, None, {"<=": met, ">": unmet}, unknown)
        values = self.features.attributes[attribute].values
        children = dict.fromkeys(values, unmet) if condition.or_unknown else {}
        children |= {values[code]: met for code in condition.values}
        return TestEntry(attribute, None, None, children, unknown)

    def _add_tree(self, tests: Mapping[int, TestEntry], root: int) -> None:
        """Add the tests breadth first, so that the groupings go to those that most rows meet."""
        first = len(self.sides)
        top = self._intervals(tests, root, 0) or Intervals(0, [0.0], [root, root], 1)
        pending = deque([(root, top, 0, len(top.nodes), 0)])
        numbers = count(first + 1)
        while pending:
            node, test, start, stop, level = pending.popleft()
            middle, sides = (start + stop) // 2, []
            self.comparisons.append(
                (test.feature, test.ends[middle - 1], start <= test.unknown < middle)
            )
            for low, high in (start, middle), (middle, stop):
                child = test.nodes[low]
                if high - low > 1:
                    pending.append((node, test, low, high, level + 1))
                elif child != node and (below := self._intervals(tests, child, level + 1)):
                    pending.append((child, below, 0, len(below.nodes), level + 1))
                else:
                    sides.append(self._stop(child))
                    continue
                sides.append((next(numbers), False))
            self.sides.append(sides)
        self._finish_root(first)

    def _stop(self, node: int) -> tuple[int, bool]:
        self.stops.append(node)
        return len(self.stops) - 1, True

    def _finish_root(self, root: int) -> None:
        """Give a root's sides different indices, or onnxruntime takes it for a lone leaf."""
        self.roots.append(root)
        sides = self.sides[root]
        for side, (index, is_stop) in enumerate(sides):
            if is_stop and index == sides[1 - side][0]:
                self._stop(self.stops[index])
                sides[side] = self._stop(self.stops[index])

    def _intervals(self, tests: Mapping[int, TestEntry], node: int, level: int) -> Intervals | None:
        """A node's test, in which the node itself stands for a row that stops there."""
        if node not in tests or (self.is_tree and level > MOST_LEVELS):
            return None
        test = tests[node]
        rest = next(iter(test.shares)) if len(test.shares) == 1 else node
        if test.threshold is not None:
            return self._at_threshold(test, test.threshold, node, rest)
        codes = self.features.codes[test.attribute]
        children = {codes[value]: child for value, child in test.children.items()}
        ends, nodes = _runs(children, len(codes), rest)
        if nodes == [rest]:  # every row goes one way, but a comparison needs two sides
            return Intervals(0, [math.inf], [rest, self.any_leaf], 0)
        subtrees = [child for child in nodes if child in tests and child != node]
        if len(set(subtrees)) == len(subtrees):
            return _with_unknown(self.features.of_attribute[test.attribute], ends, nodes, rest)
        # A subtree can be entered from one interval only, so each group is brought together.
        if self.is_tree and len(self.features.groupings) >= MOST_GROUPINGS:
            return None
        listed = {code: child for code, child in sorted(children.items()) if child != rest}
        groups = {child: group for group, child in enumerate(dict.fromkeys(listed.values()))}
        feature = self.features.grouped(test.attribute, {c: groups[at] for c, at in listed.items()})
        return _with_unknown(feature, list(range(len(groups) - 1)), list(groups), rest)

    def _at_threshold(self, test: TestEntry, threshold: float, node: int, rest: int) -> Intervals:
        low, high = test.children["<="], test.children[">"]
        if test.soft_bounds is None:
            feature = self.features.for_threshold(test.attribute, threshold)
            return _with_unknown(feature, [threshold], [low, high], rest)
        lower, upper = test.soft_bounds
        upper = max(upper, self.features.twins.get(test.attribute, {}).get(threshold, upper))
        feature = self.features.of_attribute[test.attribute]
        return _with_unknown(feature, [lower, upper], [low, node, high], rest)


def _one_sided(condition: Condition) -> list[Condition]:
    if condition.above is None or condition.up_to is None:
        return [condition]
    return [replace(condition, up_to=None), replace(condition, above=None)]


def _runs(children: Mapping[int, int], n_codes: int, rest: int) -> tuple[list[float], list[int]]:
    """The ends and the nodes of the runs of codes that go to one node."""
    starts = sorted({0, *children, *(code + 1 for code in children)} - {n_codes})
    ends: list[float] = []
    nodes = [children.get(0, rest)]
    for code in starts:
        if (child := children.get(code, rest)) != nodes[-1]:
            ends.append(code - 1)
            nodes.append(child)
    return ends, nodes


def _with_unknown(feature: int, ends: list[float], nodes: list[int], rest: int) -> Intervals:
    """If no interval leads to `rest`, add one past infinity, where only NaN goes."""
    if rest not in nodes:
        ends, nodes = [*ends, math.inf], [*nodes, rest]
    return Intervals(feature, ends, nodes, nodes.index(rest))
