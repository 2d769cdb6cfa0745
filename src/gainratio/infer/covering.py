"""Which rule decides a row."""

from bisect import bisect_left
from typing import NamedTuple
from weakref import finalize

import numpy as np

from gainratio.data.cases import Rows
from gainratio.kernels.rule_matching import Matcher, match_rules
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Floats, Ints, Longs
from gainratio.model.conditions import Condition, merged
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Schema

RULES_PER_MATCHER = 2048
"""A matcher's size grows with the square of its rules, so a long list gets several."""
BATCH_VALUES = 1 << 17


class _Prepared(NamedTuple):
    matchers: list[Matcher]
    answers: Floats


_prepared: dict[int, _Prepared] = {}
"""By identity, since hashing a rule set would take longer than classifying a row."""


def deciding_rules(rule_set: RuleSet, rows: Rows, workers: Workers) -> Ints:
    """Each row's place in the list of rules; the default comes after them all."""
    matchers, used = _prepare(rule_set, rows.schema).matchers, rule_set.used_attributes
    places = np.full(rows.n_rows, rule_set.size, np.int32)
    steps = rows.n_rows * len(used) * (4 + rule_set.size // 64)
    match = match_rules.for_steps(steps)
    batch = max(256, BATCH_VALUES // max(16, len(used)))

    def decide(start: int) -> None:
        stop = min(start + batch, rows.n_rows)
        values = rows.values(used, start, stop)
        slots = np.empty(values.shape, np.int32)
        for matcher in matchers:
            match(matcher, values, rule_set.size, slots, places[start:stop])

    workers.map(decide, range(0, rows.n_rows, batch), steps)
    return places


def rule_probabilities(rule_set: RuleSet, rows: Rows, workers: Workers) -> Floats:
    """By row, then class."""
    answers = _prepare(rule_set, rows.schema).answers
    return answers.take(deciding_rules(rule_set, rows, workers), axis=0)


def _prepare(rule_set: RuleSet, schema: Schema) -> _Prepared:
    key = id(rule_set)
    if key not in _prepared:
        starts = range(0, rule_set.size, RULES_PER_MATCHER)
        answers = np.array([rule.probabilities for rule in (*rule_set.rules, rule_set.default)])
        _prepared[key] = _Prepared([_matcher(rule_set, schema, at) for at in starts], answers)
        finalize(rule_set, _prepared.pop, key, None)
    return _prepared[key]


def _matcher(rule_set: RuleSet, schema: Schema, start: int) -> Matcher:
    rules = rule_set.rules[start : start + RULES_PER_MATCHER]
    asked: dict[int, dict[int, Condition]] = {a: {} for a in rule_set.used_attributes}
    for place, rule in enumerate(rules):
        for condition in merged(rule.conditions):
            asked[condition.attribute][place] = condition
    parts = [_accepting(schema.attributes[a], by_rule, len(rules)) for a, by_rule in asked.items()]
    every_rule = _packed(np.ones((1, len(rules)), np.bool_))
    return Matcher(
        start,
        np.array([threshold for thresholds, _ in parts for threshold in thresholds], np.float64),
        np.cumsum([0, *(len(thresholds) for thresholds, _ in parts)]),
        np.cumsum([0, *(len(table) for _, table in parts)]),
        np.concatenate([*(table for _, table in parts), every_rule]).T.copy(),
    )


def _accepting(
    attribute: Attribute, by_rule: dict[int, Condition], n_rules: int
) -> tuple[list[float], Longs]:
    """An attribute's thresholds, and the rules that accept each of its slots."""
    thresholds = sorted({b for c in by_rule.values() for b in (c.above, c.up_to) if b is not None})
    if by_rule and attribute.is_continuous and not thresholds:
        thresholds = [0.0]  # without one, values would be taken for codes
    n_known = len(thresholds) + 1 if thresholds else len(attribute.values)
    accepts = np.ones((n_known + 1 if by_rule else 1, n_rules), np.bool_)
    for place, condition in by_rule.items():
        slots = accepts[:, place]
        if condition.values is not None:
            slots[:] = False
            slots[list(condition.values)] = True
        if condition.above is not None:
            slots[: bisect_left(thresholds, condition.above) + 1] = False
        if condition.up_to is not None:
            slots[bisect_left(thresholds, condition.up_to) + 1 :] = False
        slots[-1] = condition.or_unknown
    return thresholds, _packed(accepts)


def _packed(flags: np.ndarray) -> Longs:
    packed = np.packbits(flags, axis=1, bitorder="little")
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<i8")
