"""The table of a test on value groups. It lists some values, and has one branch for all others.

    [values listed, values declared, the others' branch, each listed value's branch..., values...]

The listed values rise, and a table that lists them all leaves them out. Branch -1 is no branch.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gainratio._runtime.jit import inline_kernel, kernel, unsigned
from gainratio.model.numeric import Ints, Longs

N_LISTED, N_VALUES, OTHERS, HEADER = range(4)
MOST_LISTED_IN_FULL = 64
"""A table that lists every value is read without a search."""


@inline_kernel
def group_of(tables: Ints, start: int, value: int) -> int:
    """A value's branch in the table at `start`."""
    if tables[unsigned(start + N_LISTED)] == tables[unsigned(start + N_VALUES)]:
        return int(tables[unsigned(start + HEADER + value)])
    return _search(tables, start, value)


@kernel
def _search(tables: Ints, start: int, value: int) -> int:
    size = n_listed = int(tables[unsigned(start + N_LISTED)])
    at = start + HEADER + n_listed
    while size > 1:
        half = size >> 1
        at += half if tables[unsigned(at + half)] <= value else 0
        size -= half
    is_listed = size == 1 and tables[unsigned(at)] == value
    return int(tables[unsigned(at - n_listed if is_listed else start + OTHERS)])


def table_sizes(tables: Ints, starts: Ints) -> Ints:
    n_listed = tables[starts + N_LISTED]
    return HEADER + np.where(n_listed == tables[starts + N_VALUES], n_listed, 2 * n_listed)


def listing(values: NDArray[Any], branches: NDArray[Any], others: int, n_values: int) -> Ints:
    """The table in which these values, which must rise, have these branches."""
    named = values if len(values) < n_values else values[:0]
    return np.concatenate(((len(values), n_values, others), branches, named), dtype=np.int32)


def exceptions(branch_by_value: NDArray[Any]) -> tuple[Longs, int]:
    """The values that do not take the commonest branch, and that branch."""
    others = int(np.bincount(branch_by_value + 1).argmax()) - 1
    return np.flatnonzero(branch_by_value != others), others


def packed(branch_by_value: ArrayLike) -> Ints:
    """The table for the branch of each value. A long one leaves out the commonest branch."""
    branches = np.asarray(branch_by_value)
    is_short = len(branches) <= MOST_LISTED_IN_FULL
    values, others = (np.arange(len(branches)), -1) if is_short else exceptions(branches)
    return listing(values, branches[values], others, len(branches))


def unpacked(tables: Ints, start: int) -> Ints:
    """The branch of each value in the table at `start`."""
    n_listed, n_values, others = tables[start : start + HEADER].tolist()
    listed = tables[start + HEADER :]
    if n_listed == n_values:
        return listed[:n_values].copy()
    branches = np.full(n_values, others, np.int32)
    branches[listed[n_listed : 2 * n_listed]] = listed[:n_listed]
    return branches
