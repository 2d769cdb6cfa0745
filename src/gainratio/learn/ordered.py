"""Ordered categories: learners cut their codes as numbers, and a model tests groups of values.

So whatever predicts, saves or exports a model sees ordinary groups. Only their wording shows a cut.
"""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble, Predictor
from gainratio.model.numeric import Flags
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import with_groups
from gainratio.model.tree.groups import packed

P = TypeVar("P", bound=Predictor)


def _is_cut(attribute: Attribute) -> bool:
    return attribute.is_categorical and (attribute.is_ordered or attribute.direction != 0)


def numeric_schema(schema: Schema) -> Schema:
    """The schema that learners see. Such a number keeps its values, for the wording of a trace."""
    attributes = (replace(it, kind=Kind.NUMBER) if _is_cut(it) else it for it in schema.attributes)
    return replace(schema, attributes=tuple(attributes))


def as_numbers(cases: Cases) -> Cases:
    """The cases with each ordered category, and each constrained Boolean, as a number."""
    if not any(map(_is_cut, cases.schema.attributes)):
        return cases
    columns = list(cases.columns)
    for at, codes in enumerate(columns):
        if codes is not None and _is_cut(cases.schema.attributes[at]):
            columns[at] = np.where(codes == UNKNOWN_CODE, np.nan, codes)
    return replace(cases, schema=numeric_schema(cases.schema), columns=columns)


def as_groups(predictor: P, schema: Schema) -> P:
    """The predictor with a test on values in place of each threshold on a category's codes."""
    if not any(schema.attributes[at].is_categorical for at in predictor.used_attributes):
        return predictor
    if isinstance(predictor, Ensemble):
        return replace(predictor, trees=tuple(as_groups(tree, schema) for tree in predictor.trees))
    if isinstance(predictor, RuleSet):
        rules = (
            replace(rule, conditions=tuple(_on_values(it, schema) for it in rule.conditions))
            for rule in predictor.rules
        )
        return replace(predictor, rules=tuple(rules))
    return _tree_as_groups(predictor, schema)  # type: ignore[return-value]


def _on_values(condition: Condition, schema: Schema) -> Condition:
    attribute = schema.attributes[condition.attribute]
    if condition.values is not None or not attribute.is_categorical:
        return condition
    values = tuple(filter(condition.holds, range(len(attribute.values))))
    return replace(condition, above=None, up_to=None, values=values, grouped=True)


def _tree_as_groups(tree: Tree, schema: Schema) -> Tree:
    tests, attributes = tree.tests, schema.attributes
    is_categorical = np.array([*(it.is_categorical for it in attributes), False])
    is_cut = is_categorical[tests.attribute] & ~np.isnan(tests.threshold)
    if not is_cut.any():
        return tree
    tables = []
    for node in np.flatnonzero(is_cut | (tests.group_start != NONE)).tolist():
        if is_cut[node]:
            codes = np.arange(len(attributes[tests.attribute[node]].values))
            tables.append((node, packed((codes > tests.threshold[node]).astype(np.int32))))
        else:
            tables.append((node, packed(tests.group_table(node))))
    tests = with_groups(tests, tables)._replace(threshold=np.where(is_cut, np.nan, tests.threshold))
    return replace(tree, tests=tests, soft_bounds=_without_bounds(tree, is_cut))


def _without_bounds(tree: Tree, nodes: Flags) -> np.ndarray | None:
    return None if tree.soft_bounds is None else np.where(nodes[:, None], np.nan, tree.soft_bounds)


def as_cuts(tree: Tree, schema: Schema) -> Tree:
    """Undo `as_groups`, for a learner that goes on from a finished tree."""
    tests, tables = tree.tests, []
    thresholds = tests.threshold.copy()
    for node in np.flatnonzero(tests.group_start != NONE).tolist():
        table = tests.group_table(node)
        if _is_cut(schema.attributes[tests.attribute[node]]):
            thresholds[node] = np.count_nonzero(table == 0) - 1 if table.any() else math.inf
        else:
            tables.append((node, packed(table)))
    return replace(tree, tests=with_groups(tests, tables)._replace(threshold=thresholds))
