"""Sending a node's training cases down its test: what growing and pruning share."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gainratio.kernels.jit import EntryPoint, inline_kernel, prefetch, unsigned
from gainratio.kernels.layout import FIRST_LIST, Packing, RankTable, class_of, row_ahead, row_of
from gainratio.kernels.routing import branch_for, branch_of, test_at
from gainratio.model.arrays import Floats, Ints, Longs
from gainratio.model.tree import Tests

DIVIDED = 0


class Tally(NamedTuple):
    """A node's cases by *way*: way DIVIDED for those in no branch, and `b + 1` for branch `b`."""

    way: Ints
    """For each case."""
    size: Longs
    counts: Longs
    """By way, then class."""
    share: Floats


@EntryPoint
def find_ways(tests: Tests, node: int, values: Floats, ways: Ints) -> None:
    """For values, not ranks."""
    for case in range(len(values)):
        ways[case] = branch_of(tests, node, values[case]) + 1


@inline_kernel
def tally_cases(
    tests: Tests, node: int, table: RankTable, words: Longs, weights: Longs, tally: Tally
) -> None:
    attribute, test, packing = tests.attribute[node], test_at(tests, node), table.packing
    line, ways = table.line[attribute], tally.way[: len(words)]
    if table.listed[attribute]:
        _fetch(table.ranks[line - FIRST_LIST], words, packing, ways)
    else:
        _fetch(table.slots[:, line], words, packing, ways)
    for case in range(len(ways)):  # a threshold is a rank here
        ways[case] = branch_for(test, ways[case] - 1.0 if ways[case] else math.nan) + 1
    for way in range(tests.n_branches[node] + 1):
        tally.size[way] = 0
        for label in range(tally.counts.shape[1]):
            tally.counts[way, label] = 0
    for case in range(len(words)):
        way = tally.way[case]
        tally.size[unsigned(way)] += 1
        tally.counts[unsigned(way), class_of(words[case], packing)] += weights[case]


@inline_kernel
def _fetch(column: NDArray[Any], words: Longs, packing: Packing, ranks: Ints) -> None:
    """A loop with nothing else in it, so that many rows load at once."""
    for case in range(len(words)):
        prefetch(column, row_ahead(words, case, packing))
        ranks[case] = column[row_of(words[case], packing)]


@inline_kernel
def share_out(n_branches: int, tally: Tally) -> None:
    """Find each branch's share of the known weight, and add that much of the divided counts."""
    known = 0
    for way in range(1, n_branches + 1):
        weight = total_of(tally.counts[way])
        tally.share[way] = weight
        known += weight
    for way in range(1, n_branches + 1):
        tally.share[way] /= known
        if tally.size[DIVIDED] and tally.share[way]:
            for label in range(tally.counts.shape[1]):
                if tally.counts[DIVIDED, label]:
                    tally.counts[way, label] += part_of(
                        tally.counts[DIVIDED, label], tally.share[way]
                    )


@inline_kernel
def part_of(weight: int, share: float) -> int:
    """At least one tick: however small a case has become, its value still makes cuts."""
    return max(1, int(weight * share + 0.5)) if share < 1 else weight


@inline_kernel
def total_of(counts: Longs) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@inline_kernel
def errors_of(counts: Longs) -> int:
    total = most = 0
    for count in counts:
        total += count
        most = max(most, count)
    return total - most
