"""Rules while they are being learned, as flat arrays: a large tree gives tens of thousands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.model.numeric import TIE, Flags, Floats, Ints, Longs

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

    def take(self, places: NDArray[Any]) -> "RuleTable":
        """The rules at some places or under a mask."""
        size = self.size[places]
        moves = np.repeat(self.first[:-1][places] - (size.cumsum() - size), size)
        conditions = self.conditions[moves + np.arange(len(moves))]
        return RuleTable(
            self.number[places], size, conditions, self.label[places], self.error[places]
        )

    def sums(self, by_condition: NDArray[Any]) -> NDArray[Any]:
        """For each rule, the sum over its conditions, of which it must have some."""
        return np.add.reduceat(by_condition[self.conditions], self.first[:-1])

    def renumbered(self) -> "RuleTable":
        """From 1, without those that have the class and conditions of an earlier one."""
        keys = random_keys(int(self.conditions.max(initial=0)) + 2)
        _, places = np.unique(self.sums(keys) + keys[-1] * self.label, return_index=True)
        distinct = self.take(np.sort(places))
        return replace(distinct, number=np.arange(1, len(distinct) + 1))


def random_keys(size: int) -> Longs:
    """The sum of some of these stands for the set of them, but for a chance of 1 in 2**64."""
    return np.random.PCG64(0).random_raw(size).view(np.int64)
