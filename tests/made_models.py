"""Trees and rule sets written out by hand, for tests that need an exact shape."""

from dataclasses import dataclass

import numpy as np

from gainratio.model import tree as trees
from gainratio.model.fitted import Model
from gainratio.model.options import Options
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.groups import packed


@dataclass
class Split:
    """A test. Each child is another, or a leaf's class counts."""

    attribute: int
    children: list
    threshold: float = np.nan
    groups: list | None = None
    unknown: int = NONE
    bounds: tuple = (np.nan, np.nan)


def made_tree(root, skips_empty=False):
    nodes, parents, rows, table = [root], [0], [], []
    for number, node in enumerate(nodes):
        if isinstance(node, Split):
            start = NONE if node.groups is None else len(table)
            rows.append(
                (
                    node.attribute,
                    len(nodes),
                    len(node.children),
                    node.threshold,
                    node.unknown,
                    start,
                )
            )
            table += packed(node.groups).tolist() if node.groups else []
            nodes += node.children
            parents += [number] * len(node.children)
        else:
            rows.append((NONE, NONE, 0, np.nan, NONE, NONE))
    nothing = [0] * len(nodes[-1])
    counts = np.array([nothing if isinstance(node, Split) else node for node in nodes], float)
    for number in range(len(nodes) - 1, 0, -1):
        counts[parents[number]] += counts[number]
    columns = [
        np.array(column, float if place == 3 else np.int32)
        for place, column in enumerate([*zip(*rows, strict=True), table])
    ]
    label = np.where(counts.any(axis=1), counts.argmax(axis=1), counts[parents].argmax(axis=1))
    bounds = np.array([getattr(node, "bounds", Split.bounds) for node in nodes], float)
    return Tree(
        trees.Tests(*columns),
        counts,
        label.astype(np.int32),
        counts.sum(axis=1) - counts.max(axis=1),
        None if np.isnan(bounds).all() else bounds,
        skips_empty,
    )


def made_rules(*rules):
    """From (conditions, label, error) triples. The default class is the first."""

    def rule(number, conditions, label, error):
        right = max(1 - error, 0.6)
        answer = (1 - right, right) if label else (right, 1 - right)
        return Rule(number, tuple(conditions), label, error, (5.0, 5.0), answer)

    return RuleSet(tuple(rule(n, *r) for n, r in enumerate(rules, 1)), rule(0, (), 0, 0.4))


def made_model(attributes, predictor, classes=("no", "yes"), **fields):
    if isinstance(predictor, Split | tuple):
        predictor = made_tree(predictor)
    schema = Schema(tuple(attributes), Attribute("class", Kind.CATEGORY, classes))
    return Model(schema, predictor, Options(), (1.0,) * len(classes), **fields)


def chain(depth):
    """Attribute 0 is tested again and again, with a leaf on every `<=` side."""
    node = (0, 1)
    for level in reversed(range(depth)):
        node = Split(0, [(1 - level % 2, level % 2), node], threshold=level)
    return node


X = Attribute("x", Kind.NUMBER)
DAY = Attribute("day", Kind.DATE)
MOMENT = Attribute("moment", Kind.TIMESTAMP)
FLAG = Attribute("flag", Kind.BOOLEAN, (False, True))
COLOUR = Attribute("colour", Kind.CATEGORY, ("red", "green", "grey"), aliases={"gray": 2})


def leaf_paths(tree):
    """Each leaf, depth first in branch order, with the conditions on the way to it."""
    path = []
    for branch in tree.walk():
        if branch.condition is not None:
            path[branch.depth - 1 :] = [branch.condition]
        if tree.is_leaf(branch.node):
            yield branch.node, tuple(path)
