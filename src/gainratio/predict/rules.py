"""Which rule decides a row."""

import math
from bisect import bisect_left
from weakref import finalize

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.model.conditions import Condition, merged
from gainratio.model.float32 import twins_by_attribute
from gainratio.model.numeric import Ints, Longs
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Schema
from gainratio.predict.rule_kernels import Matcher, match_rules

RULES_PER_MATCHER = 2048
"""A matcher's size grows with the square of its rules, so a long list gets several."""
BATCH_VALUES = 1 << 17


_matchers: dict[int, list[Matcher]] = {}
"""By identity, since hashing a rule set would take longer than classifying a row."""


def deciding_rules(rule_set: RuleSet, rows: Rows, workers: Workers) -> Ints:
    """Each row's index in the list of rules; the default comes after them all."""
    matchers, used = _matchers_for(rule_set, rows.schema), rule_set.used_attributes
    indices = np.full(rows.n_rows, rule_set.size, np.int32)
    steps = rows.n_rows * len(used) * (4 + rule_set.size // 64)
    match = match_rules.for_steps(steps)
    batch = max(256, BATCH_VALUES // max(16, len(used)))

    def decide(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values = rows.values(used, start, stop)
        slots = np.empty(values.shape, np.int32)
        for matcher in matchers:
            match(matcher, values, rule_set.size, slots, indices[start:stop])

    workers.map(decide, range(0, rows.n_rows, batch), steps)
    return indices


def _matchers_for(rule_set: RuleSet, schema: Schema) -> list[Matcher]:
    key = id(rule_set)
    if key not in _matchers:
        starts = range(0, rule_set.size, RULES_PER_MATCHER)
        twins = twins_by_attribute(schema, [rule_set])
        _matchers[key] = [_matcher(rule_set, schema, twins, start) for start in starts]
        finalize(rule_set, _matchers.pop, key, None)
    return _matchers[key]


def _matcher(
    rule_set: RuleSet, schema: Schema, twins: dict[int, dict[float, float]], start: int
) -> Matcher:
    rules = rule_set.rules[start : start + RULES_PER_MATCHER]
    asked: dict[int, dict[int, Condition]] = {a: {} for a in rule_set.used_attributes}
    for index, rule in enumerate(rules):
        for condition in merged(rule.conditions):
            asked[condition.attribute][index] = condition
    every_rule = rule_bits(len(rules))
    parts = [
        accepting_rules(schema.attributes[a], by_rule, every_rule, twins.get(a, {}))
        for a, by_rule in asked.items()
    ]
    return Matcher(
        start,
        np.array([threshold for thresholds, _ in parts for threshold in thresholds], np.float64),
        np.cumsum([0, *(len(thresholds) for thresholds, _ in parts)]),
        np.cumsum([0, *(table.shape[1] for _, table in parts)]),
        np.concatenate([*(table for _, table in parts), every_rule], axis=1),
    )


def rule_bits(n_rules: int) -> Longs:
    """A column of 64-bit words, with a bit set for each rule."""
    flags = np.arange(n_rules + -n_rules % 64) < n_rules
    return np.packbits(flags, bitorder="little").view("<i8")[:, None]


def accepting_rules(
    attribute: Attribute,
    by_rule: dict[int, Condition],
    every_rule: Longs,
    twins: dict[float, float],
) -> tuple[list[float], Longs]:
    """An attribute's thresholds, and the rules that accept each of its slots."""
    bounds = {b for c in by_rule.values() for b in (c.above, c.up_to) if b is not None}
    # A twin gets a slot to itself, which accepts what its threshold's does.
    twins = {bound: twins[bound] for bound in bounds & twins.keys()}
    just_below = (math.nextafter(twin, -math.inf) for twin in twins.values())
    thresholds = sorted(bounds.union(twins.values(), just_below))
    if by_rule and attribute.is_continuous and not thresholds:
        thresholds = [0.0]  # without one, values would be taken for codes
    n_known = len(thresholds) + 1 if thresholds else len(attribute.values)
    accepting = every_rule.repeat(n_known + 1 if by_rule else 1, axis=1)
    for index, condition in by_rule.items():
        slots, bit = accepting[index // 64], np.int64(1) << index % 64
        slots &= ~bit
        if condition.values is not None:
            slots[list(condition.values)] |= bit
        else:
            above, up_to = condition.above, condition.up_to
            start = 0 if above is None else bisect_left(thresholds, above) + 1
            slots[start : n_known if up_to is None else bisect_left(thresholds, up_to) + 1] |= bit
        if condition.or_unknown:
            slots[-1] |= bit
    for bound, twin in twins.items():
        accepting[:, bisect_left(thresholds, twin)] = accepting[:, bisect_left(thresholds, bound)]
    return thresholds, accepting
