"""Boosted trees."""

from dataclasses import dataclass
from functools import cached_property

from gainratio.model.tree import Tree


@dataclass(frozen=True)
class Ensemble:
    """The answer is the sum of the trees' answers, each times its vote. The votes sum to 1."""

    trees: tuple[Tree, ...]
    votes: tuple[float, ...]

    @property
    def size(self) -> int:
        return sum(tree.size for tree in self.trees)

    @cached_property
    def used_attributes(self) -> tuple[int, ...]:
        return tuple(sorted({a for tree in self.trees for a in tree.used_attributes}))
