"""What was done to a tree by hand: the edits in order, and the nodes that they have left."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Action(StrEnum):
    SPLIT = "split"
    PRUNE = "prune"
    GROW = "grow"
    SET_CLASS = "set_class"


class Edit(NamedTuple):
    """One edit, in the words and the node numbers of the tree that it was made to."""

    action: Action
    node: int
    where: str
    """The conditions that led to the node; empty for the root."""
    what: str = ""
    """The new test or class."""

    def __str__(self) -> str:
        done = {
            Action.SPLIT: f"split on {self.what}",
            Action.PRUNE: "pruned",
            Action.GROW: "grown by the learner",
            Action.SET_CLASS: f"class set to {self.what}",
        }
        return f"node {self.node} ({self.where or 'all rows'}): {done[self.action]}"


class Mark(NamedTuple):
    """The edit that made a node what it is."""

    action: Action
    label: int | None = None
    """The class, if that is what was set."""

    def __str__(self) -> str:
        done = {Action.SPLIT: "split", Action.PRUNE: "pruned", Action.SET_CLASS: "class set"}
        return f"{done[self.action]} by hand"


class ByHand(NamedTuple):
    edits: tuple[Edit, ...] = ()
    marks: Mapping[int, Mark] = {}
    """By node of the present tree. What the learner grew has none."""
    n_new_classes: int = 0
    """How many of the model's last classes are not in the data, and were only set by hand."""

    @property
    def labels(self) -> dict[int, int]:
        """The classes that were set, by leaf."""
        return {node: mark.label for node, mark in self.marks.items() if mark.label is not None}
