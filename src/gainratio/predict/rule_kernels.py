"""Finding the first rule that covers a row, 64 rules at a time.

A *slot* is a stretch of an attribute's values that no condition tells apart.
"""

import math
from typing import NamedTuple

from gainratio._runtime.intrinsics import lowest_bit
from gainratio._runtime.jit import EntryPoint, kernel, unsigned
from gainratio.model.numeric import Floats, Ints, Longs


@kernel
def find_slots(values: Floats, thresholds: Floats, n_slots: int, slots: Ints) -> None:
    """The last slot if a value is unknown, else the thresholds below it or, if none, its code."""
    size, are_codes = len(thresholds) + 1, len(thresholds) == 0 and n_slots > 1
    for row in range(len(values)):
        slots[row] = int(values[row]) if are_codes and not math.isnan(values[row]) else 0
    while size > 1:  # a binary search for all the rows at once, which has no branch to guess
        half = size >> 1
        for row in range(len(values)):
            slots[row] += half * (thresholds[unsigned(slots[row] + half - 1)] < values[row])
        size -= half
    for row in range(len(values)):
        slots[row] = n_slots - 1 if math.isnan(values[row]) else slots[row]


class Matcher(NamedTuple):
    """A run of rules, as the rules that accept each slot of each attribute."""

    first_rule: int
    thresholds: Floats
    first_threshold: Longs
    first_slot: Longs
    accepting: Longs
    """By word of rules, then slot. The last slot is of no attribute, and has every rule."""


@EntryPoint
def match_rules(
    matcher: Matcher, values: Floats, undecided: int, slots: Ints, indices: Ints
) -> None:
    """Give each row whose index is `undecided` the first of these rules that covers it."""
    first_threshold, first_slot = matcher.first_threshold, matcher.first_slot
    for line in range(len(values)):
        thresholds = matcher.thresholds[first_threshold[line] : first_threshold[line + 1]]
        find_slots(values[line], thresholds, first_slot[line + 1] - first_slot[line], slots[line])
    for row in range(len(indices)):
        if indices[row] != undecided:
            continue
        for word in range(len(matcher.accepting)):
            accepting = matcher.accepting[word]
            covering = accepting[-1]
            for line in range(len(values)):
                covering &= accepting[unsigned(first_slot[line] + slots[line, row])]
            if covering:
                indices[row] = matcher.first_rule + 64 * word + lowest_bit(covering)
                break
