"""From the path to each leaf to a rule, by removing conditions one at a time.

Removing a condition adds the cases that fail it and no other. So each case's number of failed
conditions is kept, in binary, with a bitset for each digit. A removal counts down, and only the
cases that come down to one failure have to be looked at.

The thresholds that bound one attribute from one side form a *chain*, tighter further down. Only a
chain's two tightest are counted, since a case that fails a third fails those two as well.
"""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel, unsigned
from gainratio.learn.rules.bitset_kernels import (
    BitLayout,
    SlotIndex,
    mark_failures,
    weigh,
    weigh_common,
)
from gainratio.learn.rules.removal_kernels import (
    KEEP_ALL,
    RuleTest,
    pessimistic_rate,
    weakest_condition,
)
from gainratio.model.numeric import TIE, Floats, Ints, Longs

NO_LEVEL = NO_CHAIN = -1
LOW_DIGITS = 4
"""These are counted in one pass, as the passes are bound by memory."""
SPARSE_PART = 6
"""With fewer than one word in this many to read, picking them out beats reading all."""
FEW_CASES_PART = 2
"""With fewer cases than one for this many words, counting them singly beats a pass."""


class Paths(NamedTuple):
    """A tree, by node."""

    parent: Ints
    depth: Ints
    condition: Ints
    chain: Ints
    """The attribute and side of the condition, as one number, or NO_CHAIN."""
    label: Ints
    key: Longs
    """Random, so that the sum of some nodes' keys stands for the set of them."""


class RuleScratch(NamedTuple):
    """One thread's room to work in. All of it starts as zeros."""

    path: Ints
    failing: Longs
    """By level of the path, the cases that fail its condition."""
    path_looser: Ints
    """By level, the nearest one above it in its chain."""
    looser: Ints
    tighter: Ints
    """Its neighbours in the chain, among the conditions that are left."""
    between: Longs
    path_digits: Longs
    digits: Longs
    carry: Longs
    near: Longs
    """The cases that have just come down to one failure."""
    near_words: Ints
    levels: Ints
    """The levels whose conditions are left; the next two go by index in this list."""
    more_right: Longs
    more_wrong: Longs
    seen: Longs
    """Keys of the rules that earlier leaves have passed through, as far as there is room."""


class PrunedPaths(NamedTuple):
    """By leaf. One that gives no rule, or is sure to repeat an earlier one, has no conditions."""

    size: Longs
    conditions: Ints
    error: Floats


@EntryPoint
def prune_paths(
    layout: BitLayout,
    slot_index: SlotIndex,
    paths: Paths,
    leaves: Ints,
    depth: int,
    default: Floats,
    rule_test: RuleTest,
    scratch: RuleScratch,
    pruned: PrunedPaths,
) -> None:
    """The leaves come depth first, after one at `depth`. `default` has the errors to beat."""
    size = 0
    for index in range(len(leaves)):
        leaf = leaves[index]
        _move_to(slot_index, paths, leaf, depth, scratch)
        depth, label = paths.depth[leaf], paths.label[leaf]
        left, error = _prune(
            layout, slot_index, paths, depth, label, default[label], rule_test, scratch
        )
        pruned.size[index], pruned.error[index] = left * (error < default[label] - TIE), error
        for kept in range(pruned.size[index]):
            pruned.conditions[size] = paths.condition[scratch.path[scratch.levels[kept]]]
            size += 1


@inline_kernel
def _move_to(
    slot_index: SlotIndex, paths: Paths, leaf: int, old_depth: int, scratch: RuleScratch
) -> None:
    """Take the old path's own conditions out of the count, and put the new one's in."""
    node, shared = leaf, paths.depth[leaf]
    while shared and (shared > old_depth or scratch.path[shared - 1] != node):
        shared -= 1
        scratch.path[shared], node = node, paths.parent[node]
    for level in range(old_depth - 1, shared - 1, -1):
        third = _third(scratch.path_looser, level)
        _count_failing(scratch.path_digits, level, third, -1, scratch)
    for level in range(shared, paths.depth[leaf]):
        failing = scratch.failing[level]
        for word in range(len(failing)):
            failing[word] = 0
        mark_failures(slot_index, paths.condition[scratch.path[level]], failing)
        chain = paths.chain[scratch.path[level]]
        above = NO_LEVEL if chain == NO_CHAIN else level - 1
        while above != NO_LEVEL and paths.chain[scratch.path[above]] != chain:
            above -= 1
        scratch.path_looser[level] = above
        third = _third(scratch.path_looser, level)
        _count_failing(scratch.path_digits, level, third, 0, scratch)


@inline_kernel
def _third(looser: Ints, tightest: int) -> int:
    second = looser[tightest]
    return NO_LEVEL if second == NO_LEVEL else int(looser[second])


@inline_kernel
def _count_failing(digits: Longs, level: int, looser: int, down: int, scratch: RuleScratch) -> None:
    """Count the cases that fail a level's condition, but not a looser one's, if there is one."""
    cases = scratch.failing[level]
    if looser != NO_LEVEL:
        between, failing_both = scratch.between, scratch.failing[looser]
        for word in range(len(between)):
            between[word] = cases[word] & ~failing_both[word]
        cases = between
    _count(digits, cases, down, scratch)


@kernel
def _count(digits: Longs, cases: Longs, down: int, scratch: RuleScratch) -> None:
    """Count some cases up by one (`down` is 0) or down (-1). Those that come to 1 are `near`."""
    carry, near, up = scratch.carry, scratch.near, ~down
    ones, twos, fours, eights = digits[0], digits[1], digits[2], digits[3]
    for word in range(len(cases)):
        one = ones[word] ^ cases[word]
        to_twos = cases[word] & (one ^ up)
        two = twos[word] ^ to_twos
        to_fours = to_twos & (two ^ up)
        four = fours[word] ^ to_fours
        to_eights = to_fours & (four ^ up)
        eight = eights[word] ^ to_eights
        near[word] = cases[word] & one & ~(two | four | eight)
        carry[word] = to_eights & (eight ^ up)
        ones[word], twos[word], fours[word], eights[word] = one, two, four, eight
    for power in range(LOW_DIGITS, len(digits)):
        line = digits[power]
        for word in range(len(line)):
            digit = line[word] ^ carry[word]
            line[word] = digit
            near[word] &= ~digit
            carry[word] &= digit ^ up


@inline_kernel
def _prune(
    layout: BitLayout,
    slot_index: SlotIndex,
    paths: Paths,
    depth: int,
    label: int,
    default: float,
    rule_test: RuleTest,
    scratch: RuleScratch,
) -> tuple[int, float]:
    """How many conditions are left, and the rule's error."""
    left, n_digits, key = depth, LOW_DIGITS, paths.key[0] * label
    while left >> n_digits:
        n_digits += 1
    for level in range(depth):
        scratch.levels[level], scratch.more_right[level], scratch.more_wrong[level] = level, 0, 0
        key += paths.key[scratch.path[level]]
        scratch.looser[level], scratch.tighter[level] = scratch.path_looser[level], NO_LEVEL
        if scratch.looser[level] != NO_LEVEL:
            scratch.tighter[scratch.looser[level]] = level
    right, wrong = _start(layout, label, n_digits, scratch)
    # So many at the front are known to add no case, and only the last of them can be weakest.
    idle = _credit_near_cases(layout, label, left, scratch)
    while left:
        first, more_right, more_wrong = max(0, idle - 1), scratch.more_right, scratch.more_wrong
        index = weakest_condition(
            right, wrong, more_right[first:left], more_wrong[first:left], default, rule_test
        )
        if index == KEEP_ALL:
            break
        index += first
        idle = min(idle, index)
        level = scratch.levels[index]
        right, wrong = right + more_right[index], wrong + more_wrong[index]
        key -= paths.key[scratch.path[level]]
        if scratch.seen[key & (len(scratch.seen) - 1)] == key:
            return 0, default
        scratch.seen[key & (len(scratch.seen) - 1)] = key
        left -= 1
        for later in range(index, left):
            scratch.levels[later] = scratch.levels[later + 1]
            more_right[later], more_wrong[later] = more_right[later + 1], more_wrong[later + 1]
        is_counted, third = _unlink(level, scratch)
        digits = scratch.digits[:n_digits]
        start, stop = _cases_between(slot_index, paths, level, third, scratch)
        if is_counted and start <= stop and FEW_CASES_PART * (stop - start) <= len(scratch.near):
            for bit in slot_index.bits[start:stop]:
                idle = min(idle, _count_case_down(layout, digits, bit, label, left, scratch))
        elif is_counted:
            _count_failing(digits, level, third, -1, scratch)
            idle = min(idle, _credit_near_cases(layout, label, left, scratch))
        if n_digits > LOW_DIGITS and not left >> (n_digits - 1):
            n_digits -= 1
    return left, pessimistic_rate(right, wrong, default, rule_test)


@inline_kernel
def _unlink(level: int, scratch: RuleScratch) -> tuple[bool, int]:
    """Take a level out of its chain. Returns whether it was counted, and the one that now is."""
    looser, tighter = scratch.looser[level], scratch.tighter[level]
    third = _third(scratch.looser, level if tighter == NO_LEVEL else tighter)
    if looser != NO_LEVEL:
        scratch.tighter[looser] = tighter
    if tighter == NO_LEVEL:
        return True, third
    scratch.looser[tighter] = looser
    return scratch.tighter[tighter] == NO_LEVEL, third


@inline_kernel
def _cases_between(
    slot_index: SlotIndex, paths: Paths, level: int, looser: int, scratch: RuleScratch
) -> tuple[int, int]:
    """Where the slot index lists the cases of `_count_failing`; (1, 0) if not in one run."""
    if looser == NO_LEVEL:
        return 1, 0
    own = slot_index.first_span[paths.condition[scratch.path[level]]]
    other = slot_index.first_span[paths.condition[scratch.path[looser]]]
    spans = slot_index.spans
    if paths.chain[scratch.path[level]] & 1:  # a lower bound, which the low values fail
        return int(spans[other, 1]), int(spans[own, 1])
    return int(spans[own + 1, 0]), int(spans[other + 1, 0])


@inline_kernel
def _count_case_down(
    layout: BitLayout, digits: Longs, bit: int, label: int, left: int, scratch: RuleScratch
) -> int:
    """Count one case down. If it fails one condition now, credit that and give its index."""
    word, case = bit >> 6, np.int64(1) << (bit & 63)
    borrow, several = case, 0
    for power in range(len(digits)):
        digits[power, word] ^= borrow
        borrow &= digits[power, word]
        several |= digits[power, word] if power else 0
    if not case & digits[0, word] & ~several:
        return left
    index = left - 1
    while not scratch.failing[scratch.levels[index], word] & case:
        index -= 1
    if layout.first_word[label] <= word < layout.first_word[label + 1]:
        scratch.more_right[index] += weigh(layout, word, int(case))
    else:
        scratch.more_wrong[index] += weigh(layout, word, int(case))
    return index


@inline_kernel
def _start(layout: BitLayout, label: int, n_digits: int, scratch: RuleScratch) -> tuple[int, int]:
    """Copy the path's count, and weigh the right and wrong cases that meet all its conditions."""
    several, near = scratch.carry, scratch.near
    for word in range(len(several)):
        several[word] = 0
    for power in range(1, n_digits):
        line, source = scratch.digits[power], scratch.path_digits[power]
        for word in range(len(line)):
            line[word] = source[word]
            several[word] |= source[word]
    line, source, covered = scratch.digits[0], scratch.path_digits[0], several
    for word in range(len(line)):
        line[word] = source[word]
        near[word] = source[word] & ~several[word]
        covered[word] = ~(source[word] | several[word])
    start, stop = layout.first_word[label], layout.first_word[label + 1]
    right = weigh_common(layout, covered, layout.present, start, stop)
    return right, weigh_common(layout, covered, layout.present, 0, len(covered)) - right


@inline_kernel
def _credit_near_cases(layout: BitLayout, label: int, left: int, scratch: RuleScratch) -> int:
    """Add each near case to the one condition that it fails, and give the first that got any."""
    near, words = scratch.near, scratch.near_words
    start, stop = layout.first_word[label], layout.first_word[label + 1]
    n_words = 0
    for word in range(len(near)):
        n_words += near[word] != 0
    if not n_words:
        return left
    is_sparse, own_start, own_stop = n_words * SPARSE_PART <= len(near), 0, 0
    if is_sparse:
        own_start = _list_words(near, 0, start, words, 0)
        own_stop = _list_words(near, start, stop, words, own_start)
        _list_words(near, stop, len(near), words, own_stop)
        owed = _weigh_at(layout, near, near, words[:n_words])
    else:
        owed = weigh_common(layout, near, near, 0, len(near))
    while owed:
        left -= 1
        failing = scratch.failing[scratch.levels[left]]
        if is_sparse:
            right = _weigh_at(layout, near, failing, words[own_start:own_stop])
            wrong = _weigh_at(layout, near, failing, words[:own_start])
            wrong += _weigh_at(layout, near, failing, words[own_stop:n_words])
        else:
            right = weigh_common(layout, near, failing, start, stop)
            wrong = weigh_common(layout, near, failing, 0, start)
            wrong += weigh_common(layout, near, failing, stop, len(near))
        scratch.more_right[left] += right
        scratch.more_wrong[left] += wrong
        owed -= right + wrong
    return left


@inline_kernel
def _list_words(cases: Longs, start: int, stop: int, words: Ints, size: int) -> int:
    for word in range(start, stop):
        words[unsigned(size)] = word
        size += cases[unsigned(word)] != 0
    return size


@inline_kernel
def _weigh_at(layout: BitLayout, one: Longs, other: Longs, words: Ints) -> int:
    weight = 0
    for index in range(len(words)):
        word = words[index]
        weight += weigh(layout, word, one[unsigned(word)] & other[unsigned(word)])
    return weight
