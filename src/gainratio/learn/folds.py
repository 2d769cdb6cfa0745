"""Seeded samples and folds of cases, which do not depend on the order of the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.learn.tree.ranks import Ranked
from gainratio.model.numeric import Flags, Floats, Ints, Longs

_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def shuffled(cases: Cases, seed: int) -> Longs:
    """The row numbers in a random order that depends only on the seed and on what the rows hold."""
    keys = np.zeros(cases.n_rows, np.uint64)
    for column in (*cases.columns, cases.classes, cases.weights):
        if column is not None:
            values = np.where(np.isnan(column), np.nan, column + 0.0)  # one NaN and one zero
            keys = _mixed(keys ^ values.view(np.uint64))
    return np.random.default_rng(seed).permutation(np.argsort(keys))


def _mixed(keys: np.ndarray) -> np.ndarray:
    for multiplier in _MULTIPLIERS:
        keys = (keys ^ (keys >> np.uint64(31))) * multiplier
    return keys


def _by_class(cases: Cases, seed: int) -> Longs:
    order = shuffled(cases, seed)
    return order[np.argsort(cases.classes[order], kind="stable")]


def stratified_folds(cases: Cases, n_folds: int, seed: int) -> Ints:
    """Each case's fold. Every class is spread evenly over the folds."""
    if not 2 <= n_folds <= cases.n_rows:
        raise GainratioError(f"{cases.n_rows} rows cannot make {n_folds} folds")
    folds = np.empty(cases.n_rows, np.int32)
    folds[_by_class(cases, seed)] = np.arange(cases.n_rows) % n_folds
    return folds


def stratified_share(cases: Cases, fraction: float, seed: int) -> Flags:
    """Marks about this fraction of the rows of every class, and never all the rows."""
    taken = np.empty(cases.n_rows, np.bool_)
    taken[_by_class(cases, seed)] = np.diff(np.floor(np.arange(cases.n_rows + 1) * fraction)) > 0
    return taken


N_FOLDS = 5
MOST_FOLDED_ROWS = 10_000
"""Above this, one fold is enough to judge by."""


class Fold(NamedTuple):
    """The part of each case's weight that a tree is grown from, and the part that tests it."""

    grown: Floats
    held_out: Floats


Cv = int | Sequence[Fold] | None
"""The folds, their number, or None for the default."""


def inner_folds(ranked: Ranked, cv: Cv, seed: int) -> Sequence[Fold]:
    if isinstance(cv, Sequence):
        return cv
    cases, weights = ranked.cases, ranked.cases.weights
    if _is_table_of_counts(ranked):
        order, n_folds = shuffled(cases, seed), cv or N_FOLDS
        shares, repeats = np.empty((n_folds, cases.n_rows)), np.ceil(weights[order])
        dealt = np.random.default_rng(seed).multinomial(
            repeats.astype(np.int64), np.full(n_folds, 1 / n_folds)
        )
        shares[:, order] = dealt.T / repeats
        held_out = list(shares)
    elif cv is None and cases.n_rows > MOST_FOLDED_ROWS:
        held_out = [stratified_share(cases, 1 / N_FOLDS, seed).astype(np.float64)]
    elif cases.n_rows > 1:
        n_folds = cv or min(N_FOLDS, cases.n_rows)
        numbers = stratified_folds(cases, n_folds, seed)
        held_out = [(numbers == number) * 1.0 for number in range(n_folds)]
    else:
        held_out = []
    return [Fold(1 - share, share) for share in held_out if share.min() < 1]


def _is_table_of_counts(ranked: Ranked) -> bool:
    """Whether new cases will repeat the rows at hand, whose repeats are then dealt among folds."""
    total = ranked.ticks.total_weight
    log_cells = np.log(np.maximum(ranked.table.n_values, 1)).sum()
    return bool(total >= 2 * ranked.cases.n_rows and log_cells < np.log(total))
