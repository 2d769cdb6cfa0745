"""Sets of cases as bits, and the cases that fail a condition or meet a rule.

Each class starts a new word, so a word's cases are all right or all wrong for a rule:

    word    |   0    |   1    |   2    |   3    |
    class   |aaaaaaaa|aaaaa...|bbbbbbbb|bb......|
"""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.intrinsics import count_bits, lowest_bit
from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel, unsigned
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.tree import NONE
from gainratio.predict.routing import Router, branch_of
from gainratio.predict.rule_kernels import find_slots


class BitLayout(NamedTuple):
    """Where the cases are, and their weights in ticks."""

    present: Longs
    first_word: Longs
    """By class, with the end after the last."""
    word_weight: Longs
    """The weight of each case in a word, unless there is a `bit_weight`."""
    bit_weight: Longs
    """Empty unless the cases of one word differ in weight."""


class SlotIndex(NamedTuple):
    """The cases in order of slot, one attribute after another. A condition rules out spans of it.

    A bitset for every condition would take tests x cases. Instead each attribute has a few
    checkpoints: two of them give most of a span, and its ends are marked case by case.
    """

    bits: Ints
    checkpoint: Longs
    before: Longs
    """By checkpoint, the cases of its attribute that come before it."""
    first_span: Longs
    """By condition."""
    spans: Longs
    """Each one's start and stop, and the first and last checkpoint within it."""


class Covers(NamedTuple):
    """Each rule's cases, without the words that hold none."""

    start: Longs
    word: Ints
    bits: Longs


@inline_kernel
def weigh(layout: BitLayout, word: int, bits: int) -> int:
    if not len(layout.bit_weight):
        return count_bits(bits) * layout.word_weight[unsigned(word)]
    weight = 0
    while bits:
        weight += layout.bit_weight[unsigned(64 * word + lowest_bit(bits))]
        bits &= bits - 1
    return weight


@kernel
def weigh_common(layout: BitLayout, one: Longs, other: Longs, start: int, stop: int) -> int:
    """The weight of the cases in both sets, within some words."""
    one, other, word_weight = one[start:stop], other[start:stop], layout.word_weight[start:stop]
    weight = 0
    if len(layout.bit_weight):
        for word in range(len(one)):
            weight += weigh(layout, start + word, one[word] & other[word])
    else:
        for word in range(len(one)):
            weight += count_bits(one[word] & other[word]) * word_weight[word]
    return weight


@EntryPoint
def sort_by_slot(
    values: Floats, thresholds: Floats, bit_of: Ints, slots: Ints, first: Longs, bits: Ints
) -> None:
    """List the cases' bits by slot, and leave where each slot starts in the zeroed `first`."""
    n_slots = len(first) - 1
    find_slots(values, thresholds, n_slots, slots)
    for row in range(len(values)):
        first[unsigned(slots[row])] += 1
    for slot in range(n_slots):
        first[slot + 1] += first[slot]
    for row in range(len(values)):
        slot = unsigned(slots[row])
        first[slot] -= 1
        bits[unsigned(first[slot])] = bit_of[row]


@EntryPoint
def fill_checkpoints(bits: Ints, checkpoint: Longs, before: Longs) -> None:
    """`before` starts out zeroed."""
    for index in range(1, len(checkpoint)):
        line, earlier = before[index], before[index - 1]
        for word in range(len(line)):
            line[word] = earlier[word]
        _mark(bits[checkpoint[index - 1] : checkpoint[index]], line)


@inline_kernel
def _mark(bits: Ints, line: Longs) -> None:
    for index in range(len(bits)):
        line[unsigned(bits[index] >> 6)] |= np.int64(1) << (bits[index] & 63)


@kernel
def mark_failures(slot_index: SlotIndex, condition: int, line: Longs) -> None:
    """Add the cases that fail a condition to a set."""
    for span in range(slot_index.first_span[condition], slot_index.first_span[condition + 1]):
        start, stop = slot_index.spans[span, 0], slot_index.spans[span, 1]
        first, last = slot_index.spans[span, 2], slot_index.spans[span, 3]
        if first < last:
            low, high = slot_index.before[first], slot_index.before[last]
            for word in range(len(line)):
                line[word] |= low[word] ^ high[word]
            _mark(slot_index.bits[start : slot_index.checkpoint[first]], line)
            start = slot_index.checkpoint[last]
        _mark(slot_index.bits[start:stop], line)


@EntryPoint
def list_covers(
    layout: BitLayout,
    slot_index: SlotIndex,
    first: Longs,
    conditions: Ints,
    failed: Longs,
    covers: Covers,
) -> None:
    """Rule `r` has `conditions[first[r] : first[r + 1]]`."""
    present, size = layout.present, 0
    for rule in range(len(first) - 1):
        for word in range(len(failed)):
            failed[word] = ~present[word]
        for index in range(first[rule], first[rule + 1]):
            mark_failures(slot_index, conditions[index], failed)
        for word in range(len(failed)):
            covers.word[unsigned(size)], covers.bits[unsigned(size)] = word, ~failed[word]
            size += failed[word] != -1
        covers.start[rule + 1] = size


@EntryPoint
def weigh_each(layout: BitLayout, words: Ints, bits: Longs, weights: Longs) -> None:
    for entry in range(len(words)):
        weights[entry] = weigh(layout, words[entry], bits[entry])


@EntryPoint
def number_depth_first(parent: Ints, sizes: Ints, depth: Ints, number: Ints) -> None:
    """The nodes come breadth first. `sizes` starts as ones, and the others as zeros."""
    for node in range(len(parent) - 1, 0, -1):
        sizes[parent[node]] += sizes[node]
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + 1
        is_first = parent[node - 1] != parent[node]
        number[node] = number[parent[node]] + 1 if is_first else number[node - 1] + sizes[node - 1]


@EntryPoint
def find_stops(router: Router, values: Floats, stops_at: Ints) -> None:
    """The node where each row stops: a leaf, or the first test that it has no branch at."""
    tests = router.tests
    for row in range(len(stops_at)):
        node = 0
        while tests.attribute[node] != NONE:
            branch = branch_of(tests, node, values[tests.attribute[node], row])
            if branch == NONE:
                break
            node = tests.first_child[node] + branch
        stops_at[row] = node
