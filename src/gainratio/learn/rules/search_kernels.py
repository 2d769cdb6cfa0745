"""The code length of a set of one class's rules, and the search for the shortest."""

from typing import NamedTuple

import numpy as np

from gainratio._runtime.intrinsics import log2
from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel, unsigned
from gainratio.learn.rules.bitset_kernels import BitLayout, Covers, weigh
from gainratio.model.numeric import TIE, Flags, Floats, Longs

NOTHING = 1e-6
IMPOSSIBLE = 1e6
RIGHT, WRONG, SIZE, RULE_BITS = range(4)
BIT = 2.0**-36
"""The unit in which rules' bits are summed: whole numbers do not drift as rules come and go."""


class ClassRules(NamedTuple):
    """One class's candidates. Weights are in ticks."""

    layout: BitLayout
    covers: Covers
    stop: Longs
    """Where each cover ends: at its start if the rule is void."""
    label: int
    rule_bits: Longs
    log_factorial: Floats
    class_weight: int
    total_weight: int
    tick: float


class ChosenRules(NamedTuple):
    """A set of the candidates. It starts empty, as zeros."""

    chosen: Flags
    sums: Longs
    digits: Longs
    """By word, each case's number of covering rules in binary, with a word for each digit."""
    covered: Longs
    shared: Longs
    """The cases that several rules cover."""


@inline_kernel
def length_after(
    class_rules: ClassRules, choice: ChosenRules, rule: int, sign: int, right: int, wrong: int
) -> float:
    """The code length if a rule with these weights of its own came (1), went (-1) or stayed (0)."""
    sums = choice.sums
    right, wrong = sums[RIGHT] + sign * right, sums[WRONG] + sign * wrong
    size, rule_bits = sums[SIZE] + sign, sums[RULE_BITS] + sign * class_rules.rule_bits[rule]
    total, covered = class_rules.total_weight * class_rules.tick, (right + wrong) * class_rules.tick
    uncovered = (class_rules.total_weight - right - wrong) * class_rules.tick
    false_alarms, misses = (
        wrong * class_rules.tick,
        (class_rules.class_weight - right) * class_rules.tick,
    )
    half = (false_alarms + misses) / 2
    covers_most = covered > total / 2 + TIE
    return (
        (rule_bits * BIT - class_rules.log_factorial[size]) / 2
        + log2(total)
        + _exception_bits(covered, false_alarms, half if covers_most else false_alarms)
        + _exception_bits(uncovered, misses, misses if covers_most else half)
    )


@inline_kernel
def _exception_bits(n: float, errors: float, expected: float) -> float:
    if expected <= NOTHING:
        return 0.0 if errors <= TIE else IMPOSSIBLE
    if expected >= n - NOTHING:
        return 0.0 if errors >= n - TIE else IMPOSSIBLE
    return -errors * log2(expected / n) - (n - errors) * log2(1 - expected / n)


@inline_kernel
def own_weights(class_rules: ClassRules, choice: ChosenRules, rule: int) -> tuple[int, int]:
    """The right and wrong cases that a rule covers and no other chosen rule does."""
    others = choice.shared if choice.chosen[rule] else choice.covered
    entries = slice(class_rules.covers.start[rule], class_rules.stop[rule])
    words, bits = class_rules.covers.word[entries], class_rules.covers.bits[entries]
    start, stop = (
        class_rules.layout.first_word[class_rules.label],
        class_rules.layout.first_word[class_rules.label + 1],
    )
    right = total = 0
    for entry in range(len(words)):
        word = words[entry]
        weight = weigh(class_rules.layout, word, bits[entry] & ~others[unsigned(word)])
        total += weight
        right += weight * ((start <= word) & (word < stop))
    return right, total - right


@kernel
def toggle(class_rules: ClassRules, choice: ChosenRules, rule: int, right: int, wrong: int) -> None:
    """Add a rule with these weights of its own to the set, or take it out."""
    sums, sign = choice.sums, -1 if choice.chosen[rule] else 1
    sums[RIGHT] += sign * right
    sums[WRONG] += sign * wrong
    sums[SIZE] += sign
    sums[RULE_BITS] += sign * class_rules.rule_bits[rule]
    choice.chosen[rule] = sign > 0
    up = -1 if sign > 0 else 0
    for entry in range(class_rules.covers.start[rule], class_rules.stop[rule]):
        word, carry = unsigned(class_rules.covers.word[entry]), class_rules.covers.bits[entry]
        lowest = choice.digits[word, 0] ^ carry
        choice.digits[word, 0], carry, shared = lowest, carry & (lowest ^ up), 0
        for power in range(1, choice.digits.shape[1]):
            digit = choice.digits[word, power] ^ carry
            choice.digits[word, power], carry, shared = digit, carry & (digit ^ up), shared | digit
        choice.covered[word], choice.shared[word] = lowest | shared, shared


MODULUS, _MULTIPLIER = 2**31 - 1, 48271
"""Park and Miller's generator, whose products fit in a word."""
CONTINUE = -1.0
_EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024)


class Sweeps(NamedTuple):
    """Passes over the candidates, in each of which every one may come or go."""

    share: Floats
    """Start afresh from a random set with this share of the candidates, or CONTINUE."""
    temperature: Floats
    """The mean of the loss in bits that a move may bring. At 0, sweep until no move gains."""
    seed: Longs


class CheapestSet(NamedTuple):
    length: Floats
    """Has one element."""
    chosen: Flags


@EntryPoint
def try_every_set(class_rules: ClassRules, choice: ChosenRules, best: CheapestSet) -> None:
    """Count in binary from the empty set."""
    for number in range(1 << len(best.chosen)):
        for rule in range(len(best.chosen)):
            _put(class_rules, choice, rule, number >> rule & 1 == 1)
        _keep_if_best(length_after(class_rules, choice, 0, 0, 0, 0), choice, best)


@EntryPoint
def anneal(class_rules: ClassRules, choice: ChosenRules, sweeps: Sweeps, best: CheapestSet) -> None:
    for sweep in range(len(sweeps.temperature)):
        share, temperature, random = (
            sweeps.share[sweep],
            sweeps.temperature[sweep],
            sweeps.seed[sweep],
        )
        if share != CONTINUE:
            for rule in range(len(best.chosen)):
                random = random * _MULTIPLIER % MODULUS
                _put(class_rules, choice, rule, random < share * MODULUS)
        length, again = length_after(class_rules, choice, 0, 0, 0, 0), True
        while again:
            again = False
            for rule in range(len(best.chosen)):
                right, wrong = own_weights(class_rules, choice, rule)
                sign = -1 if choice.chosen[rule] else 1
                new_length = length_after(class_rules, choice, rule, sign, right, wrong)
                random = random * _MULTIPLIER % MODULUS
                if new_length < length + temperature * _EXPONENTIAL[random & 1023] - TIE:
                    toggle(class_rules, choice, rule, right, wrong)
                    length, again = new_length, temperature == 0
        _keep_if_best(length, choice, best)


@inline_kernel
def _put(class_rules: ClassRules, choice: ChosenRules, rule: int, chosen: bool) -> None:
    if choice.chosen[rule] != chosen:
        right, wrong = own_weights(class_rules, choice, rule)
        toggle(class_rules, choice, rule, right, wrong)


@inline_kernel
def _keep_if_best(length: float, choice: ChosenRules, best: CheapestSet) -> None:
    if length < best.length[0] - TIE:
        best.length[0] = length
        for rule in range(len(best.chosen)):
            best.chosen[rule] = choice.chosen[rule]
