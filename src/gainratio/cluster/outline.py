"""The tree as the steering process holds it, and the way of a block's cases to some of its nodes.

A threshold here is its limit (`threshold_limit`), which sends every training case the same way as
the training value that takes its place at the end.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio.cluster import kernels
from gainratio.cluster.blocks import Block, Facts
from gainratio.cluster.kernels import Flow
from gainratio.learn.prune.pessimistic import pruner_for
from gainratio.learn.tree.draft import Draft, tidy
from gainratio.learn.tree.partition import find_ways
from gainratio.learn.tree.ranks import Ranked
from gainratio.learn.tree.workspace import new_leaves, new_tally
from gainratio.model.numeric import Flags, Floats, Ints, Longs
from gainratio.model.tree import NONE, Tests


class Routes(NamedTuple):
    """Only the tests that lead to some wanted nodes."""

    tests: Tests
    share: Floats
    goal: Ints
    """Each node's place among the wanted ones, or NONE."""


@dataclass(frozen=True, eq=False)
class Outline:
    """Nodes are numbered breadth first."""

    tests: Tests
    flow: Flow
    pending: Flags
    """The nodes that are still to grow or, later, the tests that are still to prune."""

    @classmethod
    def blank(cls, tests: Tests, n_classes: int) -> "Outline":
        size = len(tests.attribute)
        figures, estimate = np.zeros((size, n_classes + 1), np.int64), np.zeros(size, np.int64)
        return cls(tests, Flow(np.full(size, np.nan), figures, estimate), np.zeros(size, np.bool_))

    @classmethod
    def leaf(cls, n_classes: int) -> "Outline":
        return cls.blank(new_leaves(1, n_classes).tests, n_classes)

    @classmethod
    def of_draft(cls, draft: Draft) -> "Outline":
        tests = draft.tests._replace(threshold=draft.threshold_values)
        outline = cls.blank(tests, draft.counts.shape[1])
        outline.counts[:] = draft.counts
        if draft.estimate is not None:
            outline.flow.estimate[:] = draft.estimate
        return outline

    @property
    def counts(self) -> Longs:
        return self.flow.figures[:, :-1]

    @property
    def n_cases(self) -> Longs:
        return self.flow.figures[:, -1]

    @cached_property
    def parent(self) -> Longs:
        children = np.repeat(np.arange(len(self.pending)), self.tests.n_branches)
        return np.concatenate(([NONE], children))

    def path(self, node: int) -> list[int]:
        """The tests above a node, the nearest first."""
        above = []
        while (node := int(self.parent[node])) != NONE:
            above.append(node)
        return above

    def count(self, met: Longs, facts: Facts) -> bool:
        """Fill in the flow from what all the blocks met. False if it takes another pass."""
        tally = new_tally(0, int(self.tests.n_branches.max()) + 1, facts.n_classes)
        pruner, complete = pruner_for(facts.ranked, facts.options), np.empty_like(self.pending)
        share = kernels.share_flow.for_steps(met.size)
        return not share(self.tests, met, pruner, tally, complete, self.flow)

    def tidied(self, ranked: Ranked) -> "Outline":
        """Without the nodes that the root no longer reaches."""
        order, tests = _reached(self.tests, ranked)
        return Outline(tests, Flow._make(field[order] for field in self.flow), self.pending[order])

    def below(self, node: int, ranked: Ranked) -> Tests:
        """The tests of a subtree."""
        # Borrowing the root's place saves copying a large tree for each of its subtrees.
        fields: Sequence[np.ndarray] = self.tests[:-1]
        root = [field[0] for field in fields]
        for field in fields:
            field[0] = field[node]
        tests = _reached(self.tests, ranked)[1]
        for field, value in zip(fields, root, strict=True):
            field[0] = value
        return tests

    def grafted(self, subtrees: Mapping[int, "Outline"], ranked: Ranked) -> "Outline":
        """With subtrees in the place of some nodes, which keep their own shares and figures."""
        parts = [self, *subtrees.values()]
        tests = Tests(*map(np.concatenate, zip(*(part.tests for part in parts), strict=True)))
        flow = Flow(*map(np.concatenate, zip(*(part.flow for part in parts), strict=True)))
        pending = np.concatenate([part.pending for part in parts])
        start, n_groups = len(self.pending), len(self.tests.group_branch)
        for node, subtree in subtrees.items():
            own = slice(start, start + len(subtree.pending))
            tests.first_child[own] += start
            tests.group_start[own][subtree.tests.group_start != NONE] += n_groups
            for field in (*tests[:-1], flow.estimate, pending):
                field[node] = field[start]
            start, n_groups = own.stop, n_groups + len(subtree.tests.group_branch)
        return Outline(tests, flow, pending).tidied(ranked)

    def routes_to(self, nodes: Sequence[int], ranked: Ranked) -> Routes:
        """None of the nodes may lie below another."""
        above = sorted({test for node in nodes for test in self.path(node)})
        attribute, goal = np.full((2, len(self.pending)), NONE, np.int32)
        attribute[above], goal[list(nodes)] = self.tests.attribute[above], range(len(nodes))
        order, tests = _reached(self.tests._replace(attribute=attribute), ranked)
        return Routes(tests, self.flow.share[order], goal[order])

    def to_draft(self, ranked: Ranked) -> Draft:
        order, label, tests = tidy(ranked, self.tests, self.counts.copy())
        counts, estimate = self.counts[order], self.flow.estimate[order]
        return Draft(ranked, tests, counts, label, tests.threshold, estimate)


def _reached(tests: Tests, ranked: Ranked) -> tuple[Ints, Tests]:
    order, _, tests = tidy(ranked, tests, np.zeros((len(tests.attribute), 1), np.int64))
    return order, tests


def descend(block: Block, routes: Routes, facts: Facts) -> Iterator[tuple[int, Longs, Longs]]:
    """Each wanted node's place, with the rows that reach it and their weights there."""
    tests, steps = routes.tests, len(block.ticks) * len(routes.goal)
    find, take_parts = find_ways.for_steps(steps), kernels.take_parts.for_steps(steps)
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
        ways = np.empty(len(rows), np.int32)
        values = block.values(int(tests.attribute[node]), rows, facts)
        find(writable(tests), node, read_only(values), ways)
        own, *by_branch = places_by_key(ways, n_branches + 1)
        divided, whole = rows[own], weights[own]
        for child, own in enumerate(by_branch, first):
            is_wanted = routes.goal[child] != NONE or tests.attribute[child] != NONE
            if is_wanted and len(own) + len(divided):
                stack.append((child, rows[own], weights[own], divided, whole))


def places_by_key(keys: np.ndarray, n_keys: int) -> list[Longs]:
    """Where each key occurs."""
    # NumPy sorts keys of up to 16 bits by radix.
    order = keys.astype(np.min_scalar_type(n_keys), copy=False).argsort(kind="stable")
    return np.split(order, np.bincount(keys, minlength=n_keys).cumsum()[:-1])


def writable(tests: Tests) -> Tests:
    """Arrays may come off the wire read-only, which to a kernel is another type."""
    return Tests._make(np.require(field, requirements=["C", "W"]) for field in tests)
