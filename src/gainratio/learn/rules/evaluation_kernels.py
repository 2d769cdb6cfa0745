"""What each rule of an ordered list does to the cases, and dropping those that do harm."""

from typing import NamedTuple

from gainratio._runtime.jit import EntryPoint, kernel
from gainratio.learn.rules.bitset_kernels import Covers, Layout, weigh
from gainratio.model.numeric import Flags, Ints, Longs

NO_RULE = -1


class Ledger(NamedTuple):
    """Weights in ticks, by rule. The default is the last rule, and covers every case."""

    label: Ints
    dropped: Flags
    decided: Longs
    """By rule, then class."""
    better: Longs
    worse: Longs


class Ballots(NamedTuple):
    """The covers turned around: for each word, the rules that cover any of it, in order."""

    start: Longs
    rule: Ints
    bits: Longs
    word_class: Ints
    first_bits: Longs
    """Room for one word's rules."""


@EntryPoint
def open_ledger(layout: Layout, covers: Covers, ballots: Ballots, ledger: Ledger) -> None:
    """Fill the ballots, whose `start` comes as each word's stop, and then the zeroed ledger."""
    for rule in range(len(covers.start) - 2, -1, -1):
        for entry in range(covers.start[rule], covers.start[rule + 1]):
            ballots.start[covers.word[entry]] -= 1
            place = ballots.start[covers.word[entry]]
            ballots.rule[place], ballots.bits[place] = rule, covers.bits[entry]
    for word in range(len(layout.present)):
        _enter(layout, ballots, word, 1, ledger)


@EntryPoint
def drop_harmful_rule(
    layout: Layout, covers: Covers, ballots: Ballots, tie: int, ledger: Ledger
) -> int:
    """Drop the first rule that makes more cases worse than better, and say which, or NO_RULE."""
    for rule in range(len(ledger.label) - 1):
        if ledger.worse[rule] > ledger.better[rule] + tie:
            for sign in range(-1, 2, 2):
                for entry in range(covers.start[rule], covers.start[rule + 1]):
                    _enter(layout, ballots, covers.word[entry], sign, ledger)
                ledger.dropped[rule] = True
            return rule
    return NO_RULE


@kernel
def _enter(layout: Layout, ballots: Ballots, word: int, sign: int, ledger: Ledger) -> None:
    """Add a word's cases to the ledger (`sign` is 1), or take them out (-1)."""
    start, stop, truth = ballots.start[word], ballots.start[word + 1], ballots.word_class[word]
    undecided = layout.present[word]
    for place in range(start, stop):
        bits = 0 if ledger.dropped[ballots.rule[place]] else ballots.bits[place]
        ballots.first_bits[place - start] = bits & undecided
        undecided &= ~bits
    right_later = undecided
    for place in range(stop - 1, start - 1, -1):
        rule, decided = ballots.rule[place], ballots.first_bits[place - start]
        if ledger.dropped[rule]:
            continue
        ledger.decided[rule, truth] += sign * weigh(layout, word, decided)
        if ledger.label[rule] == truth:
            ledger.better[rule] += sign * weigh(layout, word, decided & ~right_later)
            right_later |= ballots.bits[place]
        else:
            ledger.worse[rule] += sign * weigh(layout, word, decided & right_later)
            right_later &= ~ballots.bits[place]
