"""Leaves and rules alike: the conditions that lead to each, and the training cases behind it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.tree import Branch, Tree
from gainratio.model.wording import condition_text


class Way(NamedTuple):
    node: int
    condition: Condition


def all_ways(tree: Tree, node: int) -> list[Way]:
    return list(map(Way, tree.children(node), tree.conditions(node)))


def ways_out(tree: Tree, node: int) -> list[Way]:
    """A node's branches, without those that no value takes.

    Empty leaves answer alike, so the first stands for them all.
    """
    ways = [
        way
        for way in all_ways(tree, node)
        if (way.condition.values != () or way.condition.or_unknown)
        and (tree.weight[way.node] > 0 or not tree.skips_empty)
    ]
    return pooled(
        ways, lambda way: way.node if tree.weight[way.node] or way.condition.or_unknown else None
    )


def pooled(ways: list[Way], key: Callable[[Way], Hashable]) -> list[Way]:
    """At a categorical test, the first way with each key takes the values of the others."""
    if any(way.condition.values is None for way in ways):
        return ways
    alike: dict[Hashable, list[Way]] = {}
    for way in ways:
        alike.setdefault(key(way), []).append(way)
    return [group[0] if len(group) == 1 else _joined(group) for group in alike.values()]


def _joined(ways: list[Way]) -> Way:
    values = tuple(sorted(code for way in ways for code in way.condition.values or ()))
    or_unknown = any(way.condition.or_unknown for way in ways)
    return Way(ways[0].node, replace(ways[0].condition, values=values, or_unknown=or_unknown))


def soft_bounds(tree: Tree, node: int) -> tuple[float, float] | None:
    """The range in which a known value is divided, if the node has one."""
    if tree.soft_bounds is None:
        return None
    lower, upper = tree.soft_bounds[node].tolist()
    return (lower, upper) if lower < upper else None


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

    labels = model.answers.labels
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


def rule_segments(model: Model) -> list[Segment]:
    """The rules in order, then the default."""
    segments = []
    for rule in model.answers.rules:
        conditions = merged(rule.conditions)
        wording = tuple(condition_text(model.schema, condition) for condition in conditions)
        segments.append(Segment(rule.number, conditions, wording, rule.counts, rule.label))
    return segments


def conditions_text(segment: Segment, predictor: Tree | RuleSet) -> str:
    unconditional = "every row" if isinstance(predictor, Tree) else "no rule applies"
    return " and ".join(segment.wording) or unconditional
