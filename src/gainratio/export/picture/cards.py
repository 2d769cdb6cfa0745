"""What a picture shows: a card for each node or rule, and what is folded away."""

import heapq
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gainratio.errors import GainratioError
from gainratio.export.picture.style import wrapped
from gainratio.export.segments import leaves_below, pooled, soft_bounds
from gainratio.export.text import bound_text, size_text
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import Floats
from gainratio.model.options import ALGORITHMS
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.tree import NONE, Branch, Tree
from gainratio.model.wording import (
    amount,
    class_names,
    condition_text,
    counted,
    cutoff_text,
    percent,
)
from gainratio.predict.probabilities import skipped_branches

WHOLE_ROWS, WHOLE_DEPTH = 24, 8
"""A tree within these is drawn whole. Each card without children takes at most a row."""
FOLDED_ROWS, FOLDED_DEPTH = 14, 3
"""How far a larger tree is opened."""
MAIN_BRANCHES = 8
"""How many branches a wide test shows, with the lighter ones folded together."""
SHOWN_RULES = 10
TITLE_ROOM = 40
TEXT_SIZE, NOTE_SIZE = 13, 11
"""In pixels, in the SVG and in the report's model.css."""
MOST_LINES, MOST_NOTE_LINES = 4, 3


class Role(StrEnum):
    TEST = "test"
    LEAF = "leaf"
    FOLDED = "folded"  # a test whose branches are not drawn
    EMPTY = "empty"  # all of a test's branches that hold no cases
    REST = "rest"  # the lighter branches of a wide test, or the later rules


class Card(NamedTuple):
    role: Role
    node: int
    parent: int
    """The index of the card that this one branches from."""
    depth: int
    lines: tuple[str, ...]
    """What the branch or rule asks for."""
    counts: Floats
    label: int
    """The class that a case gets here, or NONE if that is settled elsewhere."""
    notes: tuple[str, ...] = ()

    @property
    def share(self) -> str:
        """The part of the card's cases that have its class."""
        if self.label == NONE or not self.counts.any():
            return ""
        return percent(self.counts[self.label] / self.counts.sum()).replace(".0%", "%")

    @property
    def size(self) -> str:
        weight = float(self.counts.sum())
        if weight == 0:
            return "" if self.role is Role.REST else "no cases"
        return counted(round(weight) if weight >= 100 else weight, "case")

    def fitted(self, room: float) -> "Card":
        """The card with its lines and notes wrapped, or cut, to a width in pixels."""
        lines = (p for line in self.lines for p in wrapped(line, TEXT_SIZE, room, MOST_LINES))
        notes = (p for note in self.notes for p in wrapped(note, NOTE_SIZE, room, MOST_NOTE_LINES))
        return self._replace(lines=tuple(lines), notes=tuple(notes))


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    cards: list[Card]
    """Depth first."""


def picture_of(model: Model, max_depth: int | None, node: int) -> Picture:
    predictor = model.predictor
    if isinstance(predictor, Ensemble):
        raise GainratioError(
            "a picture makes no sense for a boosted model, whose answer is a vote of several "
            "trees; its report shows its accuracy and the columns that matter"
        )
    if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
        raise GainratioError(f"max_depth must be a whole number from 0 up, not {max_depth!r}")
    if isinstance(predictor, RuleSet):
        if node != 0:
            raise GainratioError("a rule set has no subtrees, so no node can be chosen")
        return _rules_picture(model, predictor, max_depth)
    if not (isinstance(node, Integral) and 0 <= node < predictor.size):
        raise GainratioError(f"node must be from 0 to {predictor.size - 1}, not {node!r}")
    return _tree_picture(TreeCards(model, predictor), max_depth, int(node))


def model_title(model: Model) -> str:
    """Name the kind of model and its target or, for one only called "class", its classes."""
    kind, target = ALGORITHMS[model.options.algorithm].title, model.schema.target.name
    if target != "class":
        return f"{kind} for {target}"
    *others, last = names = class_names(model.schema)
    choice = f"{', '.join(others)} or {last}"
    if len(names) in (2, 3) and len(choice) <= TITLE_ROOM:
        return f"{kind}: {choice}"
    return f"{kind} for {counted(len(names), 'class', 'classes')}"


class TreeCards:
    """Makes a tree's cards."""

    def __init__(self, model: Model, tree: Tree) -> None:
        self.model, self.tree = model, tree
        self.leaves_below, self.skipped = leaves_below(tree), skipped_branches(tree)

    def opening(self, root: int) -> tuple[set[int], set[int]]:
        """The tests to open, heaviest first, for a readable picture; and their minor branches."""
        opened, whole = self._open_within(root, WHOLE_ROWS, WHOLE_DEPTH, narrow=False)
        if whole:
            return opened, set()
        opened, _ = self._open_within(root, FOLDED_ROWS, FOLDED_DEPTH, narrow=True)
        return opened, {child for node in opened for child in self.minor_children(node)}

    def _open_within(
        self, root: int, most_rows: int, most_depth: int, *, narrow: bool
    ) -> tuple[set[int], bool]:
        tree, opened, rows, whole = self.tree, set(), 1, True
        waiting = [(0.0, root, 0)]
        while waiting:
            _, node, depth = heapq.heappop(waiting)
            if tree.is_leaf(node):
                continue
            minor = self.minor_children(node) if narrow else set()
            others = [child for child in tree.children(node) if child not in minor]
            held = [child for child in others if tree.weight[child] > 0]
            added = len(held) + (len(held) < len(others)) + bool(minor) - 1
            if depth == most_depth or rows + added > most_rows:
                whole = False
                continue
            opened.add(node)
            rows += added
            for child in held:
                heapq.heappush(waiting, (-tree.weight[child], child, depth + 1))
        return opened, whole

    def minor_children(self, node: int) -> set[int]:
        """The children that a wide test folds together. Folding only two would gain nothing."""
        weight = self.tree.weight
        held = [child for child in self.tree.children(node) if weight[child] > 0]
        if len(held) <= MAIN_BRANCHES + 2:
            return set()
        return set(sorted(held, key=lambda child: -weight[child])[MAIN_BRANCHES:])

    def cards(
        self, root: int, opened: Container[int], minor: Container[int] = ()
    ) -> Iterator[Card]:
        tree = self.tree
        rest: dict[int, list[int]] = {}  # by the node whose card stands for them all

        def arrange(parent: Branch, branches: list[Branch]) -> list[Branch]:
            if parent.node not in opened:
                return []
            main = [each for each in branches if each.share > 0 and each.node not in minor]
            if light := [each for each in branches if each.node in minor]:
                rest[light[0].node] = [each.node for each in light]
            return main + light[:1] + _joined([each for each in branches if each.share == 0])

        indices = {NONE: NONE}
        for index, branch in enumerate(tree.walk(root, arrange)):
            node = branch.node
            indices[node] = index
            card = Card(
                Role.LEAF if tree.is_leaf(node) else Role.TEST,
                node,
                indices[branch.parent],
                branch.depth,
                self._lines(branch),
                tree.counts[node],
                self.model.answers.labels[node],
                self._softness(branch.parent),
            )
            if node in rest:
                yield self.rest_card(card, rest[node])
            elif tree.weight[node] == 0:
                if self.skipped[node]:
                    card = card._replace(label=NONE, notes=("treated as unknown",))
                yield card._replace(role=Role.EMPTY)
            elif card.role is Role.TEST and node not in opened:
                note = f"{_leaves(self.leaves_below[node])} folded · node {node}"
                yield card._replace(role=Role.FOLDED, notes=(*card.notes, note))
            else:
                yield card

    def rest_card(self, card: Card, nodes: list[int]) -> Card:
        """Turn the card of one of a test's minor children into the card for them all."""
        tree = self.tree
        attribute = self.model.schema.attributes[tree.tests.attribute[tree.parent[card.node]]]
        return card._replace(
            role=Role.REST,
            lines=(f"{len(nodes):,} more branches of {attribute.name}",),
            counts=tree.counts[nodes].sum(axis=0),
            label=NONE,
            notes=(f"{_leaves(sum(self.leaves_below[node] for node in nodes))} folded",),
        )

    def _softness(self, test: int) -> tuple[str, ...]:
        if test == NONE or not (bounds := soft_bounds(self.tree, test)):
            return ()
        attribute = self.model.schema.attributes[self.tree.tests.attribute[test]]
        lower, upper = (bound_text(attribute, bound) for bound in bounds)
        return (f"soft from {lower} to {upper}",)

    def _lines(self, branch: Branch) -> tuple[str, ...]:
        if branch.condition is not None:
            return (condition_text(self.model.schema, branch.condition),)
        return conjunction_lines(self.model, self.tree.path(branch.node)) or ("All cases",)


def conjunction_lines(model: Model, conditions: Sequence[Condition]) -> tuple[str, ...]:
    texts = [condition_text(model.schema, condition) for condition in merged(conditions)]
    return (*texts[:1], *(f"and {text}" for text in texts[1:]))


def _joined(empty: list[Branch]) -> list[Branch]:
    """One branch in index of a test's empty ones, or none if no case could take them."""
    asked = pooled({each.node: each.condition for each in empty if each.condition}, lambda _: True)
    kept = (each for each in empty if each.node in asked and asked[each.node].can_hold)
    return [each._replace(condition=asked[each.node]) for each in kept]


def _leaves(count: int) -> str:
    return counted(count, "leaf", "leaves")


def _tree_picture(tree_cards: TreeCards, max_depth: int | None, root: int) -> Picture:
    model, tree = tree_cards.model, tree_cards.tree
    if max_depth is None:
        opened, minor = tree_cards.opening(root)
    else:
        walked = tree.walk(root, lambda parent, below: below if parent.depth < max_depth else [])
        opened, minor = {each.node for each in walked if each.depth < max_depth}, set()
    cards = list(tree_cards.cards(root, opened, minor))
    leaves = tree_cards.leaves_below[root]
    caption = size_text(model)
    if root:
        caption = f"Subtree at node {root}: {amount(leaves)} of {_leaves(tree.n_leaves)}"
    if folded := leaves - sum(card.role is Role.LEAF for card in cards):
        caption += f" · {_leaves(folded)} folded away"
    return _picture(model, caption, cards)


def _picture(model: Model, caption: str, cards: list[Card]) -> Picture:
    if model.costs is not None:
        caption += " · each class shown is the cheapest answer"
    if model.cutoff:
        caption += f" · {cutoff_text(model)}"
    return Picture(model_title(model), caption, cards)


def _rules_picture(model: Model, rule_set: RuleSet, most: int | None) -> Picture:
    """Hang the rules from one root in the order in which they are tried."""
    if most is None:
        most = rule_set.size if rule_set.size <= SHOWN_RULES + 2 else SHOWN_RULES
    *rules, default = model.answers.rules

    def card(rule: Rule) -> Card:
        lines = conjunction_lines(model, rule.conditions) or ("Otherwise",)
        note = f"Rule {rule.number} · confidence {percent(1 - rule.error)}"
        notes = () if rule is default else (note,)
        return Card(Role.LEAF, rule.number, 0, 1, lines, np.array(rule.counts), rule.label, notes)

    everything = np.array(model.class_weights)
    cards = [Card(Role.TEST, 0, NONE, 0, ("All cases",), everything, NONE)]
    cards += map(card, rules[:most])
    caption = f"{size_text(model)}, tried from the top: the first that fits decides"
    if folded := max(0, rule_set.size - most):
        lines = (counted(folded, "more rule"),)
        cards.append(Card(Role.REST, 0, 0, 1, lines, np.empty(0), NONE))
        caption += f" · {counted(folded, 'rule')} folded away"
    return _picture(model, caption, [*cards, card(default)])
