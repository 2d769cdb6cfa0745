"""What a picture shows: a card for each node or rule, and what is folded away."""

import heapq
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gainratio.errors import GainratioError
from gainratio.export.picture.phrases import Phrases
from gainratio.export.picture.style import wrapped
from gainratio.export.segments import leaves_below, pooled, soft_bounds
from gainratio.export.text import bound_text, size_text
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import Floats
from gainratio.model.options import ALGORITHMS
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.tree import NONE, Branch, Tree
from gainratio.model.wording import (
    amount,
    class_names,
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
TEXT_SIZE, CLASS_SIZE, NOTE_SIZE = 13, 12, 11
"""In pixels, in the SVG and in the report's model.css."""
BESIDE_CLASS = 56
"""The width of the swatch and the share on either side of a card's class."""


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
    """What the branch or rule asks for, with long names shortened."""
    whole: str
    """The same with nothing shortened."""
    counts: Floats
    label: int
    """The class that a case gets here, or NONE if that is settled elsewhere."""
    notes: tuple[str, ...] = ()
    risk: float = 0
    """The probability of the class of interest, as a part of the highest that a leaf gives."""
    condition: Condition | None = None
    """What the branch into a tree's card asks."""

    @property
    def share(self) -> str:
        """The part of the card's cases that have its class, if any do."""
        if self.label == NONE or not self.counts[self.label]:
            return ""
        return percent(self.counts[self.label] / self.counts.sum()).replace(".0%", "%")

    @property
    def size(self) -> str:
        weight = float(self.counts.sum())
        if weight == 0:
            return "" if self.role is Role.REST else "no cases"
        return counted(round(weight) if weight >= 100 else weight, "case")

    def fitted(self, room: float) -> "Card":
        """The card with its lines and notes wrapped to a width in pixels."""
        lines = (part for line in self.lines for part in wrapped(line, TEXT_SIZE, room))
        notes = (part for note in self.notes for part in wrapped(note, NOTE_SIZE, room))
        return self._replace(lines=tuple(lines), notes=tuple(notes))


def class_lines(name: str, room: float) -> list[str]:
    """A class's name, wrapped for a card whose text has this width."""
    return wrapped(name, CLASS_SIZE, room - BESIDE_CLASS)


def shows_risk(model: Model) -> bool:
    """Whether the model was made to rank cases, so that its classes alone would say little."""
    options = model.options
    return options.algorithm == "risk" or options.positive is not None or bool(model.cutoff)


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    cards: list[Card]
    """Depth first."""
    by_risk: bool = False
    """Whether its leaves are tinted by their risk rather than by their class."""

    def with_node_numbers(self) -> "Picture":
        """A tree's picture with the node's number on each card. A folded one has it already."""
        cards = [
            card._replace(notes=(*card.notes, f"node {card.node}"))
            if card.role not in (Role.FOLDED, Role.REST)
            else card
            for card in self.cards
        ]
        return replace(self, cards=cards)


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
    tree_cards, root = TreeCards(model, predictor), int(node)
    if max_depth is None:
        return tree_picture(tree_cards, root, *tree_cards.opening(root))
    return tree_picture(tree_cards, root, _opening_to(predictor, root, max_depth), set())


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
        self.phrases = Phrases(model)

    @cached_property
    def chances(self) -> Floats:
        """Each node's probability of the class of interest; its rate, where a class was set."""
        column = slice(self.model.positive, self.model.positive + 1)
        chances = self.model.answers.probabilities.columns(column)[:, 0].copy()
        set_by_hand = list(self.model.by_hand.labels)
        chances[set_by_hand] = self.tree.distribution.columns(column)[set_by_hand, 0]
        return chances

    @cached_property
    def highest_chance(self) -> float:
        """The highest that a leaf gives."""
        return float(self.chances[self.tree.tests.attribute == NONE].max())

    def opening(
        self,
        root: int,
        whole: tuple[int, int] = (WHOLE_ROWS, WHOLE_DEPTH),
        folded: tuple[int, int] = (FOLDED_ROWS, FOLDED_DEPTH),
    ) -> tuple[set[int], set[int]]:
        """The tests to open, heaviest first, for a readable picture; and their minor branches.

        The limits are of rows and depth: for a tree to be drawn whole, and for a larger one.
        """
        opened, is_whole = self._open_within(root, *whole, narrow=False)
        if is_whole:
            return opened, set()
        opened, _ = self._open_within(root, *folded, narrow=True)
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
            asked = [branch.condition] if branch.condition else tree.path(node)
            card = Card(
                Role.LEAF if tree.is_leaf(node) else Role.TEST,
                node,
                indices[branch.parent],
                branch.depth,
                *_asking(self.phrases, asked, "All cases"),
                tree.counts[node],
                self.model.answers.labels[node],
                self._softness(branch.parent) + self._chance(node) + self._mark(node),
                self.chances[node] / (self.highest_chance or 1),
                branch.condition,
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
        name = self.phrases.name(tree.tests.attribute[tree.parent[card.node]])
        text = f"{len(nodes):,} more branches of {name}"
        return card._replace(
            role=Role.REST,
            lines=(text,),
            whole=text,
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

    def _mark(self, node: int) -> tuple[str, ...]:
        mark = self.model.by_hand.marks.get(node)
        return () if mark is None else (str(mark),)

    def _chance(self, node: int) -> tuple[str, ...]:
        if not shows_risk(self.model):
            return ()
        name = self.phrases.classes[self.model.positive]
        return (f"{percent(self.chances[node])} chance of {name}",)


def _asking(
    phrases: Phrases, conditions: Sequence[Condition], otherwise: str
) -> tuple[tuple[str, ...], str]:
    """A card's short lines and its whole text."""
    if not conditions:
        return (otherwise,), otherwise
    lines = phrases.conjunction(conditions, short=True)
    return tuple(lines), " ".join(phrases.conjunction(conditions))


def _joined(empty: list[Branch]) -> list[Branch]:
    """One branch in place of a test's empty ones, or none if no case could take them."""
    asked = pooled({each.node: each.condition for each in empty if each.condition}, lambda _: True)
    kept = (each for each in empty if each.node in asked and asked[each.node].can_hold)
    return [each._replace(condition=asked[each.node]) for each in kept]


def _leaves(count: int) -> str:
    return counted(count, "leaf", "leaves")


def _opening_to(tree: Tree, root: int, max_depth: int) -> set[int]:
    walked = tree.walk(root, lambda parent, below: below if parent.depth < max_depth else [])
    return {each.node for each in walked if each.depth < max_depth}


def tree_picture(tree_cards: TreeCards, root: int, opened: set[int], minor: set[int]) -> Picture:
    model, tree = tree_cards.model, tree_cards.tree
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
    if model.by_hand.edits:
        caption += " · edited by hand"
    if model.cutoff:
        caption += f" · {cutoff_text(model)}"
    by_risk = shows_risk(model) and isinstance(model.predictor, Tree)
    return Picture(model_title(model), caption, cards, by_risk)


def _rules_picture(model: Model, rule_set: RuleSet, most: int | None) -> Picture:
    """Hang the rules from one root in the order in which they are tried."""
    if most is None:
        most = rule_set.size if rule_set.size <= SHOWN_RULES + 2 else SHOWN_RULES
    *rules, default = model.answers.rules
    phrases = Phrases(model)

    def card(rule: Rule) -> Card:
        asking = _asking(phrases, rule.conditions, "Otherwise")
        note = f"Rule {rule.number} · confidence {percent(1 - rule.error)}"
        notes = () if rule is default else (note,)
        return Card(Role.LEAF, rule.number, 0, 1, *asking, np.array(rule.counts), rule.label, notes)

    everything = np.array(model.class_weights)
    cards = [Card(Role.TEST, 0, NONE, 0, ("All cases",), "All cases", everything, NONE)]
    cards += map(card, rules[:most])
    caption = f"{size_text(model)}, tried from the top: the first that fits decides"
    if folded := max(0, rule_set.size - most):
        text = counted(folded, "more rule")
        cards.append(Card(Role.REST, 0, 0, 1, (text,), text, np.empty(0), NONE))
        caption += f" · {counted(folded, 'rule')} folded away"
    return _picture(model, caption, [*cards, card(default)])
