"""Dividing a node's lines among the children that will be grown further.

The largest child *stays*: it is packed to the front of each line. The others *move*, side by side,
into the room that this frees or, if divided cases make them too many for it, to the spill area:

    before   [ a b a ? c a b a ]
    after    [ a a ? a a . . . ]   spill [ b ? b | ? c ]
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainratio._runtime.jit import EntryPoint, inline_kernel, prefetch, read_only, unsigned
from gainratio.learn.tree.layout import (
    FIRST_LIST,
    Packing,
    RankTable,
    class_of,
    longs,
    row_ahead,
    row_of,
)
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import Tests
from gainratio.predict.routing import branch_for, branch_of, test_at

DIVIDED = 0


class Tally(NamedTuple):
    """A node's cases by *outcome*: DIVIDED for those in no branch, and `b + 1` for branch `b`."""

    outcome: Ints
    """For each case."""
    size: Longs
    counts: Longs
    """By outcome, then class."""
    share: Floats


def most_outcomes(table: RankTable) -> int:
    """The branches of the widest test, and one more for divided cases."""
    return int(table.n_values.max(initial=2, where=~table.continuous)) + 1


def new_tally(n_cases: int, n_outcomes: int, n_classes: int) -> Tally:
    outcome = np.empty(n_cases + 1, np.int32)
    return Tally(outcome, longs(n_outcomes), longs(n_outcomes, n_classes), np.empty(n_outcomes))


def outcomes_at(tests: Tests, node: int, values: Floats, steps: float) -> Ints:
    """Each value's outcome at a test whose threshold is a value, not a rank."""
    outcomes = np.empty(len(values), np.int32)
    _route.for_steps(steps)(tests.frozen(), int(node), read_only(values), outcomes)
    return outcomes


@EntryPoint
def _route(tests: Tests, node: int, values: Floats, outcomes: Ints) -> None:
    for case in range(len(values)):
        outcomes[case] = branch_of(tests, node, values[case]) + 1


def indices_by_key(keys: np.ndarray, n_keys: int) -> list[Longs]:
    """The indices at which each key occurs, in rising order."""
    # NumPy sorts keys of up to 16 bits by radix.
    order = keys.astype(np.min_scalar_type(n_keys), copy=False).argsort(kind="stable")
    ends = np.bincount(keys, minlength=n_keys).cumsum().tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends])]


@inline_kernel
def tally_cases(
    tests: Tests, node: int, table: RankTable, words: Longs, weights: Longs, tally: Tally
) -> None:
    attribute, test, packing = tests.attribute[node], test_at(tests, node), table.packing
    line, outcomes = table.line[attribute], tally.outcome[: len(words)]
    if table.listed[attribute]:
        _fetch(table.ranks[line - FIRST_LIST], words, packing, outcomes)
    else:
        _fetch(table.slots[:, line], words, packing, outcomes)
    if_unknown = branch_for(test, math.nan)
    for case in range(len(outcomes)):  # a threshold is a rank here
        if_known = branch_for(test, max(0, outcomes[case] - 1) * 1.0)
        outcomes[case] = 1 + (if_known if outcomes[case] else if_unknown)
    for outcome in range(tests.n_branches[node] + 1):
        tally.size[outcome] = 0
        for label in range(tally.counts.shape[1]):
            tally.counts[outcome, label] = 0
    for case in range(len(words)):
        outcome = tally.outcome[case]
        tally.size[unsigned(outcome)] += 1
        tally.counts[unsigned(outcome), class_of(words[case], packing)] += weights[case]


@inline_kernel
def _fetch(column: NDArray[Any], words: Longs, packing: Packing, ranks: Ints) -> None:
    """A loop with nothing else in it, so that many rows load at once."""
    for case in range(len(words)):
        prefetch(column, row_ahead(words, case, packing))
        ranks[case] = column[row_of(words[case], packing)]


@inline_kernel
def order_by_outcome(
    words: Longs, weights: Longs, tally: Tally, cursor: Longs, new_words: Longs, new_weights: Longs
) -> None:
    """Copy the tallied cases. `cursor` has where each outcome starts, and then where it ends."""
    for case in range(len(words)):
        outcome = unsigned(tally.outcome[case])
        index = unsigned(cursor[outcome])
        cursor[outcome] += 1
        new_words[index], new_weights[index] = words[case], weights[case]


@inline_kernel
def known_weight(table: RankTable, attribute: int, words: Longs, weights: Longs) -> int:
    """The weight of those cases that have a value of an attribute."""
    line = table.line[attribute]
    if table.listed[attribute]:
        return _weight_with_rank(table.ranks[line - FIRST_LIST], words, weights, table.packing)
    return _weight_with_rank(table.slots[:, line], words, weights, table.packing)


@inline_kernel
def _weight_with_rank(column: NDArray[Any], words: Longs, weights: Longs, packing: Packing) -> int:
    total = 0
    for case in range(len(words)):
        mask = -np.int64(column[row_of(words[case], packing)]) >> 63  # all ones unless it is 0
        total += weights[case] & mask
    return total


@inline_kernel
def share_out(n_branches: int, tally: Tally) -> None:
    """Find each branch's share of the known weight, and add that much of the divided counts."""
    known = 0
    for outcome in range(1, n_branches + 1):
        weight = total_of(tally.counts[outcome])
        tally.share[outcome] = weight
        known += weight
    for outcome in range(1, n_branches + 1):
        tally.share[outcome] /= known
        if tally.size[DIVIDED] and tally.share[outcome]:
            for label in range(tally.counts.shape[1]):
                if tally.counts[DIVIDED, label]:
                    tally.counts[outcome, label] += part_of(
                        tally.counts[DIVIDED, label], tally.share[outcome]
                    )


@inline_kernel
def part_of(weight: int, share: float) -> int:
    """A divided case's weight. It is at least one tick, so that its value still makes cuts."""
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
_READS_PER_WRITE = 3
"""Up to this, a pass for each child is faster than one pass that must tell the divided cases."""


class Moves(NamedTuple):
    """Where the cases of each outcome go."""

    destination: NDArray[np.uint8]
    """Flags: a divided case can both stay and move."""
    destination_by_row: Longs
    """Two bits a row, so that the destinations of millions of rows stay in the cache."""
    outcome_by_row: Ints
    """Filled only if several outcomes move."""
    movers: Longs
    """The outcomes that move."""
    offset: Longs
    """Where each of those starts, from the start of the first."""
    changed_words: Longs
    changed_weights: Longs
    """What to add to the node's count table to get that of the child that stays."""


@inline_kernel
def keep_cases(
    words: Longs, weights: Longs, staying: int, share: float, outcomes: Ints, moves: Moves
) -> int:
    """Pack the cases that stay, set the others aside as changes, and count the changes."""
    kept = changed = 0
    for case in range(len(words)):
        word, weight, outcome = words[case], weights[case], outcomes[case]
        moves.changed_words[unsigned(changed)] = word
        moves.changed_weights[unsigned(changed)] = -weight
        outcomes[unsigned(changed)] = outcome
        changed += 1 if outcome != staying else 0
        words[unsigned(kept)] = word
        weights[unsigned(kept)] = part_of(weight, share) if outcome == DIVIDED else weight
        kept += int(moves.destination[unsigned(outcome)]) & STAYS
    return changed


@inline_kernel
def move_cases(
    n_changed: int,
    staying_share: float,
    movers: Longs,
    tally: Tally,
    moves: Moves,
    cursor: Longs,
    words: Longs,
    weights: Longs,
) -> None:
    """Copy the cases that move from the changes to their new lines."""
    for outcome in movers:
        cursor[outcome] = moves.offset[outcome]
    for case in range(n_changed):
        word, weight = moves.changed_words[case], -moves.changed_weights[case]
        own_outcome = unsigned(tally.outcome[case])
        if own_outcome == DIVIDED:
            moves.changed_weights[case] += part_of(weight, staying_share)
            for outcome in movers:
                index = unsigned(cursor[unsigned(outcome)])
                words[index], weights[index] = word, part_of(weight, tally.share[unsigned(outcome)])
                cursor[unsigned(outcome)] += 1
        elif moves.destination[own_outcome] & MOVES:
            index = unsigned(cursor[own_outcome])
            words[index], weights[index] = word, weight
            cursor[own_outcome] += 1


@inline_kernel
def note_by_row(
    words: Longs, outcomes: Ints, packing: Packing, with_outcomes: bool, moves: Moves
) -> None:
    """Store each case's destination by row, for the sorted lists, which are in another order."""
    for case in range(len(words)):
        row = row_of(words[case], packing)
        shift, destination = 2 * row & 63, np.int64(moves.destination[unsigned(outcomes[case])])
        others = moves.destination_by_row[row >> 5] & ~(np.int64(3) << shift)
        moves.destination_by_row[row >> 5] = others | destination << shift
        if with_outcomes:
            moves.outcome_by_row[row] = outcomes[case]


@inline_kernel
def keep_listed(words: Longs, destination_by_row: Longs, packing: Packing, moved: Longs) -> int:
    """Pack a sorted list, stably and with no branch, and set aside and count those that move."""
    kept = n_moved = 0
    for case in range(len(words)):
        word = words[case]
        row = row_of(word, packing)
        destination = destination_by_row[row >> 5] >> (2 * row & 63) & 3
        words[unsigned(kept)] = moved[unsigned(n_moved)] = word
        kept += destination & STAYS
        n_moved += destination >> 1
    return n_moved


@inline_kernel
def _pick_listed(
    moved: Longs, packing: Packing, outcome: int, outcome_by_row: Ints, target: Longs
) -> None:
    """Fill one child's list, with no branch."""
    case = filled = 0
    while filled < len(target):
        word = target[unsigned(filled)] = moved[unsigned(case)]
        own_outcome = outcome_by_row[row_of(word, packing)]
        filled += int(own_outcome == outcome) | int(own_outcome == DIVIDED)
        case += 1


@inline_kernel
def move_listed(
    moved: Longs, packing: Packing, movers: Longs, moves: Moves, cursor: Longs, target: Longs
) -> None:
    if len(movers) == 1:
        for case in range(len(moved)):
            target[case] = moved[case]
        return
    if len(movers) * len(moved) <= _READS_PER_WRITE * len(target):
        for index in range(len(movers)):
            stop = moves.offset[movers[index + 1]] if index + 1 < len(movers) else len(target)
            own = target[moves.offset[movers[index]] : stop]
            _pick_listed(moved, packing, movers[index], moves.outcome_by_row, own)
        return
    for outcome in movers:
        cursor[outcome] = moves.offset[outcome]
    for word in moved:
        own_outcome = moves.outcome_by_row[row_of(word, packing)]
        if own_outcome == DIVIDED:
            for outcome in movers:
                target[unsigned(cursor[unsigned(outcome)])] = word
                cursor[unsigned(outcome)] += 1
        else:
            target[unsigned(cursor[unsigned(own_outcome)])] = word
            cursor[unsigned(own_outcome)] += 1
