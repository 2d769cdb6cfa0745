"""What each rule of an ordered list does to the cases, and dropping those that do harm."""

from typing import NamedTuple

from gainratio._runtime.jit import EntryPoint, kernel
from gainratio.learn.rules.bitset_kernels import BitLayout, Covers, weigh
from gainratio.model.numeric import Flags, Ints, Longs

NO_RULE = -1


class RuleCounts(NamedTuple):
    """Weights in ticks, by rule. The default is the last rule, and covers every case."""

    label: Ints
    dropped: Flags
    better: Longs
    worse: Longs


class CoversByWord(NamedTuple):
    """The covers turned around: for each word, the rules that cover any of it, in order."""

    start: Longs
    rule: Ints
    bits: Longs
    word_class: Ints
    first_bits: Longs
    """Room for one word's rules."""


@EntryPoint
def count_rules(
    layout: BitLayout, covers: Covers, by_word: CoversByWord, rule_counts: RuleCounts
) -> None:
    """Fill `by_word`, whose `start` comes as the stop of each word, then the zeroed counts."""
    for rule in range(len(covers.start) - 2, -1, -1):
        for entry in range(covers.start[rule], covers.start[rule + 1]):
            by_word.start[covers.word[entry]] -= 1
            index = by_word.start[covers.word[entry]]
            by_word.rule[index], by_word.bits[index] = rule, covers.bits[entry]
    for word in range(len(layout.present)):
        _count_word(layout, by_word, word, 1, rule_counts)


@EntryPoint
def drop_harmful_rule(
    layout: BitLayout, covers: Covers, by_word: CoversByWord, tie: int, rule_counts: RuleCounts
) -> int:
    """Drop the first rule that makes more cases worse than better, and say which, or NO_RULE."""
    for rule in range(len(rule_counts.label) - 1):
        if rule_counts.worse[rule] > rule_counts.better[rule] + tie:
            for sign in range(-1, 2, 2):
                for entry in range(covers.start[rule], covers.start[rule + 1]):
                    _count_word(layout, by_word, covers.word[entry], sign, rule_counts)
                rule_counts.dropped[rule] = True
            return rule
    return NO_RULE


@EntryPoint
def find_decided(covers: Covers, dropped: Flags, undecided: Longs, decided: Longs) -> None:
    """For each entry of the covers, find the cases that no earlier rule has."""
    for rule in range(len(dropped)):
        for entry in range(covers.start[rule], covers.start[rule + 1]):
            word = covers.word[entry]
            decided[entry] = 0 if dropped[rule] else covers.bits[entry] & undecided[word]
            undecided[word] &= ~decided[entry]


@kernel
def _count_word(
    layout: BitLayout, by_word: CoversByWord, word: int, sign: int, rule_counts: RuleCounts
) -> None:
    """Add a word's cases to the counts (`sign` is 1), or take them out (-1)."""
    start, stop, truth = by_word.start[word], by_word.start[word + 1], by_word.word_class[word]
    undecided = layout.present[word]
    for index in range(start, stop):
        bits = 0 if rule_counts.dropped[by_word.rule[index]] else by_word.bits[index]
        by_word.first_bits[index - start] = bits & undecided
        undecided &= ~bits
    right_later = undecided
    for index in range(stop - 1, start - 1, -1):
        rule, decided = by_word.rule[index], by_word.first_bits[index - start]
        if rule_counts.dropped[rule]:
            continue
        if rule_counts.label[rule] == truth:
            rule_counts.better[rule] += sign * weigh(layout, word, decided & ~right_later)
            right_later |= by_word.bits[index]
        else:
            rule_counts.worse[rule] += sign * weigh(layout, word, decided & right_later)
            right_later &= ~by_word.bits[index]
