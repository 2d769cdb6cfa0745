"""Dividing a node's lines among the children that will be grown further.

The largest child *stays*: it is packed to the front of each line. The others *move*, side by side,
into the room that this frees or, if divided cases make them too many for it, to the spill area:

    before   [ a b a ? c a b a ]
    after    [ a a ? a a . . . ]   spill [ b ? b | ? c ]
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.jit import EntryPoint, inline_kernel, prefetch, unsigned
from gainratio.learn.tree.layout import FIRST_LIST, Packing, RankTable, class_of, row_ahead, row_of
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import Tests
from gainratio.predict.routing import branch_for, branch_of, test_at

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


DROPPED, STAYS, MOVES = 0, 1, 2


class Plan(NamedTuple):
    """Where the cases of each way go."""

    fate: NDArray[np.uint8]
    """Flags: a divided case can both stay and move."""
    fate_by_row: Longs
    """Two bits a row, so that the fates of millions of rows stay in the cache."""
    way_by_row: Ints
    """Filled only if several ways move."""
    movers: Longs
    """The ways that move."""
    offset: Longs
    """Where each of those starts, from the start of the first."""
    changed_words: Longs
    changed_weights: Longs
    """What to add to the node's count table to get that of the child that stays."""


@inline_kernel
def keep_cases(
    words: Longs, weights: Longs, staying: int, share: float, ways: Ints, plan: Plan
) -> int:
    """Pack the cases that stay, set those of other ways aside as changes, and count the changes."""
    kept = changed = 0
    for case in range(len(words)):
        word, weight, way = words[case], weights[case], ways[case]
        plan.changed_words[unsigned(changed)] = word
        plan.changed_weights[unsigned(changed)] = -weight
        ways[unsigned(changed)] = way
        changed += 1 if way != staying else 0
        words[unsigned(kept)] = word
        weights[unsigned(kept)] = part_of(weight, share) if way == DIVIDED else weight
        kept += int(plan.fate[unsigned(way)]) & STAYS
    return changed


@inline_kernel
def move_cases(
    n_changed: int,
    staying_share: float,
    movers: Longs,
    tally: Tally,
    plan: Plan,
    cursor: Longs,
    words: Longs,
    weights: Longs,
) -> None:
    """Copy the cases that move from the changes to their new lines."""
    for way in movers:
        cursor[way] = plan.offset[way]
    for case in range(n_changed):
        word, weight = plan.changed_words[case], -plan.changed_weights[case]
        own_way = unsigned(tally.way[case])
        if own_way == DIVIDED:
            plan.changed_weights[case] += part_of(weight, staying_share)
            for way in movers:
                place = unsigned(cursor[unsigned(way)])
                words[place], weights[place] = word, part_of(weight, tally.share[unsigned(way)])
                cursor[unsigned(way)] += 1
        elif plan.fate[own_way] & MOVES:
            place = unsigned(cursor[own_way])
            words[place], weights[place] = word, weight
            cursor[own_way] += 1


@inline_kernel
def note_by_row(words: Longs, ways: Ints, packing: Packing, with_ways: bool, plan: Plan) -> None:
    """Sorted lists are in another order than the cases, so they look their fates up by row."""
    for case in range(len(words)):
        row = row_of(words[case], packing)
        shift, fate = 2 * row & 63, np.int64(plan.fate[unsigned(ways[case])])
        others = plan.fate_by_row[row >> 5] & ~(np.int64(3) << shift)
        plan.fate_by_row[row >> 5] = others | fate << shift
        if with_ways:
            plan.way_by_row[row] = ways[case]


@inline_kernel
def keep_listed(words: Longs, fate_by_row: Longs, packing: Packing, moved: Longs) -> int:
    """Pack a sorted list, stably and with no branch, and set aside and count those that move."""
    kept = n_moved = 0
    for case in range(len(words)):
        word = words[case]
        row = row_of(word, packing)
        fate = fate_by_row[row >> 5] >> (2 * row & 63) & 3
        words[unsigned(kept)] = moved[unsigned(n_moved)] = word
        kept += fate & STAYS
        n_moved += fate >> 1
    return n_moved


@inline_kernel
def move_listed(
    moved: Longs, packing: Packing, movers: Longs, plan: Plan, cursor: Longs, target: Longs
) -> None:
    if len(movers) == 1:
        for case in range(len(moved)):
            target[case] = moved[case]
        return
    for way in movers:
        cursor[way] = plan.offset[way]
    for word in moved:
        own_way = plan.way_by_row[row_of(word, packing)]
        if own_way == DIVIDED:
            for way in movers:
                target[unsigned(cursor[unsigned(way)])] = word
                cursor[unsigned(way)] += 1
        else:
            target[unsigned(cursor[unsigned(own_way)])] = word
            cursor[unsigned(own_way)] += 1
