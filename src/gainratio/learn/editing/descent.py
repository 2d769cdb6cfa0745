"""Sending cases down a finished tree as the grower does, with shares from the cases at hand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import heed_stop
from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.learn.tree.partition import DIVIDED, indices_by_key, outcomes_at
from gainratio.model.by_class import ByClass
from gainratio.model.float32 import twins_of
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import Tree
from gainratio.model.tree.edit import cut, with_counts


class Reach(NamedTuple):
    """The cases at a node: their rows, and the weight that each has there."""

    rows: Longs
    weights: Floats

    @classmethod
    def whole(cls, cases: Cases) -> "Reach":
        return cls(np.arange(cases.n_rows), cases.weights)

    def of(self, cases: Cases) -> Cases:
        return replace(cases.take(self.rows), weights=self.weights)

    def counts(self, cases: Cases, outcomes: Ints, n_outcomes: int) -> Floats:
        """The weight by outcome, then class."""
        n_classes = len(cases.schema.classes)
        cells = outcomes.astype(np.int64) * n_classes + cases.classes[self.rows]
        counts = np.bincount(cells, self.weights, n_outcomes * n_classes)
        return counts.astype(np.float64).reshape(-1, n_classes)


class Descent:
    """Routes some cases through one tree. Soft thresholds count as hard."""

    def __init__(self, tree: Tree, cases: Cases) -> None:
        self.tree, self.cases = tree, cases
        self._twins = twins_of(cases.schema, tree.tests.attribute, tree.tests.threshold)

    def outcomes(self, node: int, reach: Reach) -> Ints:
        tests = self.tree.tests
        values = self.cases.column(tests.attribute[node])[reach.rows]
        if values.dtype.kind == "i":
            values = np.where(values == UNKNOWN_CODE, np.nan, values)
        values[values == self._twins[node]] = tests.threshold[node]
        return outcomes_at(tests, node, values, self.cases.n_rows)

    def divide(self, node: int, reach: Reach) -> dict[int, Reach]:
        """The cases of each child that has any whose value is known."""
        children, outcomes = self.tree.children(node), self.outcomes(node, reach)
        known = np.bincount(outcomes, reach.weights, len(children) + 1)[1:]
        indices, total, below = indices_by_key(outcomes, len(children) + 1), known.sum(), {}
        for branch in np.flatnonzero(known).tolist():
            own = np.concatenate((indices[branch + 1], indices[DIVIDED]))
            weights = reach.weights[own]
            weights[len(indices[branch + 1]) :] *= known[branch] / total
            below[children[branch]] = Reach(reach.rows[own], weights)
        return below

    def along(self, branches: Sequence[int]) -> Reach | None:
        """The cases that follow these branches from the root, if any do."""
        node, reach = 0, Reach.whole(self.cases)
        for branch in branches:
            below = self.divide(node, reach)
            node = self.tree.children(node)[branch]
            if node not in below:
                return None
            reach = below[node]
        return reach

    def counted(self, reach: Reach) -> Tree:
        """The tree with the counts of these cases. A test that none of them can take is cut."""
        tree, cells = self.tree, []
        pending, is_leaf = [(0, reach)], np.ones(tree.size, np.bool_)
        while pending:
            heed_stop()
            node, reach = pending.pop()
            counts = np.bincount(self.cases.classes[reach.rows], reach.weights)
            labels = np.flatnonzero(counts)
            cells.append((np.full(len(labels), node), labels, counts[labels]))
            if not tree.is_leaf(node) and (below := self.divide(node, reach)):
                is_leaf[node] = False
                pending += below.items()
        nodes, labels, weights = map(np.concatenate, zip(*cells, strict=True))
        table = ByClass.of_cells(
            nodes, labels, weights, (tree.size, len(self.cases.schema.classes))
        )
        tree = cut(replace(tree, counts=table, label=np.zeros_like(tree.label)), is_leaf)
        return with_counts(tree, tree.counts)
