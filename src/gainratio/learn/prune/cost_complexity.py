"""Cutting a tree of two-way tests back: by cost-complexity, or to a number of leaves.

A pruning's cost-complexity is its risk plus *alpha* for each leaf (Breiman et al. 1984).
Nodes are breadth first, so the children of a level's tests are the next level, pair by pair.
"""

from dataclasses import dataclass

import numpy as np

from gainratio.model.answers import decide
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import Flags, Floats, Ints, Longs, weight_tie
from gainratio.model.tree import NONE, Tree


@dataclass(frozen=True, eq=False)
class NodeLosses:
    """A tree, and the answer that each node would give as a leaf."""

    tree: Tree
    losses: Floats | None
    """None if every error loses 1."""
    answers: Ints

    @classmethod
    def of(cls, tree: Tree, losses: Floats | None) -> "NodeLosses":
        return cls(tree, losses, decide(tree.distribution, losses))

    def errors(self, counts: ByClass) -> Floats:
        """What each node would lose on cases with these class weights."""
        answers = self.answers[counts.row]
        if self.losses is None:
            return counts.sums(counts.value * (counts.label != answers))
        return counts.sums(counts.value * self.losses[counts.label, answers])

    def risks(self, counts: ByClass) -> Floats:
        """Each node's risk: half errors, and half the Brier score, which sees near misses too."""
        chances = self.tree.distribution
        squares = 1 + chances.sums(chances.value**2)
        right = counts.sums(counts.value * chances[counts.row, counts.label])
        brier = counts.sums() * squares / 2 - right
        return self.errors(counts) / 2 + brier / 2


@dataclass(frozen=True, eq=False)
class PruningPath:
    """A tree's best prunings at some rising alphas: each lies within the one before."""

    leaf_from: Longs
    """For each node, the first alpha at which it is a leaf or is gone."""
    gone_from: Longs
    n_alphas: int

    @classmethod
    def of(
        cls, tree: Tree, risks: Floats, alphas: Floats, answers: Ints | None = None
    ) -> "PruningPath":
        """Prune by each node's risk as a leaf. With `answers`, a test must also change one."""
        tie = weight_tie(float(tree.weight[0]))
        is_test, leaf_from = tree.tests.attribute != NONE, np.zeros(tree.size, np.int64)
        below = np.empty((0, len(alphas)))
        for level in reversed(tree.levels):
            best, tests = risks[level, None] + alphas, is_test[level]
            as_leaf, as_test = best[tests], below[0::2] + below[1::2]
            leaf_from[level][tests] = (as_test < as_leaf - tie).sum(axis=1)
            best[tests] = np.minimum(as_leaf, as_test)
            below = best
        if answers is not None:
            _merge_alike(tree, answers, leaf_from)
        for level in tree.levels[1:]:
            np.minimum(leaf_from[level], leaf_from[tree.parent[level]], out=leaf_from[level])
        return cls(leaf_from, np.append(len(alphas), leaf_from[tree.parent[1:]]), len(alphas))

    def totals(self, by_node: Floats) -> Floats:
        """At each alpha, the sum over the leaves."""
        starts = np.bincount(self.leaf_from, by_node, self.n_alphas + 1)
        return (starts - np.bincount(self.gone_from, by_node, self.n_alphas + 1)).cumsum()[:-1]

    def sizes(self) -> Floats:
        return self.totals(np.ones(len(self.leaf_from)))


def _merge_alike(tree: Tree, answers: Ints, leaf_from: Longs) -> None:
    """Make a test a leaf from the alpha at which all the leaves below it answer as it does."""
    for level, children in reversed(list(zip(tree.levels, tree.levels[1:], strict=False))):
        tests = tree.parent[children][0::2]
        alike = answers[children] == answers[tree.parent[children]]
        settled = np.where(alike, leaf_from[children], leaf_from[level].max())
        leaf_from[tests] = np.minimum(leaf_from[tests], np.maximum(settled[0::2], settled[1::2]))


def best_within(tree: Tree, losses: Floats, most_leaves: int) -> Flags:
    """The leaves of the pruning with the least loss, and then the fewest leaves."""
    tie = weight_tie(float(tree.weight[0]))
    first_child, tests = tree.tests.first_child, np.flatnonzero(tree.tests.attribute != NONE)
    # Index `n` is about the node's subtree with exactly `n` tests.
    least = list(losses[:, None])
    on_the_left: dict[int, Longs] = {}
    for node in tests[::-1].tolist():
        left, right = least[first_child[node]], least[first_child[node] + 1]
        size = min(most_leaves, len(left) + len(right))
        best, split = np.full(size, np.inf), np.zeros(size, np.int64)
        best[0] = losses[node]
        for n_left in range(min(len(left), size - 1)):
            sums = left[n_left] + right[: size - 1 - n_left]
            indices = slice(n_left + 1, n_left + 1 + len(sums))
            better = sums < best[indices] - tie
            best[indices][better], split[indices][better] = sums[better], n_left
        least[node], on_the_left[node] = best, split
    allowed = np.zeros(tree.size, np.int64)
    allowed[0] = np.argmax(least[0] <= least[0].min() + tie)
    for node in tests.tolist():
        if allowed[node]:
            n_left, child = on_the_left[node][allowed[node]], first_child[node]
            allowed[child : child + 2] = n_left, allowed[node] - 1 - n_left
    return allowed == 0
