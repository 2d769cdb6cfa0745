"""The folds by which a learner judges its own trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainratio.learn.ranks import Ranked
from gainratio.learn.sampling import shuffled, stratified_folds, stratified_share
from gainratio.model.arrays import Floats

N_FOLDS = 5
MOST_FOLDED_ROWS = 10_000
"""Above this, one fold is enough to judge by."""


class Fold(NamedTuple):
    """The part of each case's weight that a tree is grown from, and the part that judges it."""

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
    """Then new cases will repeat the rows at hand, so a row's repeats are dealt among the folds."""
    total = ranked.ticks.total_weight
    log_cells = np.log(np.maximum(ranked.table.n_values, 1)).sum()
    return bool(total >= 2 * ranked.cases.n_rows and log_cells < np.log(total))
