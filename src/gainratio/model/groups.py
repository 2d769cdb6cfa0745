"""The table of a test on value groups. It lists some values, and has one branch for all others.

    [values listed, values declared, the others' branch, value, branch, value, branch, ...]

The listed values rise. A value that is in no branch has -1 for it.
"""

import numpy as np
from numpy.typing import ArrayLike

from gainratio._runtime.jit import inline_kernel, kernel, unsigned
from gainratio.model.numeric import Ints

N_LISTED, N_VALUES, OTHERS, FIRST_PAIR = range(4)
MOST_LISTED_IN_FULL = 64
"""A table that lists every value is read without a search."""


@inline_kernel
def group_of(tables: Ints, start: int, value: int) -> int:
    """A value's branch in the table at `start`."""
    if tables[unsigned(start + N_LISTED)] == tables[unsigned(start + N_VALUES)]:
        return int(tables[unsigned(start + FIRST_PAIR + 2 * value + 1)])
    return _search(tables, start, value)


@kernel
def _search(tables: Ints, start: int, value: int) -> int:
    pair, size = start + FIRST_PAIR, int(tables[unsigned(start + N_LISTED)])
    while size > 1:
        half = size >> 1
        pair += 2 * half if tables[unsigned(pair + 2 * half)] <= value else 0
        size -= half
    is_listed = size == 1 and tables[unsigned(pair)] == value
    return int(tables[unsigned(pair + 1 if is_listed else start + OTHERS)])


def table_sizes(tables: Ints, starts: Ints) -> Ints:
    return FIRST_PAIR + 2 * tables[starts + N_LISTED]


def listing(values: ArrayLike, branches: ArrayLike, others: int, n_values: int) -> Ints:
    """The table in which these values, which must rise, have these branches."""
    table = np.empty(FIRST_PAIR + 2 * np.size(values), np.int32)
    table[:FIRST_PAIR] = np.size(values), n_values, others
    table[FIRST_PAIR::2], table[FIRST_PAIR + 1 :: 2] = values, branches
    return table


def packed(branch_by_value: ArrayLike) -> Ints:
    """The table for the branch of each value. A long one leaves out the commonest branch."""
    branches = np.asarray(branch_by_value)
    others = int(np.bincount(branches + 1).argmax()) - 1
    values = np.flatnonzero((branches != others) | (len(branches) <= MOST_LISTED_IN_FULL))
    return listing(values, branches[values], others, len(branches))


def unpacked(tables: Ints, start: int) -> Ints:
    """The branch of each value in the table at `start`."""
    n_listed, n_values, others = tables[start : start + FIRST_PAIR].tolist()
    pairs = tables[start + FIRST_PAIR :][: 2 * n_listed]
    branches = np.full(n_values, others, np.int32)
    branches[pairs[::2]] = pairs[1::2]
    return branches
