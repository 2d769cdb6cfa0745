"""Rules while they are being learned, as flat arrays of numbered conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.model.conditions import Condition
from gainratio.model.numeric import TIE, Flags, Floats, Ints, Longs
from gainratio.model.schema import Schema
from gainratio.model.tree import NONE, Tree

MOST_ERROR = 0.7


@dataclass(frozen=True, eq=False)
class RuleTable:
    number: Longs
    size: Longs
    conditions: Ints
    """One rule's after another's, each in path order."""
    label: Ints
    error: Floats

    @classmethod
    def one(cls, label: int) -> "RuleTable":
        """The rule that gives every case this class."""
        zero = np.zeros(1, np.int64)
        return cls(zero, zero, np.empty(0, np.int32), np.full(1, label, np.int32), np.zeros(1))

    @classmethod
    def joined(cls, parts: Sequence["RuleTable"]) -> "RuleTable":
        return cls(*map(np.concatenate, zip(*(vars(it).values() for it in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.number)

    @property
    def first(self) -> Longs:
        """Where each rule's conditions start, with the end after the last."""
        return np.concatenate(([0], self.size.cumsum()))

    @property
    def void(self) -> Flags:
        """The rules that are so poor that they are taken to cover no case."""
        return self.error > MOST_ERROR + TIE

    def take(self, indices: NDArray[Any]) -> "RuleTable":
        """The rules at some indices or under a mask."""
        size = self.size[indices]
        moves = np.repeat(self.first[:-1][indices] - (size.cumsum() - size), size)
        conditions = self.conditions[moves + np.arange(len(moves))]
        return RuleTable(
            self.number[indices], size, conditions, self.label[indices], self.error[indices]
        )

    def sums(self, by_condition: NDArray[Any]) -> NDArray[Any]:
        """For each rule, the sum over its conditions, of which it must have some."""
        return np.add.reduceat(by_condition[self.conditions], self.first[:-1])

    def renumbered(self) -> "RuleTable":
        """From 1, without those that have the class and conditions of an earlier one."""
        keys = random_keys(int(self.conditions.max(initial=0)) + 2)
        _, indices = np.unique(self.sums(keys) + keys[-1] * self.label, return_index=True)
        distinct = self.take(np.sort(indices))
        return replace(distinct, number=np.arange(1, len(distinct) + 1))


def random_keys(size: int) -> Longs:
    """The sum of some of these stands for the set of them, but for a chance of 1 in 2**64."""
    return np.random.PCG64(0).random_raw(size).view(np.int64)


class TestedAttribute(NamedTuple):
    """An attribute that some condition asks about."""

    attribute: int
    thresholds: Floats
    n_slots: int


class Conditions:
    """Plain conditions come first, by attribute, threshold or value, and side; then groups."""

    def __init__(self, schema: Schema, trees: Sequence[Tree]) -> None:
        branches_in = np.concatenate([_branches_in(tree) for tree in trees], axis=1)
        plain = np.flatnonzero(branches_in[0] != NONE)
        plain = plain[np.lexsort(branches_in[::-1, plain])]
        is_new = np.ones(len(plain), np.bool_)
        is_new[1:] = (branches_in[:, plain[1:]] != branches_in[:, plain[:-1]]).any(axis=0)
        numbers = np.zeros(branches_in.shape[1], np.int32)
        numbers[plain] = is_new.cumsum() - 1
        self.of_nodes: list[Ints] = np.split(
            numbers, np.cumsum([t.size for t in trees[:-1]], 0, int)
        )
        """For each tree, the condition of the branch into each node."""
        attribute, self._threshold, branch = branches_in[:, plain[is_new]]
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

    def _tested(self, attribute: int) -> TestedAttribute:
        declared = self._schema.attributes[attribute]
        if declared.is_categorical:
            return TestedAttribute(attribute, np.empty(0), len(declared.values) + 1)
        thresholds = self._threshold[self._plain_numbers(attribute)[::2]]
        return TestedAttribute(attribute, thresholds, len(thresholds) + 2)

    def _number_groups(self, trees: Sequence[Tree]) -> list[Condition]:
        numbers: dict[Condition, int] = {}
        for tree, of_node in zip(trees, self.of_nodes, strict=True):
            for node in np.flatnonzero(tree.tests.group_start != NONE).tolist():
                for child, group in zip(tree.children(node), tree.conditions(node), strict=True):
                    of_node[child] = numbers.setdefault(group, len(self._branch) + len(numbers))
        return list(numbers)


def _branches_in(tree: Tree) -> Floats:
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
