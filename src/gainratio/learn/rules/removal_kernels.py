"""Whether a rule is better off without a condition, by its estimated error or by Fisher's test."""

import math
from typing import NamedTuple

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.model.estimates import Confidence, extra_errors
from gainratio.model.numeric import TIE, Longs

KEEP_ALL = -1
_NEGLIGIBLE = 1e-17


class RuleTest(NamedTuple):
    tick: float
    confidence: Confidence
    fisher_level: float
    """1 if there is no such test, as no p is above that."""


@inline_kernel
def pessimistic_rate(right: int, wrong: int, if_empty: float, rule_test: RuleTest) -> float:
    if right + wrong == 0:
        return if_empty
    n, errors = (right + wrong) * rule_test.tick, wrong * rule_test.tick
    return (errors + extra_errors(n, errors, rule_test.confidence)) / n


@kernel
def weakest_condition(
    right: int,
    wrong: int,
    more_right: Longs,
    more_wrong: Longs,
    default: float,
    rule_test: RuleTest,
) -> int:
    """The condition to remove, or KEEP_ALL, given the weight that each one's removal would add."""
    own = pessimistic_rate(right, wrong, default, rule_test)
    own_plain = wrong / max(1, right + wrong)
    weakest, lowest, removes = 0, math.inf, False
    for index in range(len(more_right)):
        rate = own
        if more_right[index] + more_wrong[index]:
            new_right, new_wrong = right + more_right[index], wrong + more_wrong[index]
            rate = pessimistic_rate(new_right, new_wrong, default, rule_test)
            removes = removes or new_wrong / (new_right + new_wrong) <= own_plain + TIE
        if rate <= lowest + TIE:
            weakest, lowest = index, rate
    if removes or lowest <= own + TIE:
        return weakest
    if rule_test.fisher_level < 1:
        tick = rule_test.tick
        for index in range(len(more_right)):
            added_right, added_wrong = more_right[index] * tick, more_wrong[index] * tick
            if _could_be_chance(right * tick, wrong * tick, added_right, added_wrong, rule_test):
                return weakest
    return KEEP_ALL


@kernel
def _could_be_chance(a: float, b: float, c: float, d: float, rule_test: RuleTest) -> bool:
    """Fisher's exact test that `a` right to `b` wrong is better than `c` to `d`."""
    log_term = _log_binomial(a, b) + _log_binomial(c, d) - _log_binomial(a + c, b + d)
    p = term = math.exp(log_term)
    while p <= rule_test.fisher_level + TIE and min(b, c) >= 1 - TIE and term > _NEGLIGIBLE * p:
        a, d = a + 1, d + 1
        term *= b * c / (a * d)
        b, c = b - 1, c - 1
        p += term
    return p > rule_test.fisher_level + TIE


@inline_kernel
def _log_binomial(one: float, other: float) -> float:
    return math.lgamma(one + other + 1) - math.lgamma(one + 1) - math.lgamma(other + 1)
