"""The distinct conditions in some trees, numbered, so that a rule is a few integers."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gainratio.learn.rules.table import RuleTable
from gainratio.model.conditions import Condition
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.schema import Schema
from gainratio.model.tree import NONE, Tree


class Tested(NamedTuple):
    """An attribute that some condition asks about."""

    attribute: int
    thresholds: Floats
    n_slots: int


class Conditions:
    """Plain conditions come first, by attribute, threshold or value, and side; then groups."""

    def __init__(self, schema: Schema, trees: Sequence[Tree]) -> None:
        ways_in = np.concatenate([_ways_in(tree) for tree in trees], axis=1)
        plain = np.flatnonzero(ways_in[0] != NONE)
        plain = plain[np.lexsort(ways_in[::-1, plain])]
        is_new = np.ones(len(plain), np.bool_)
        is_new[1:] = (ways_in[:, plain[1:]] != ways_in[:, plain[:-1]]).any(axis=0)
        numbers = np.zeros(ways_in.shape[1], np.int32)
        numbers[plain] = is_new.cumsum() - 1
        self.of_nodes: list[Ints] = np.split(
            numbers, np.cumsum([t.size for t in trees[:-1]], 0, int)
        )
        """For each tree, the condition on the way into each node."""
        attribute, self._threshold, branch = ways_in[:, plain[is_new]]
        self._branch = branch.astype(np.int64)
        self._groups = self._number_groups(trees)
        self.attribute: Longs = np.array([*attribute, *(g.attribute for g in self._groups)], int)
        self.grouped = np.arange(len(self.attribute)) >= len(self._branch)
        self._schema = schema
        self.tested = [self._tested(a) for a in np.unique(self.attribute).tolist()]

    def spelt_out(self, rules: RuleTable) -> list[tuple[Condition, ...]]:
        """Each rule's conditions by attribute, then threshold, else in path order."""
        numbers, rule = rules.conditions, np.repeat(np.arange(len(rules)), rules.size)
        keys = np.where(self.grouped[numbers], 0, numbers), self.attribute[numbers], rule
        flat = list(map(cache(self._condition), numbers[np.lexsort(keys)].tolist()))
        return [tuple(flat[start:stop]) for start, stop in pairwise(rules.first.tolist())]

    def failing_slots(self) -> tuple[Longs, Longs, Longs]:
        """Runs of slots, by condition: its number, and the start and stop among all the slots."""
        first_slots = np.cumsum([0, *(tested.n_slots for tested in self.tested)])
        runs = [np.empty((3, 0), np.int64)]
        for tested, first in zip(self.tested, first_slots, strict=False):
            numbers = self._plain_numbers(tested.attribute)
            low = self._branch[numbers]
            high = low + 1
            if len(tested.thresholds):
                cut, above = tested.thresholds.searchsorted(self._threshold[numbers]) + 1, low == 1
                low, high = np.where(above, cut, 0), np.where(above, tested.n_slots - 1, cut)
            ends = np.full_like(low, first), np.full_like(low, first + tested.n_slots)
            runs += [
                np.stack((numbers, ends[0], first + low)),
                np.stack((numbers, first + high, ends[1])),
            ]
        lines = {tested.attribute: line for line, tested in enumerate(self.tested)}
        of_groups = []
        for number, group in enumerate(self._groups, len(self._branch)):
            first, end = first_slots[lines[group.attribute] :][:2].tolist()
            kept = [first - 1, *(first + code for code in group.values or ()), end]
            of_groups += [(number, a + 1, b) for a, b in pairwise(kept) if a + 1 < b]
        every = np.concatenate([*runs, np.array(of_groups, np.int64).reshape(-1, 3).T], axis=1)
        numbers, starts, stops = every[:, np.argsort(every[0], kind="stable")]
        return numbers, starts, stops

    def _condition(self, number: int) -> Condition:
        if number >= len(self._branch):
            return self._groups[number - len(self._branch)]
        attribute, branch = self.attribute.item(number), self._branch.item(number)
        if self._schema.attributes[attribute].is_categorical:
            return Condition(attribute, values=(branch,))
        threshold = self._threshold.item(number)
        return Condition(attribute, threshold) if branch else Condition(attribute, up_to=threshold)

    def _plain_numbers(self, attribute: int) -> Longs:
        plain = self.attribute[: len(self._branch)]
        return np.arange(*plain.searchsorted([attribute, attribute + 1]))

    def _tested(self, attribute: int) -> Tested:
        declared = self._schema.attributes[attribute]
        if declared.is_categorical:
            return Tested(attribute, np.empty(0), len(declared.values) + 1)
        thresholds = self._threshold[self._plain_numbers(attribute)[::2]]
        return Tested(attribute, thresholds, len(thresholds) + 2)

    def _number_groups(self, trees: Sequence[Tree]) -> list[Condition]:
        numbers: dict[Condition, int] = {}
        for tree, of_node in zip(trees, self.of_nodes, strict=True):
            for node in np.flatnonzero(tree.tests.group_start != NONE).tolist():
                for child, group in zip(tree.children(node), tree.conditions(node), strict=True):
                    of_node[child] = numbers.setdefault(group, len(self._branch) + len(numbers))
        return list(numbers)


def _ways_in(tree: Tree) -> Floats:
    """Each node's attribute, threshold and branch. The root and groups have NONE for the first."""
    tests, parent = tree.tests, tree.parent
    is_plain = (parent != NONE) & (tests.group_start[parent] == NONE)
    threshold = tests.threshold[parent]
    return np.stack(
        (
            np.where(is_plain, tests.attribute[parent], NONE),
            np.where(np.isnan(threshold), 0, threshold),
            np.arange(tree.size) - tests.first_child[parent],
        )
    )
