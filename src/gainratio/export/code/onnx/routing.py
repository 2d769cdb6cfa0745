"""Taking rows down whole with the `TreeEnsemble` operator, which cannot divide a row.

Every test becomes a binary search among its branches, which are intervals or sets of codes.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from gainratio.export.code.onnx.graph import INT64, Graph, tensor
from gainratio.export.code.onnx.inputs import FIRST_CODE, Features
from gainratio.export.code.plan import CodePlan, TestEntry

MOST_LEVELS = 500
"""A runtime may load a tree by recursion, so deeper tests are left to the tables."""
MOST_VALUES_IN_SETS = 63
"""ONNX Runtime tries larger codes one by one, so their groups are looked up beforehand."""
MOST_GROUPINGS = 100
"""Each such look-up costs every row time, so further group tests are left to the tables."""

_AT_MOST, _MEMBER = 0, 6


class Choice(NamedTuple):
    """A test as the node that each interval of a feature, or each set of its codes, leads to."""

    feature: int
    ends: list[float]
    """Where each interval but the last ends."""
    nodes: list[int]
    unknown: int
    """The index in `nodes` that NaN takes."""
    own: int = -1
    """The test's own node, which stands in `nodes` for the rows that it divides."""
    sets: Sequence[Sequence[int]] = ()
    """In place of `ends`, the codes that lead to each node but the last."""


class Search:
    """One binary tree for `TreeEnsemble`, which takes each row to the node where it stops."""

    def __init__(
        self, top: Choice, below: Callable[[int, int], Choice | None] = lambda *_: None
    ) -> None:
        """`below` gives the test of a node at a level, or None if rows are to stop there."""
        self.comparisons: list[tuple[int, int, float, bool]] = []
        self.members: list[float] = []
        self.sides: list[list[tuple[int, bool]]] = []
        """For each comparison's true and false side: an index, and whether it is into `stops`."""
        self.stops: list[int] = []
        # The root's sides never have one index, which onnxruntime would take for a lone leaf.
        pending, numbers = deque([(top, 0, len(top.nodes), 0)]), count(1)
        while pending:
            test, start, stop, level = pending.popleft()
            middle, sides = (start + stop) // 2, []
            self._compare(test, start, middle)
            for low, high in (start, middle), (middle, stop):
                node = test.nodes[low]
                if high - low > 1:
                    pending.append((test, low, high, level + 1))
                elif node != test.own and (inner := below(node, level + 1)):
                    pending.append((inner, 0, len(inner.nodes), level + 1))
                else:
                    sides.append((len(self.stops), True))
                    self.stops.append(node)
                    continue
                sides.append((next(numbers), False))
            self.sides.append(sides)

    def _compare(self, test: Choice, start: int, stop: int) -> None:
        """Add the comparison that is true for these of a test's nodes, and false for later ones."""
        if test.sets:
            self.comparisons.append((_MEMBER, test.feature, 0.0, False))
            self.members += [*chain.from_iterable(test.sets[start:stop]), math.nan]
        else:
            takes_unknown = start <= test.unknown < stop
            self.comparisons.append((_AT_MOST, test.feature, test.ends[stop - 1], takes_unknown))

    def applied(self, graph: Graph, matrix: str, results: Sequence[int]) -> str:
        """For each row, the one of `results` that belongs to its stop."""
        modes, features, splits, takes_unknown = zip(*self.comparisons, strict=True)
        sides = np.array(self.sides, np.int64)
        found = graph(
            "TreeEnsemble",
            matrix,
            n_targets=1,
            tree_roots=[0],
            nodes_modes=tensor(np.array(modes, np.uint8)),
            membership_values=tensor(self.members) if self.members else None,
            nodes_featureids=features,
            nodes_splits=tensor(np.array(splits, float)),
            nodes_missing_value_tracks_true=list(map(int, takes_unknown)),
            nodes_truenodeids=sides[:, 0, 0].tolist(),
            nodes_trueleafs=sides[:, 0, 1].tolist(),
            nodes_falsenodeids=sides[:, 1, 0].tolist(),
            nodes_falseleafs=sides[:, 1, 1].tolist(),
            leaf_targetids=[0] * len(results),
            leaf_weights=tensor(np.array(results, float)),
        )
        return graph("Reshape", graph("Cast", found, to=INT64), [-1])


class LeafSearch:
    """Makes the search of each tree, and the features that it needs."""

    def __init__(self, plan: CodePlan, features: Features) -> None:
        self.tests, self.features, self.any_leaf = plan.tests, features, next(iter(plan.leaves))

    def search(self, root: int) -> Search:
        top = self._choice(root, 0) or Choice(0, [0.0], [root, root], 1, root)
        return Search(top, self._choice)

    def _choice(self, node: int, level: int) -> Choice | None:
        if node not in self.tests or level > MOST_LEVELS:
            return None
        test = self.tests[node]
        rest = next(iter(test.shares)) if len(test.shares) == 1 else node
        if test.threshold is not None:
            return self._at_threshold(test, test.threshold, node, rest)
        codes = self.features.codes[test.attribute]
        children = {codes[value]: child for value, child in test.children.items()}
        ends, nodes = _runs(children, len(codes), rest)
        if nodes == [rest]:  # every row goes one way, but a comparison needs two sides
            return Choice(0, [math.inf], [rest, self.any_leaf], 0, node)
        subtrees = [child for child in nodes if child in self.tests and child != node]
        if len(set(subtrees)) == len(subtrees):
            return _with_unknown(
                self.features.of_attribute[test.attribute], ends, nodes, rest, node
            )
        # A subtree can be entered from one interval only, so each group is brought together.
        groups = defaultdict(list)
        for code, child in sorted(children.items()):
            if child != rest:
                groups[child].append(code)
        nodes, sets = [*groups, rest], list(groups.values())
        if len(codes) <= MOST_VALUES_IN_SETS:
            feature = self.features.of_attribute[test.attribute]
            return Choice(feature, [], nodes, len(sets), node, sets)
        if len(self.features.groupings) >= MOST_GROUPINGS:
            return None
        by_code = {code: group for group, members in enumerate(sets) for code in members}
        feature = self.features.grouped(test.attribute, by_code)
        return Choice(feature, list(range(len(sets))), nodes, len(sets), node)

    def _at_threshold(self, test: TestEntry, threshold: float, node: int, rest: int) -> Choice:
        low, high = test.children["<="], test.children[">"]
        if test.soft_bounds is None:
            feature = self.features.for_threshold(test.attribute, threshold)
            return _with_unknown(feature, [threshold], [low, high], rest, node)
        lower, upper = test.soft_bounds
        upper = max(upper, self.features.twins.get(test.attribute, {}).get(threshold, upper))
        feature = self.features.of_attribute[test.attribute]
        return _with_unknown(feature, [lower, upper], [low, node, high], rest, node)


def _runs(children: Mapping[int, int], n_codes: int, rest: int) -> tuple[list[float], list[int]]:
    """The ends and the nodes of the runs of codes that go to one node."""
    starts = sorted({*children, *(code + 1 for code in children)} - {FIRST_CODE + n_codes})
    ends: list[float] = []
    nodes = [children.get(FIRST_CODE, rest)]
    for code in starts:
        if (child := children.get(code, rest)) != nodes[-1]:
            ends.append(code - 1)
            nodes.append(child)
    return ends, nodes


def _with_unknown(feature: int, ends: list[float], nodes: list[int], rest: int, own: int) -> Choice:
    """If no interval leads to `rest`, add one past infinity, where only NaN goes."""
    if rest not in nodes:
        ends, nodes = [*ends, math.inf], [*nodes, rest]
    return Choice(feature, ends, nodes, nodes.index(rest), own)
