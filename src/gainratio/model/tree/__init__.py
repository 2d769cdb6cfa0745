"""A fitted tree as flat arrays, and the one walk over it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio.model.by_class import ByClass
from gainratio.model.conditions import Condition
from gainratio.model.numeric import Floats, Ints
from gainratio.model.tree.groups import unpacked

NONE = -1
"""No attribute (a leaf), no branch, or no group table."""


class Tests(NamedTuple):
    """Each node's test. Branch `b` of a node leads to node `first_child + b`."""

    attribute: Ints
    first_child: Ints
    n_branches: Ints
    threshold: Floats
    """NaN unless the test is `<= threshold` (branch 0) against `> threshold` (branch 1)."""
    unknown_branch: Ints
    """The branch that takes unknown values whole, or NONE if they are divided among all."""
    group_start: Ints
    """Where the node's table starts in `group_branch`, or NONE if value `v` takes branch `v`."""
    group_branch: Ints
    """The group tests' tables, as `gainratio.model.groups` lays them out."""

    def group_table(self, node: int) -> Ints:
        """The branch of every declared value at a group test, or NONE if it has none."""
        return unpacked(self.group_branch, self.group_start[node])

    def map_nodes(self, change: Callable[[Any], Any]) -> "Tests":
        """Apply a function to each array that has an element for every node."""
        return Tests._make([*map(change, self[:-1]), self.group_branch])

    def take(self, nodes: np.ndarray | slice) -> "Tests":
        return self.map_nodes(lambda field: field[nodes])

    def frozen(self) -> "Tests":
        """Read-only views. To a kernel, these are another type than arrays that it may write."""
        return Tests(*(read_only(np.asarray(field)) for field in self))

    def parents(self) -> Ints:
        """Each node's parent, or NONE for the root. The nodes must be listed breadth first."""
        nodes = np.arange(len(self.attribute), dtype=np.int32)
        return np.concatenate((np.array([NONE], np.int32), nodes.repeat(self.n_branches)))


class Branch(NamedTuple):
    """The branch into a node. The root's has no parent and no condition."""

    node: int
    parent: int
    condition: Condition | None
    share: float
    """The part of the parent's weight, which is what a divided case sends down this branch."""
    depth: int


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree. Its arrays are read-only; `gainratio.model.edit` makes changed copies.

    Node 0 is the root, and nodes are numbered breadth first. Group tables are in node order.
    """

    tests: Tests
    counts: ByClass
    """The training weight by node and class. An empty leaf's is all zero."""
    label: Ints
    """Each node's class."""
    errors: Floats
    """Each leaf's errors as printed: the estimate after pessimistic pruning, else the count."""
    soft_bounds: Floats | None = None
    """With soft thresholds, each node's lower and upper bound (NaN without a threshold)."""
    skips_empty: bool = False
    """ID3: a value whose branch is empty counts as unknown."""
    smoothing: float = 0.0
    """The strength with which answers are smoothed, in cases. At 0 they are the raw shares."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tests", self.tests.frozen())
        object.__setattr__(self, "counts", ByClass.of(self.counts))
        for name in "label", "errors", "soft_bounds":
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, read_only(array))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickled arrays are writable, so freeze the fields and leave out what was cached."""
        vars(self).update({field.name: state[field.name] for field in fields(self)})
        self.__post_init__()

    @property
    def size(self) -> int:
        return len(self.label)

    @cached_property
    def weight(self) -> Floats:
        return read_only(self.counts.sums())

    @cached_property
    def n_leaves(self) -> int:
        """The leaves that hold cases."""
        return int(np.count_nonzero((self.tests.attribute == NONE) & (self.weight > 0)))

    @cached_property
    def parent(self) -> Ints:
        return read_only(self.tests.parents())

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        levels = [slice(0, 1)]
        while (stop := levels[-1].stop) < self.size:
            levels.append(slice(stop, stop + int(self.tests.n_branches[levels[-1]].sum())))
        return levels

    @property
    def depth(self) -> int:
        """The most tests on a path."""
        return len(self.levels) - 1

    @cached_property
    def weight_below(self) -> Floats:
        """The weight of each node's branches: its own, but for the rounding of divided cases."""
        sums = np.bincount(self.parent[1:], self.weight[1:], self.size)
        return read_only(sums.astype(np.float64))

    @cached_property
    def share(self) -> Floats:
        """Each node's part of its parent's weight."""
        return read_only(np.append(1.0, self.weight[1:] / self.weight_below[self.parent[1:]]))

    @cached_property
    def distribution(self) -> ByClass:
        """Each node's raw class shares. An empty leaf has its parent's."""
        shares = self.counts.with_values(self.counts.value / self.weight[self.counts.row])
        if self.weight.all():
            return shares
        return shares.take(np.where(self.weight > 0, np.arange(self.size), self.parent))

    @cached_property
    def used_attributes(self) -> tuple[int, ...]:
        tested = self.tests.attribute
        return tuple(np.bincount(tested[tested != NONE]).nonzero()[0].tolist())

    def is_leaf(self, node: int) -> bool:
        return bool(self.tests.attribute[node] == NONE)

    def children(self, node: int) -> range:
        first = int(self.tests.first_child[node])
        return range(first, first + int(self.tests.n_branches[node]))

    def conditions(self, node: int) -> list[Condition]:
        """What each branch of a node asks for, in branch order."""
        return self._conditions(node, range(self.tests.n_branches[node]))

    def _conditions(self, node: int, branches: Iterable[int]) -> list[Condition]:
        tests = self.tests
        attribute, unknown = int(tests.attribute[node]), int(tests.unknown_branch[node])
        threshold, start = float(tests.threshold[node]), int(tests.group_start[node])
        if not math.isnan(threshold):
            sides = (
                Condition(attribute, up_to=threshold, or_unknown=unknown == 0),
                Condition(attribute, above=threshold, or_unknown=unknown == 1),
            )
            return [sides[b] for b in branches]
        if start == NONE:
            return [Condition(attribute, values=(b,), or_unknown=unknown == b) for b in branches]
        table = tests.group_table(node)
        groups = {b: tuple(np.flatnonzero(table == b).tolist()) for b in branches}
        return [
            Condition(attribute, values=group, grouped=True, or_unknown=unknown == b)
            for b, group in groups.items()
        ]

    def branches(self, node: int, depth: int = 1) -> list[Branch]:
        """The branches out of a node, in branch order; `depth` is the depth they are given."""
        pairs = zip(self.children(node), self.conditions(node), strict=True)
        return [Branch(child, node, c, float(self.share[child]), depth) for child, c in pairs]

    def path(self, node: int) -> list[Condition]:
        """The conditions that lead from the root to a node."""
        conditions = []
        while node:
            parent = int(self.parent[node])
            conditions += self._conditions(parent, [node - self.children(parent).start])
            node = parent
        return conditions[::-1]

    def walk(
        self, root: int = 0, arrange: Callable[[Branch, list[Branch]], list[Branch]] | None = None
    ) -> Iterator[Branch]:
        """Every node from `root` down, depth first, parents before their children.

        `arrange` gets the branch into each test and those out of it, and returns those to follow.
        """
        pending = [Branch(root, NONE, None, 1.0, 0)]
        while pending:
            branch = pending.pop()
            yield branch
            if not self.is_leaf(branch.node):
                below = self.branches(branch.node, branch.depth + 1)
                pending.extend(reversed(arrange(branch, below) if arrange else below))
