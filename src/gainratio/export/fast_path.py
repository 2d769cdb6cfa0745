"""The plain if-then form of a tree, which takes a row as far as it goes undivided."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainratio.export.ways import Way, soft_bounds, ways_out
from gainratio.model.conditions import Condition
from gainratio.model.tree import NONE, Tree


class Step(NamedTuple):
    """If the conditions hold, stop at `node`, or without one enter the block of steps that follows.

    Each block ends with a step that has no conditions.
    """

    level: int
    conditions: tuple[Condition, ...]
    node: int | None
    negated: bool = False
    """Whether the step is taken when its one condition does not hold, as on an unknown value."""
    divides: bool = False
    """Whether `node` is the test that the row could not pass whole."""


class Room(NamedTuple):
    """How much plain code a target language takes. The rest of a tree is left to the tables."""

    levels: int
    branches: float = math.inf


def tree_steps(tree: Tree, room: Room) -> list[Step]:
    """Steps that end at a row's leaf, at the test that divides it, or where the room runs out."""
    layout = _Layout(tree, room)
    steps: list[Step] = []
    pending: list[Step | _Block] = [_Block(0, 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, Step):
            steps.append(item)
        else:
            pending += reversed(layout.contents(item))
    return steps


class _Block(NamedTuple):
    """The steps of a subtree, yet to be written."""

    level: int
    node: int


class _Layout:
    """Which tests are written out, and which branches go on in their parent's block.

    Where a tree is deeper than blocks may nest, the largest subtree goes on after a guard, so that
    a chain of any length stays flat and the nesting grows with the logarithm of the size.
    """

    def __init__(self, tree: Tree, room: Room) -> None:
        self.tree, self.levels = tree, room.levels
        heaviest = np.argsort(-tree.weight, kind="stable")
        n_ways = np.bincount(tree.parent[1:], tree.weight[1:] > 0, tree.size)
        written = np.empty(tree.size, bool)
        written[heaviest] = np.cumsum(n_ways[heaviest]) <= room.branches
        written &= tree.tests.attribute != NONE
        # Of the tests written out in each subtree: their number, and the most on one path.
        self.tests, self.height = written.astype(int).tolist(), written.astype(int).tolist()
        for node in np.flatnonzero(written)[:0:-1].tolist():
            parent = tree.parent[node]
            self.tests[parent] += self.tests[node]
            self.height[parent] = max(self.height[parent], self.height[node] + 1)

    def contents(self, block: _Block) -> list[Step | _Block]:
        level, node = block
        if not self.tests[node]:
            return [Step(level, (), node)]
        ways, catch_all = ways_out(self.tree, node), self._catch_all(node)
        rest = next((way for way in ways if way.node == catch_all), None)
        last = rest
        if self.height[node] > 1 and level + self.height[node] > self.levels:
            last = max(ways, key=lambda way: self.tests[way.node])
        contents: list[Step | _Block] = []
        for way in ways:
            if way not in (last, rest):
                contents += self._enter(Step(level, (self._asked(node, way),), way.node))
        if last is None:
            return [*contents, Step(level, (), node, divides=True)]
        if rest is None:
            contents.append(
                Step(level, (self._guard(node, last),), node, negated=True, divides=True)
            )
        elif rest is not last and rest.condition.values is None:
            contents += self._enter(Step(level, (rest.condition,), rest.node))
        elif rest is not last:
            contents += self._enter(Step(level, (last.condition,), rest.node, negated=True))
        return [*contents, _Block(level, last.node)]

    def _enter(self, step: Step) -> list[Step | _Block]:
        """The step, opened into a block if there is room for its node's tests."""
        if step.node is not None and self.tests[step.node] and step.level + 1 < self.levels:
            return [step._replace(node=None), _Block(step.level + 1, step.node)]
        return [step]

    def _catch_all(self, node: int) -> int | None:
        """The child that gets every row that no other does, so that none is divided."""
        branch = self.tree.tests.unknown_branch[node]
        if branch == NONE or soft_bounds(self.tree, node):
            return None
        return self.tree.children(node)[branch]

    def _asked(self, node: int, way: Way) -> Condition:
        """What a value must meet to take a way whole."""
        condition = replace(way.condition, or_unknown=False)
        if bounds := soft_bounds(self.tree, node):
            if condition.up_to is None:
                return replace(condition, above=bounds[1])
            return replace(condition, up_to=bounds[0])
        return condition

    def _guard(self, node: int, last: Way) -> Condition:
        """What is left to ask for the last way: at a hard threshold, that the value is known."""
        if last.condition.values is None and not soft_bounds(self.tree, node):
            return Condition(last.condition.attribute)
        return self._asked(node, last)
