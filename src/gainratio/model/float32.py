"""The one rule by which a number takes the same branch as a 32-bit and as a 64-bit float.

A threshold is kept as the decimal that it prints as, such as 0.1. Its *twin* is the 32-bit float
that prints alike, 0.10000000149011612, and a value that equals the twin counts as the threshold.
The rule never asks for a column's width, which SQL and a list of numbers cannot tell.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gainratio.model.conditions import Condition
from gainratio.model.numeric import Floats, Ints
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Kind, Schema
from gainratio.model.tree import Tree

_ALL_WHOLE = 2**24
"""From here a twin is a whole number, which a column of counts or times may hold as itself."""


def _narrowed(numbers: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return numbers.astype(np.float32).astype(np.float64)


def as_printed(numbers: Floats) -> Floats:
    """Replace each number that is a 32-bit float by the shortest decimal that stands for it."""
    is_narrow = _narrowed(numbers) == numbers
    exact = numbers[is_narrow]
    decimals = exact.astype(np.float32).astype("S16").astype(np.float64)
    for at in np.flatnonzero(np.abs(exact) >= _ALL_WHOLE).tolist():
        if float(f"{decimals[at]:.6g}") != decimals[at]:  # only round figures, such as 3e10
            decimals[at] = exact[at]
    printed = numbers.copy()
    printed[is_narrow] = decimals
    return printed


def thresholds_in(predictor: Tree | RuleSet) -> tuple[Ints, Floats]:
    """The attribute and the threshold of each comparison, with repeats."""
    if isinstance(predictor, Tree):
        cuts = ~np.isnan(predictor.tests.threshold)
        return predictor.tests.attribute[cuts], predictor.tests.threshold[cuts]
    conditions = [each for rule in predictor.rules for each in rule.conditions]
    pairs = [(c.attribute, b) for c in conditions for b in (c.above, c.up_to) if b is not None]
    return np.array([at for at, _ in pairs], np.int32), np.array([b for _, b in pairs], np.float64)


def twins_by_attribute(
    schema: Schema, predictors: Iterable[Tree | RuleSet]
) -> dict[int, dict[float, float]]:
    """By attribute, then threshold: the twins that are above their thresholds."""
    found: dict[int, dict[float, float]] = {}
    for attributes, thresholds in map(thresholds_in, predictors):
        twins = twins_of(schema, attributes, thresholds)
        for at in np.flatnonzero(~np.isnan(twins)).tolist():
            found.setdefault(int(attributes[at]), {})[float(thresholds[at])] = float(twins[at])
    return found


def twins_of(schema: Schema, attributes: Ints, thresholds: Floats) -> Floats:
    """The twin of each attribute's threshold if it is above it, and so matters; else NaN."""
    is_number = [schema.has_twins and each.kind is Kind.NUMBER for each in schema.attributes]
    applies = np.array([*is_number, False]).take(attributes)  # a leaf's is the last
    twins = _narrowed(thresholds)
    twins[~(applies & (twins > thresholds))] = np.nan
    twins[as_printed(twins) != thresholds] = np.nan
    return twins


def tree_as_printed(tree: Tree, narrow: list[int]) -> Tree:
    """Shorten the thresholds of the attributes that were learned from 32-bit floats."""
    nodes = np.isin(tree.tests.attribute, narrow)

    def shortened(by_node: Floats) -> Floats:
        by_node = by_node.copy()
        by_node[nodes] = as_printed(by_node[nodes])
        return by_node

    tests = tree.tests._replace(threshold=shortened(tree.tests.threshold))
    bounds = None if tree.soft_bounds is None else shortened(tree.soft_bounds)
    return replace(tree, tests=tests, soft_bounds=bounds)


def rules_as_printed(rule_set: RuleSet, narrow: list[int]) -> RuleSet:
    """Do for a rule set what `tree_as_printed` does for a tree."""
    attributes, bounds = thresholds_in(rule_set)
    exact = bounds[np.isin(attributes, narrow)]
    printed = dict(zip(exact.tolist(), as_printed(exact).tolist(), strict=True))

    def shortened(old: Condition) -> Condition:
        if old.attribute not in narrow:
            return old
        return replace(old, above=printed.get(old.above), up_to=printed.get(old.up_to))

    rules = (replace(r, conditions=tuple(map(shortened, r.conditions))) for r in rule_set.rules)
    return replace(rule_set, rules=tuple(rules))
