"""Leaves and rules alike: some conditions, and the training cases that met them."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from gainratio.export.ways import Way, all_ways
from gainratio.infer.predict import decide
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.tree import Branch, Tree
from gainratio.model.wording import condition_text

Follow = Callable[[int], list[Way]]
"""Picks the ways to take out of a node."""


class Segment(NamedTuple):
    number: int
    """A leaf's node, or a rule's number; the default's is 0."""
    conditions: tuple[Condition, ...]
    """One for each attribute."""
    wording: tuple[str, ...]
    counts: tuple[float, ...]
    label: int
    """What `predict` says of a row that ends here undivided."""


def leaf_segments(model: Model, tree: Tree, follow: Follow) -> list[Segment]:
    """The leaves that are reached by the ways that `follow` picks, depth first."""

    def arrange(way_in: Branch, branches: list[Branch]) -> list[Branch]:
        first = branches[0].node
        return [branches[node - first]._replace(condition=c) for node, c in follow(way_in.node)]

    labels = decide(tree.distribution, model.costs).tolist()
    words = cache(partial(condition_text, model.schema))
    paths: list[tuple[Condition, ...]] = [()]
    segments = []
    for node, _, condition, _, depth in tree.walk(arrange=arrange):
        if condition is not None:
            paths[depth:] = [merged((*paths[depth - 1], condition))]
        if tree.is_leaf(node):
            path, counts = paths[depth], tuple(tree.counts[node].tolist())
            segments.append(Segment(node, path, tuple(map(words, path)), counts, labels[node]))
    return segments


def leading_to(tree: Tree, leaves: Iterable[int]) -> Follow:
    on_the_way = {0}
    for node in leaves:
        while node not in on_the_way:
            on_the_way.add(node)
            node = int(tree.parent[node])
    return lambda node: [way for way in all_ways(tree, node) if way.node in on_the_way]


def rule_labels(model: Model, rule_set: RuleSet) -> list[int]:
    """The class that each rule gives, and then the default."""
    answers = [rule.probabilities for rule in (*rule_set.rules, rule_set.default)]
    return decide(np.array(answers), model.costs).tolist()


def rule_segments(model: Model, rule_set: RuleSet) -> list[Segment]:
    """The rules in order, then the default."""
    rules = [*rule_set.rules, rule_set.default]
    segments = []
    for rule, label in zip(rules, rule_labels(model, rule_set), strict=True):
        conditions = merged(rule.conditions)
        wording = tuple(condition_text(model.schema, condition) for condition in conditions)
        segments.append(Segment(rule.number, conditions, wording, rule.counts, label))
    return segments


def conditions_text(segment: Segment, predictor: Tree | RuleSet) -> str:
    unconditional = "every row" if isinstance(predictor, Tree) else "no rule applies"
    return " and ".join(segment.wording) or unconditional
