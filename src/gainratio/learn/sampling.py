"""Seeded samples of cases that do not depend on the order of the rows."""

import numpy as np

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.model.arrays import Flags, Ints, Longs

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
