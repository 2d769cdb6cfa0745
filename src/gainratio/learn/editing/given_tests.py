"""A test from the user's own words: a column, and a threshold or groups of values."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError, did_you_mean
from gainratio.learn.editing.descent import Descent, Reach
from gainratio.learn.tree.partition import DIVIDED
from gainratio.model.by_class import ByClass
from gainratio.model.conditions import Condition, merged
from gainratio.model.information import info
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import NONE, Tests, Tree
from gainratio.model.tree.edit import build, stump_tests, with_groups
from gainratio.model.tree.groups import packed
from gainratio.model.wording import value_text
from gainratio.predict.consult.answers import Chances, Interval, read_answer


def attribute_named(schema: Schema, column: Any) -> int:
    """The attribute at a position, or with a name in any letter case that leaves no doubt."""
    names = [attribute.name for attribute in schema.attributes]
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        column = names[int(column)]
    alike = [name for name in names if name.casefold() == str(column).casefold()]
    if column not in names and len(alike) != 1:
        raise GainratioError(
            f"the model has no column {column!r}{did_you_mean(str(column), names)}"
        )
    at = names.index(column if column in names else alike[0])
    if (attribute := schema.attributes[at]).kind is Kind.IGNORED:
        raise GainratioError(f"column {attribute.name!r} was left out when the model was trained")
    return at


def given_stump(schema: Schema, tested: int, at: Any, groups: Any) -> Tree:
    """The tree of one test: at a threshold, on groups, or else with a branch for each value."""
    attribute = schema.attributes[tested]
    is_cut = attribute.is_continuous or attribute.is_ordered
    if at is not None and not is_cut:
        raise GainratioError(f"{attribute.name} has no order, so it takes groups, not a threshold")
    if groups is not None and is_cut:
        raise GainratioError(f"{attribute.name} has an order, so it takes a threshold, not groups")
    if groups is not None:
        tests = _on_groups(attribute, tested, groups)
    elif at is None:
        tests = stump_tests(tested, len(attribute.values))
    elif not math.isfinite(threshold := _encoded(attribute, at)):
        raise GainratioError(f"{attribute.name} cannot be cut at {at!r}")
    elif attribute.is_ordered:
        tests = stump_tests(tested, 2, groups=np.arange(len(attribute.values)) > threshold)
    else:
        tests = stump_tests(tested, 2, threshold)
    return build(tests, ByClass.of(np.ones((len(tests.attribute), 1))))


def _encoded(attribute: Attribute, value: Any) -> float:
    """One value, read as a consultation reads it. NaN is unknown."""
    match read_answer(attribute, value):
        case None:
            return math.nan
        case Interval(low, high) if low == high:
            return low
        case Chances(by_code) if len(by_code) == 1:
            return next(iter(by_code))
    raise GainratioError(f"{attribute.name} needs a single value here, not {value!r}")


def _on_groups(attribute: Attribute, tested: int, groups: Any) -> Tests:
    """A branch for each group, and a last one for the values that no group names."""
    if not _is_list(groups):
        raise GainratioError(f"groups must be a list of lists of values, not {groups!r}")
    groups = [list(group) if _is_list(group) else [group] for group in groups]
    table, unknown_branch = np.full(len(attribute.values), len(groups)), NONE
    for branch, group in enumerate(groups):
        if not group:
            raise GainratioError(f"a group of {attribute.name} has no values")
        for code in (_encoded(attribute, value) for value in group):
            if math.isnan(code) and unknown_branch in (NONE, branch):
                unknown_branch = branch
            elif not math.isnan(code) and table[int(code)] in (len(groups), branch):
                table[int(code)] = branch
            else:
                twice = "unknown" if math.isnan(code) else value_text(attribute, code)
                raise GainratioError(f"{attribute.name} has {twice!r} in two groups")
    n_branches = len(groups) + int(len(groups) in table)
    return stump_tests(tested, n_branches, groups=table, unknown_branch=unknown_branch)


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes)


def with_gaps_placed(stump: Tree, cases: Cases, reach: Reach) -> Tree:
    """Send unknown values down the branch where they gain most: among equals, the heaviest."""
    if stump.tests.unknown_branch[0] != NONE:
        return stump
    counts = reach.counts(cases, Descent(stump, cases).outcomes(0, reach), stump.size)

    def loss(branch: int) -> tuple[bool, float, float]:
        own = counts[branch + 1]
        return not own.any(), round(info(own + counts[DIVIDED]) - info(own), 6), -own.sum()

    unknown_branch = stump.tests.unknown_branch.copy()
    unknown_branch[0] = min(range(stump.size - 1), key=loss)
    return replace(stump, tests=stump.tests._replace(unknown_branch=unknown_branch))


def within(subtree: Tree, schema: Schema, path: Sequence[Condition]) -> Tree:
    """Take from a subtree's groups the values that the tests above it have sent elsewhere."""
    tests, tables = subtree.tests, []
    reaching = {condition.attribute: condition.values for condition in merged(path)}
    for node in np.flatnonzero(tests.group_start != NONE).tolist():
        table, tested = tests.group_table(node), int(tests.attribute[node])
        if tested in reaching and not schema.attributes[tested].is_ordered:
            table[~np.isin(np.arange(len(table)), reaching[tested] or ())] = NONE
        tables.append((node, packed(table)))
    return replace(subtree, tests=with_groups(tests, tables))
