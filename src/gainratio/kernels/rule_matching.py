"""Finding the first rule that covers a row, 64 rules at a time."""

from typing import NamedTuple

from gainratio.kernels.bits import lowest_bit
from gainratio.kernels.jit import EntryPoint, unsigned
from gainratio.kernels.rule_slots import find_slots
from gainratio.model.arrays import Floats, Ints, Longs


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
    matcher: Matcher, values: Floats, undecided: int, slots: Ints, places: Ints
) -> None:
    """Give each row whose place is `undecided` the first of these rules that covers it."""
    first_threshold, first_slot = matcher.first_threshold, matcher.first_slot
    for line in range(len(values)):
        thresholds = matcher.thresholds[first_threshold[line] : first_threshold[line + 1]]
        find_slots(values[line], thresholds, first_slot[line + 1] - first_slot[line], slots[line])
    for row in range(len(places)):
        if places[row] != undecided:
            continue
        for word in range(len(matcher.accepting)):
            accepting = matcher.accepting[word]
            covering = accepting[-1]
            for line in range(len(values)):
                covering &= accepting[unsigned(first_slot[line] + slots[line, row])]
            if covering:
                places[row] = matcher.first_rule + 64 * word + lowest_bit(covering)
                break
