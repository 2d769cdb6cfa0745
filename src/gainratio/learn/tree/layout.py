"""The arrays that the tree learner's kernels share.

Weights are 64-bit integers of *ticks*, a tick being a tiny power of two. Their sums are exact, so
the tree cannot depend on the order of rows or on threads, and counts can be subtracted.

A node's cases lie in an *arena*, as lines of equal length that start `stride` apart:

    line 0    class | row           in row order
    line 1    weight                beside line 0
    line 2..  rank | class | row    for each listed attribute, sorted; rank 0 is unknown

A *listed* attribute has too many values to count into a table; the others are *counted*.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.jit import inline_kernel, unsigned
from gainratio.model.numeric import Flags, Floats, Ints, Longs

Records = NDArray[Any]
Record = Any
SlotMatrix = NDArray[np.uint16]

WORDS, WEIGHTS, FIRST_LIST = 0, 1, 2
LOOK_AHEAD = 32
"""A row is fetched from memory this many cases before it is needed."""


class Packing(NamedTuple):
    """Where the fields of a case's word start."""

    class_shift: int
    rank_shift: int


class RankTable(NamedTuple):
    """The training cases, with every value replaced by its rank or code."""

    ranks: Ints
    """By listed attribute, then row: the rank or code plus 1, and 0 if unknown."""
    slots: SlotMatrix
    """The same by row, then counted attribute, so that a small subtree's rows stay in the cache."""
    n_values: Longs
    continuous: Flags
    listed: Flags
    line: Longs
    """An attribute's line in the arena if it is listed, else its column in `slots`."""
    first_slot: Longs
    """Where a counted attribute's rows start in the count table."""
    many_valued: Flags
    """Whether it has so many values that, unless grouped, its gain stays out of the average."""
    direction: Longs
    """1 or -1 if its higher values may only raise, or only lower, the second class's share."""
    packing: Packing


class Settings(NamedTuple):
    """How to grow. Weights are in ticks."""

    tick: float
    shift: int
    tie: int
    min_cases: int
    least_split: int
    """A node with less weight is a leaf."""
    max_depth: int
    by_ratio: bool
    grouping: bool
    id3: bool
    collapses: bool
    """Whether a test that saves no errors becomes a leaf."""
    thorough: bool
    """Work out every candidate in full, even those that cannot change the tree."""
    two_way: bool = False
    """With `grouping`: always make two groups."""
    constrained_worth: float = 1.0
    """The part of its score that a constrained attribute competes with."""


class Runs(NamedTuple):
    """One attribute's known cases at a node: a row for each value, a column for each class."""

    value: Longs
    weight: Longs
    counts: Longs
    known: Longs
    """The sum of the rows."""


class CutBlocks(NamedTuple):
    """Stretches of a sorted list. Row `b` describes the cut at the start of block `b`."""

    start: Longs
    left: Longs
    """The class counts before the cut, then their sum."""
    terms: Floats
    """For each of those, `n log n` of it plus that of what lies after the cut."""


class Merging(NamedTuple):
    """Room for grouping values."""

    first_run: Longs
    """The run that names each block."""
    merged_into: Longs
    """For each run, the run that names the block that took it."""
    info: Floats
    order: Longs
    pair_costs: Floats
    """For two blocks, the information and the split information that merging them loses."""


class Scratch(NamedTuple):
    """One thread's room for working on one attribute at a time."""

    runs: Runs
    blocks: CutBlocks
    merging: Merging
    counts: Longs
    """A count table for one attribute; all zero between uses."""
    marks: Longs
    """A bit for each row of `counts` that is in use; all zero between uses."""
    left: Longs
    terms: Floats
    tabled: Longs
    moved: Longs
    cursor: Longs


@inline_kernel
def row_of(word: int, packing: Packing) -> int:
    return word & ((1 << packing.class_shift) - 1) & 0x7FFFFFFF


@inline_kernel
def row_ahead(words: Longs, case: int, packing: Packing) -> int:
    return row_of(words[unsigned(min(case + LOOK_AHEAD, len(words) - 1))], packing)


@inline_kernel
def class_of(word: int, packing: Packing) -> int:
    return (word & ((1 << packing.rank_shift) - 1)) >> packing.class_shift & 0x7FFFFFFF


@inline_kernel
def clear(counts: NDArray[Any]) -> None:
    for index in range(len(counts)):
        counts[index] = 0


def record_of_longs(*names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names], align=True)


def longs(*shape: int) -> Longs:
    return np.empty(shape, np.int64)


def enlarged(array: NDArray[Any], needed: int, in_use: int) -> NDArray[Any]:
    """The array itself if it is long enough, else one with room to spare."""
    if needed <= len(array):
        return array
    larger = np.empty((2 * needed, *array.shape[1:]), array.dtype)
    larger[:in_use] = array[:in_use]
    return larger
