"""The tree as the steering process holds it, and the routing of a block's cases through it.

A threshold here is its limit (`threshold_limit`), which sends every training case down the same
branch as the training value that replaces it at the end.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio.cluster import kernels
from gainratio.cluster.blocks import CaseBlock, TrainingContext
from gainratio.cluster.kernels import Flow
from gainratio.learn.prune.pessimistic import pruner_for
from gainratio.learn.tree.draft import Draft
from gainratio.learn.tree.partition import indices_by_key, new_tally, outcomes_at
from gainratio.learn.tree.ranks import Ranked
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.edit import build_tests, cut_tests, graft_tests, renumber


class Routes(NamedTuple):
    """Only the tests that lead to some wanted nodes."""

    tests: Tests
    share: Floats
    goal: Ints
    """Each node's index among the wanted ones, or NONE."""


@dataclass(frozen=True, eq=False)
class PartialTree:
    """A tree that is being grown or pruned on a cluster. Nodes are numbered breadth first."""

    tests: Tests
    flow: Flow
    pending: Flags
    """The nodes that are still to grow or, later, the tests that are still to prune."""

    @classmethod
    def blank(cls, tests: Tests, n_classes: int) -> "PartialTree":
        size = len(tests.attribute)
        totals, estimate = np.zeros((size, n_classes + 1), np.int64), np.zeros(size, np.int64)
        return cls(tests, Flow(np.full(size, np.nan), totals, estimate), np.zeros(size, np.bool_))

    @classmethod
    def leaf(cls, n_classes: int) -> "PartialTree":
        return cls.blank(build_tests([NONE], n_branches=0), n_classes)

    @classmethod
    def of_draft(cls, draft: Draft) -> "PartialTree":
        tests = draft.tests._replace(threshold=draft.threshold_values)
        tree = cls.blank(tests, draft.counts.shape[1])
        tree.counts[:] = draft.counts
        if draft.estimate is not None:
            tree.flow.estimate[:] = draft.estimate
        return tree

    @property
    def counts(self) -> Longs:
        return self.flow.totals[:, :-1]

    @property
    def n_cases(self) -> Longs:
        return self.flow.totals[:, -1]

    @cached_property
    def parent(self) -> Ints:
        return self.tests.parents()

    def path(self, node: int) -> list[int]:
        """The tests above a node, the nearest first."""
        above = []
        while (node := int(self.parent[node])) != NONE:
            above.append(node)
        return above

    def count(self, met: Longs, context: TrainingContext) -> bool:
        """Fill in the flow from what all the blocks met. False if it takes another pass."""
        tally = new_tally(0, int(self.tests.n_branches.max()) + 1, context.n_classes)
        pruner, complete = pruner_for(context.ranked, context.options), np.empty_like(self.pending)
        share = kernels.share_flow.for_steps(met.size)
        return not share(self.tests, met, pruner, tally, complete, self.flow)

    def below(self, node: int) -> Tests:
        """The tests of a subtree."""
        return renumber(self.tests, node)[1]

    def grafted(self, subtrees: Mapping[int, "PartialTree"]) -> "PartialTree":
        """The tree with subtrees at some nodes, which keep their own shares and totals."""
        parts = [self, *subtrees.values()]
        source, tests = graft_tests([part.tests for part in parts], [[node] for node in subtrees])
        order, tests = renumber(tests)
        flow = Flow._make(map(np.concatenate, zip(*(part.flow for part in parts), strict=True)))
        flow = Flow(flow.share[order], flow.totals[order], flow.estimate[source[order]])
        return PartialTree(
            tests, flow, np.concatenate([part.pending for part in parts])[source[order]]
        )

    def routes_to(self, nodes: Sequence[int]) -> Routes:
        """The tests that lead to some nodes, none of which may lie below another."""
        is_off_route, goal = np.ones_like(self.pending), np.full(len(self.pending), NONE, np.int32)
        is_off_route[[test for node in nodes for test in self.path(node)]] = False
        goal[list(nodes)] = range(len(nodes))
        order, tests = renumber(cut_tests(self.tests, is_off_route))
        return Routes(tests, self.flow.share[order], goal[order])

    def to_draft(self, ranked: Ranked) -> Draft:
        counts = ByClass.of(self.counts)
        return Draft(ranked, self.tests, counts, self.tests.threshold, self.flow.estimate)


def descend(
    block: CaseBlock, routes: Routes, context: TrainingContext
) -> Iterator[tuple[int, Longs, Longs]]:
    """Yield each wanted node's index, with the rows that reach it and their weights there."""
    tests, steps = routes.tests, len(block.ticks) * len(routes.goal)
    take_parts = kernels.take_parts.for_steps(steps)
    nothing = np.empty(0, np.int64)
    stack = [(0, np.arange(len(block.ticks)), block.ticks, nothing, nothing)]
    while stack:
        node, rows, weights, divided, whole = stack.pop()
        if len(divided):
            parts = np.empty_like(whole)
            take_parts(whole, routes.share[node], parts)
            rows, weights = np.concatenate((rows, divided)), np.concatenate((weights, parts))
        if routes.goal[node] != NONE:
            yield int(routes.goal[node]), rows, weights
            continue
        first, n_branches = int(tests.first_child[node]), int(tests.n_branches[node])
        values = block.values(int(tests.attribute[node]), rows, context)
        own, *by_branch = indices_by_key(outcomes_at(tests, node, values, steps), n_branches + 1)
        divided, whole = rows[own], weights[own]
        for child, own in enumerate(by_branch, first):
            is_wanted = routes.goal[child] != NONE or tests.attribute[child] != NONE
            if is_wanted and len(own) + len(divided):
                stack.append((child, rows[own], weights[own], divided, whole))
