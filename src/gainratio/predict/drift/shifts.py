"""How far two sets of counts differ, and how likely chance alone is to part them so far."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.model.numeric import Floats

LEAST_EXPECTED = 5
"""A bin that expects fewer rows of the smaller sample is joined with others like it."""
LEAST_SHARE = 0.01
"""And so is one with less than this part of each sample."""


class Shift(NamedTuple):
    psi: float = 0.0
    """The population stability index: the sum of (now - before) * ln(now / before) over shares."""
    deviance: float = 0.0
    """The G statistic, which chance spreads as chi-square."""
    freedom: int = 0

    @classmethod
    def between(cls, before: Floats, now: Floats) -> "Shift":
        """Compare two samples by their counts in the same bins."""
        if min(before.sum(), now.sum()) <= 0:
            return cls()
        table = _pooled(np.array([before, now]))
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return cls(_psi(table), _deviance(table, expected), table.shape[1] - 1)

    @classmethod
    def above(cls, share: float, total: float, now: Floats) -> "Shift":
        """Compare the first of two counts with the most that is due: a share of `total` cases."""
        shares = np.array([share, 1 - share])
        if now[0] <= share * now.sum():
            return cls()
        deviance = _deviance(now, shares * now.sum())
        return cls(_psi(np.array([shares * total, now])), deviance, 1)

    @classmethod
    def merged(cls, shifts: Sequence["Shift"], weights: Sequence[float]) -> "Shift":
        """One figure for comparisons of separate rows."""
        if not sum(weights):
            return cls()
        psi, deviance, freedom = np.array(shifts).T
        return cls(float(np.average(psi, weights=weights)), deviance.sum(), int(freedom.sum()))

    @property
    def p_value(self) -> float:
        """The chi-square tail, by Wilson and Hilferty's cube root."""
        if not self.freedom:
            return 1.0
        variance = 2 / (9 * self.freedom)
        z = ((self.deviance / self.freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
        return math.erfc(z / math.sqrt(2)) / 2


def _pooled(table: Floats) -> Floats:
    """Join the small bins, in their order. Thin counts would overstate both figures."""
    table = table[:, table.sum(axis=0) > 0]
    totals = table.sum(axis=1)
    expected = table.sum(axis=0) * totals.min() / totals.sum()
    shares = (table / totals[:, None]).max(axis=0)
    sizes = np.minimum(expected / LEAST_EXPECTED, shares / LEAST_SHARE)
    # A bin that the smaller sample crowds into stays apart, however little was expected there.
    is_crowded = table[totals.argmin()] >= np.maximum(LEAST_EXPECTED, 10 * expected)
    is_small = (sizes < 1) & ~is_crowded
    groups = np.cumsum(sizes[is_small]).astype(np.intp)
    joined = np.array([np.bincount(groups, counts[is_small]) for counts in table])
    table = np.hstack([table[:, ~is_small], joined])
    return table[:, table.sum(axis=0) > 0]


def _psi(table: Floats) -> float:
    totals = table.sum(axis=1, keepdims=True)
    shares = table / totals
    # An empty bin counts as half a row, but never as more than the other sample's share.
    before, now = np.where(shares > 0, shares, np.minimum(0.5 / totals, shares[::-1]))
    return float((now - before) @ np.log(now / before))


def _deviance(counts: Floats, expected: Floats) -> float:
    held = counts > 0
    return max(0.0, 2 * float(counts[held] @ np.log(counts[held] / expected[held])))
