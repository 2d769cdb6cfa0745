"""Whether a rule is better off without a condition."""

import math
from typing import NamedTuple

from gainratio.kernels.estimates import Confidence, extra_errors
from gainratio.kernels.jit import inline_kernel, kernel
from gainratio.model.arrays import Longs
from gainratio.model.ties import TIE

KEEP_ALL = -1
_NEGLIGIBLE = 1e-17


class Standard(NamedTuple):
    tick: float
    confidence: Confidence
    fisher_level: float
    """1 if there is no such test, as no p is above that."""


@inline_kernel
def pessimistic_rate(right: int, wrong: int, if_empty: float, standard: Standard) -> float:
    if right + wrong == 0:
        return if_empty
    n, errors = (right + wrong) * standard.tick, wrong * standard.tick
    return (errors + extra_errors(n, errors, standard.confidence)) / n


@kernel
def weakest_condition(
    right: int, wrong: int, more_right: Longs, more_wrong: Longs, default: float, standard: Standard
) -> int:
    """The condition to remove, or KEEP_ALL, given the weight that each one's removal would add."""
    own = pessimistic_rate(right, wrong, default, standard)
    own_plain = wrong / max(1, right + wrong)
    weakest, lowest, removes = 0, math.inf, False
    for place in range(len(more_right)):
        rate = own
        if more_right[place] + more_wrong[place]:
            new_right, new_wrong = right + more_right[place], wrong + more_wrong[place]
            rate = pessimistic_rate(new_right, new_wrong, default, standard)
            removes = removes or new_wrong / (new_right + new_wrong) <= own_plain + TIE
        if rate <= lowest + TIE:
            weakest, lowest = place, rate
    if removes or lowest <= own + TIE:
        return weakest
    if standard.fisher_level < 1:
        tick = standard.tick
        for place in range(len(more_right)):
            added_right, added_wrong = more_right[place] * tick, more_wrong[place] * tick
            if _could_be_chance(right * tick, wrong * tick, added_right, added_wrong, standard):
                return weakest
    return KEEP_ALL


@kernel
def _could_be_chance(a: float, b: float, c: float, d: float, standard: Standard) -> bool:
    """Fisher's exact test that `a` right to `b` wrong is better than `c` to `d`."""
    log_term = _log_ways(a, b) + _log_ways(c, d) - _log_ways(a + c, b + d)
    p = term = math.exp(log_term)
    while p <= standard.fisher_level + TIE and min(b, c) >= 1 - TIE and term > _NEGLIGIBLE * p:
        a, d = a + 1, d + 1
        term *= b * c / (a * d)
        b, c = b - 1, c - 1
        p += term
    return p > standard.fisher_level + TIE


@inline_kernel
def _log_ways(one: float, other: float) -> float:
    return math.lgamma(one + other + 1) - math.lgamma(one + 1) - math.lgamma(other + 1)
