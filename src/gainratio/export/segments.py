"""Leaves and rules alike, with the conditions and training cases of each, and as a table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gainratio.model.by_class import ClassRow
from gainratio.model.conditions import Condition, merged
from gainratio.model.evaluation import Band
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import condition_text, free_names, label_text
from gainratio.predict.explain import readable_predictor
from gainratio.predict.probabilities import skipped_branches

if TYPE_CHECKING:
    import polars as pl


Branches = dict[int, Condition]
"""Some branches of one test: the child that each leads to, and what it asks."""


def all_branches(tree: Tree, node: int) -> Branches:
    return dict(zip(tree.children(node), tree.conditions(node), strict=True))


def taken_branches(tree: Tree) -> Callable[[int], Branches]:
    """Make the function that gives a node's branches, without those that no value takes.

    Empty leaves answer alike, so the first stands for them all.
    """
    skipped = skipped_branches(tree)

    def taken(node: int) -> Branches:
        branches = {
            child: asked
            for child, asked in all_branches(tree, node).items()
            if asked.or_unknown or (asked.can_hold and not skipped[child])
        }
        return pooled(branches, lambda at: not (tree.weight[at] or branches[at].or_unknown))

    return taken


def pooled(branches: Branches, is_alike: Callable[[int], bool]) -> Branches:
    """Give the values of a categorical test's alike children to the first of them."""
    alike = [child for child, c in branches.items() if c.values is not None and is_alike(child)]
    if len(alike) < 2:
        return branches
    values = tuple(sorted(code for child in alike for code in branches[child].values or ()))
    or_unknown = any(branches[child].or_unknown for child in alike)
    joined = replace(branches[alike[0]], values=values, or_unknown=or_unknown)
    dropped = set(alike[1:])
    return {child: c for child, c in branches.items() if child not in dropped} | {alike[0]: joined}


def leaves_below(tree: Tree) -> list[int]:
    """For each node, the number of leaves that hold cases in its subtree."""
    leaves = ((tree.tests.attribute == NONE) & (tree.weight > 0)).astype(int).tolist()
    parent = tree.parent.tolist()
    for node in range(tree.size - 1, 0, -1):
        leaves[parent[node]] += leaves[node]
    return leaves


def soft_bounds(tree: Tree, node: int) -> tuple[float, float] | None:
    """The range in which a known value is divided, if the node has one."""
    if tree.soft_bounds is None:
        return None
    lower, upper = tree.soft_bounds[node].tolist()
    return (lower, upper) if lower < upper else None


class Segment(NamedTuple):
    number: int
    """A leaf's node, or a rule's number; the default's is 0."""
    conditions: tuple[Condition, ...]
    """One for each attribute."""
    wording: tuple[str, ...]
    counts: Sequence[float]
    label: int
    """What `predict` says of a row that ends here undivided."""


def leaf_segments(model: Model, tree: Tree, follow: Callable[[int], Branches]) -> list[Segment]:
    """The leaves that are reached by the branches that `follow` picks at each node, depth first."""
    labels, words = model.answers.labels, cache(partial(condition_text, model.schema))
    pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    segments = []
    while pending:
        node, path = pending.pop()
        if tree.is_leaf(node):
            counts = ClassRow.of(tree.counts[node])
            segments.append(Segment(node, path, tuple(map(words, path)), counts, labels[node]))
        else:
            pending += [(child, merged((*path, c))) for child, c in reversed(follow(node).items())]
    return segments


def segments_of_leaves(model: Model, tree: Tree, leaves: Iterable[int]) -> list[Segment]:
    """The segments of these leaves, depth first."""
    on_paths = {0}
    for node in leaves:
        while node not in on_paths:
            on_paths.add(node)
            node = int(tree.parent[node])

    def follow(node: int) -> Branches:
        return {child: c for child, c in all_branches(tree, node).items() if child in on_paths}

    return leaf_segments(model, tree, follow)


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


def with_conditions(model: Model, segments: Sequence[Band]) -> tuple[Band, ...]:
    """An evaluation's segments, each with its conditions in words."""
    if not segments:
        return ()
    predictor = readable_predictor(model, "be listed as leaves")
    if isinstance(predictor, Tree):
        leaves = (band.number for band in segments if band.number is not None)
        found = segments_of_leaves(model, predictor, leaves)
    else:
        found = rule_segments(model)
    texts: dict[int | None, str] = {it.number: conditions_text(it, predictor) for it in found}
    return tuple(
        band._replace(conditions=texts.get(band.number, "all the others")) for band in segments
    )


def leaf_table(model: Model) -> "pl.DataFrame":
    """The leaves that hold cases, depth first; or the rules in order, then the default.

    `class_rate` is the predicted class's part of the cases, and `lift` is that over its part of
    all training cases.
    """
    import polars as pl

    predictor, classes = readable_predictor(model, "be listed as leaves"), model.schema.classes
    if isinstance(predictor, Tree):
        segments = segments_of_leaves(model, predictor, np.flatnonzero(predictor.weight).tolist())
    else:
        segments = rule_segments(model)
    counts = np.array([segment.counts for segment in segments], float)
    labels = np.array([segment.label for segment in segments])
    cases, prior = counts.sum(axis=1), np.array(model.class_weights) / sum(model.class_weights)
    with np.errstate(invalid="ignore"):  # a default that no case reaches has no rates
        rates = counts / cases[:, None]
        class_rate = rates[np.arange(len(segments)), labels]
        lift = class_rate / prior[labels]
    rate_names = free_names((f"rate_{label_text(label)}" for label in classes), ())
    columns = {
        "leaf" if isinstance(predictor, Tree) else "rule": [s.number for s in segments],
        "conditions": [conditions_text(segment, predictor) for segment in segments],
        "prediction": pl.Series(classes, strict=False).gather(labels),
        "cases": cases,
        "class_rate": class_rate,
        "lift": lift,
        **dict(zip(rate_names, rates.T, strict=True)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def leaf_table_csv(model: Model) -> str:
    """The table as CSV. Text that a spreadsheet would run, such as `-5 < x`, follows a `'`."""
    import polars as pl

    return leaf_table(model).with_columns(never_a_formula(pl.col(pl.String))).write_csv()


def never_a_formula(text: "pl.Expr") -> "pl.Expr":
    import polars as pl

    is_formula = text.str.contains(r"(?s)^\s*[-+=@].") & text.cast(float, strict=False).is_null()
    return pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
