"""The ways that a known value can take out of a test."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

from gainratio.model.conditions import Condition
from gainratio.model.tree import Tree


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
