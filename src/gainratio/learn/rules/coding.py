"""The bits that it takes to send a rule."""

import math

import numpy as np

from gainratio.data.cases import Cases
from gainratio.kernels.threads import Workers
from gainratio.learn.rules.conditions import Conditions
from gainratio.learn.rules.table import RuleTable
from gainratio.model.arrays import Floats


def log_factorials(most: int) -> Floats:
    return np.log2(np.arange(most + 1).clip(1)).cumsum()


def condition_bits(
    cases: Cases, conditions: Conditions, redundancy: float, workers: Workers
) -> Floats:
    """By condition: the bits that name its attribute, and those that name its branch."""
    attributes, total = cases.schema.attributes, math.fsum(cases.class_weights())

    def branch_bits(attribute: int) -> float:
        if attributes[attribute].is_categorical:
            codes = cases.column(attribute) + np.int64(1)
            return _bits(np.bincount(codes, cases.weights)[1:] / total)
        if attributes[attribute].is_continuous:
            values = np.sort(cases.column(attribute))
            known = values[: values.searchsorted(np.nan)]
            distinct = np.count_nonzero(known[1:] != known[:-1]) + bool(len(known))
            distinct += len(known) < len(values)
            return 1 + math.log2(distinct) / 2 if distinct > 1 else 0.0
        return 0.0

    steps = cases.n_rows * len(attributes)
    branches = np.array(workers.map(branch_bits, range(len(attributes)), steps))
    test_bits = _bits(branches / (branches.sum() or 1)) / redundancy
    n_values = np.array([len(attribute.values) for attribute in attributes])
    tested = conditions.attribute
    return test_bits + np.where(conditions.grouped, n_values[tested], branches[tested])


def rule_bits(rules: RuleTable, by_condition: Floats) -> Floats:
    """The order of a rule's conditions says nothing, which saves bits."""
    orders = log_factorials(rules.size.max(initial=0))[rules.size]
    return rules.sums(by_condition) + np.log2(rules.size) - orders


def _bits(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())
