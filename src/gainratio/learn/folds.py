"""Seeded samples and folds of cases, which do not depend on the order of the rows.

Every division keeps a group on one side, and holds out only cases later than those learned from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.learn.tree.ranks import Ranked
from gainratio.model.numeric import Flags, Floats, Longs

N_FOLDS = 5
MOST_FOLDED_ROWS = 10_000
"""Above this, one fold is enough to judge by."""
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Fold(NamedTuple):
    """The part of each case's weight that a tree is grown from, and the part that tests it."""

    grown: Floats
    held_out: Floats

    @property
    def is_usable(self) -> bool:
        return bool(self.grown.any() and self.held_out.any())

    def among(self, kept: Flags) -> "Fold":
        return Fold(self.grown[kept], self.held_out[kept])

    def divide(self, cases: Cases) -> tuple[Cases, Cases]:
        """The cases to learn from, and those to test on."""
        grown, held_out = (with_weights(cases, cases.weights * part) for part in self)
        return grown, held_out


Cv = int | Sequence[Fold] | None
"""The folds, their number, or None for the default."""


def with_weights(cases: Cases, weights: Floats) -> Cases:
    return replace(cases, weights=weights).take(np.flatnonzero(weights))


def shuffled(cases: Cases, seed: int) -> Longs:
    """The row numbers in a random order that depends only on the seed and on what the rows hold."""
    return np.random.default_rng(seed).permutation(np.argsort(_row_keys(cases)))


def _row_keys(cases: Cases) -> np.ndarray:
    keys = np.zeros(cases.n_rows, np.uint64)
    for column in (*cases.columns, cases.classes, cases.weights):
        if column is not None:
            values = np.where(np.isnan(column), np.nan, column + 0.0)  # one NaN and one zero
            keys = _mixed(keys ^ values.view(np.uint64))
    return keys


def _mixed(keys: np.ndarray) -> np.ndarray:
    for multiplier in _MULTIPLIERS:
        keys = (keys ^ (keys >> np.uint64(31))) * multiplier
    return keys


def _places(cases: Cases, seed: int) -> Longs:
    """Each case's place, or its group's, in a random order that runs through class after class."""
    if cases.groups is None:
        order = shuffled(cases, seed)
        return _inverse(order[np.argsort(cases.classes[order], kind="stable")])
    names, groups = np.unique(cases.groups, return_inverse=True)
    # A group is known by what it holds, so its name plays no part. Its class is its rarest.
    keys, rarest = np.zeros(len(names), np.uint64), np.full(len(names), len(cases.schema.classes))
    np.add.at(keys, groups, _row_keys(cases))
    rarity = _inverse(np.argsort(np.bincount(cases.classes), kind="stable"))
    np.minimum.at(rarest, groups, rarity[cases.classes])
    order = np.random.default_rng(seed).permutation(np.argsort(keys))
    return _inverse(order[np.argsort(rarest[order], kind="stable")])[groups]


def _inverse(order: Longs) -> Longs:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def most_folds(cases: Cases) -> int:
    """Each fold needs a row or a group of its own; or a time, after one to learn from."""
    if cases.times is not None:
        return len(np.unique(cases.times)) - 1
    return cases.n_rows if cases.groups is None else len(np.unique(cases.groups))


def require_enough(cases: Cases, n_folds: int) -> None:
    if 2 <= n_folds <= (most := most_folds(cases)):
        return
    if cases.times is not None:
        raise GainratioError(
            f"{n_folds:,} folds need {n_folds + 1:,} different times, as the earliest rows are "
            f"only learned from, and there are {most + 1:,}"
        )
    unit = "rows" if cases.groups is None else "groups"
    raise GainratioError(f"{n_folds:,} folds need as many {unit}, and there are only {most:,}")


def stratified_folds(cases: Cases, n_folds: int, seed: int) -> Longs:
    """Each case's fold. Every class is spread evenly over the folds, as far as groups allow."""
    require_enough(cases, n_folds)
    return _places(cases, seed) % n_folds


def dealt_folds(cases: Cases, n_folds: int, seed: int) -> Iterator[Fold]:
    """Folds that each hold out whole rows."""
    if cases.times is None:
        numbers = stratified_folds(cases, n_folds, seed)
    else:
        require_enough(cases, n_folds)
        numbers = _periods(cases.times, np.arange(1, n_folds + 1) / (n_folds + 1)) - 1
    return (_holding_out(cases, numbers == number) for number in range(n_folds))


def one_fold(cases: Cases, fraction: float, seed: int) -> Fold:
    """Hold out about this fraction of every class, or the latest rows, and never all the rows."""
    if cases.times is None:
        places = _places(cases, seed)
        held_out = np.floor((places + 1) * fraction) > np.floor(places * fraction)
    else:
        held_out = _periods(cases.times, np.array([1 - fraction])) > 0
    return _holding_out(cases, held_out)


def _periods(times: Floats, starts: Floats) -> Longs:
    """Each row's period. Later ones start near these shares of the rows, and never within a tie."""
    _, places, counts = np.unique(times, return_inverse=True, return_counts=True)
    firsts = np.searchsorted(counts.cumsum() - counts / 2, starts * len(times))
    steps = np.arange(1, len(starts) + 1)  # every period needs a time of its own
    spare = max(0, len(counts) - len(starts) - 1)
    firsts = np.maximum.accumulate((firsts - steps).clip(0, spare)) + steps
    return np.searchsorted(firsts, places, side="right")


def _holding_out(cases: Cases, held_out: Flags) -> Fold:
    grown = ~held_out
    if cases.times is not None:
        grown = cases.times < cases.times[held_out].min(initial=np.inf)
        if cases.groups is not None:
            grown &= ~np.isin(cases.groups, cases.groups[held_out])
            if not grown.any():
                raise GainratioError(
                    "no earlier rows are left to learn from once the groups of a later period are "
                    "set aside; divide the rows by group or by time alone"
                )
    return Fold(grown.astype(np.float64), held_out.astype(np.float64))


def inner_folds(ranked: Ranked, cv: Cv, seed: int) -> Sequence[Fold]:
    if isinstance(cv, Sequence):
        return cv
    cases = ranked.cases
    if cases.are_independent and _is_table_of_counts(ranked):
        order, n_folds = shuffled(cases, seed), cv or N_FOLDS
        shares, repeats = np.empty((n_folds, cases.n_rows)), np.ceil(cases.weights[order])
        dealt = np.random.default_rng(seed).multinomial(
            repeats.astype(np.int64), np.full(n_folds, 1 / n_folds)
        )
        shares[:, order] = dealt.T / repeats
        return [Fold(1 - share, share) for share in shares if share.min() < 1]
    is_large = cv is None and cases.n_rows > MOST_FOLDED_ROWS
    if is_large and (fold := one_fold(cases, 1 / N_FOLDS, seed)).is_usable:
        return [fold]
    return default_folds(cases, cv, seed)


def default_folds(cases: Cases, n_folds: int | None, seed: int) -> list[Fold]:
    """The folds that were asked for, or else five, or as many as the cases allow."""
    n_folds = n_folds or min(N_FOLDS, most_folds(cases))
    if n_folds == 1 and cases.times is not None:
        return [one_fold(cases, 1 / 2, seed)]
    return list(dealt_folds(cases, n_folds, seed)) if n_folds > 1 else []


def _is_table_of_counts(ranked: Ranked) -> bool:
    """Whether new cases will repeat the rows at hand, whose repeats are then dealt among folds."""
    total = ranked.ticks.total_weight
    log_cells = np.log(np.maximum(ranked.table.n_values, 1)).sum()
    return bool(total >= 2 * ranked.cases.n_rows and log_cells < np.log(total))
