"""Dividing a node's lines among the children that will be grown further.

The largest child *stays*: it is packed to the front of each line. The others *move*, side by side,
into the room that this frees or, if divided cases make them too many for it, to the spill area:

    before   [ a b a ? c a b a ]
    after    [ a a ? a a . . . ]   spill [ b ? b | ? c ]
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio.kernels.descent import DIVIDED, Tally, part_of
from gainratio.kernels.jit import inline_kernel, unsigned
from gainratio.kernels.layout import Packing, row_of
from gainratio.model.arrays import Ints, Longs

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
