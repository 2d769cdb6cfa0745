"""Choosing each class's rules by code length, and putting the classes in order."""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from gainratio.kernels.measures import first_best
from gainratio.kernels.rule_coding import BIT, Pool
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.candidates import Candidate
from gainratio.learn.rules.coding import log_factorials, rule_bits
from gainratio.learn.rules.search import cheapest_sets
from gainratio.model.arrays import Floats
from gainratio.model.options import Options
from gainratio.model.ties import TIE

MOST_RULE_BITS = 2.0**26
"""For all of a class's candidates, so that their sum fits in a word."""


class ClassRules(NamedTuple):
    label: int
    n_candidates: int
    code_length: float
    chosen: list[Candidate]


class Selection(NamedTuple):
    candidates: list[Candidate]
    classes: list[ClassRules]
    """Those that have candidates."""
    rules: list[Candidate]
    """In the order in which they are tried."""
    default: int


def select(
    candidates: list[Candidate], bits: CaseBits, condition_bits: Floats, options: Options
) -> Selection:
    classes = _choose(candidates, bits, condition_bits, options)
    rules, default = _order([it for it in classes if it.chosen], bits)
    return Selection(candidates, classes, rules, default)


def _choose(
    candidates: list[Candidate], bits: CaseBits, condition_bits: Floats, options: Options
) -> list[ClassRules]:
    rules = sorted(candidates, key=lambda rule: rule.label)
    conditions = [rule.conditions for rule in rules]
    covers, costs = bits.covers(conditions), rule_bits(conditions, condition_bits)
    stop = np.where([rule.is_void for rule in rules], covers.start[:-1], covers.start[1:])
    labels, firsts = np.unique([rule.label for rule in rules], return_index=True)
    parts = [slice(*ends) for ends in pairwise([*firsts.tolist(), len(rules)])]
    log_factorial = log_factorials(len(rules))
    pools = [
        Pool(
            bits.layout,
            covers._replace(start=covers.start[part]),
            stop[part],
            label,
            np.rint(costs[part].clip(max=MOST_RULE_BITS / len(stop[part])) / BIT).astype(np.int64),
            log_factorial,
            int(bits.class_weights[label]),
            int(bits.class_weights.sum()),
            bits.ticks.tick,
        )
        for label, part in zip(labels.tolist(), parts, strict=True)
    ]
    found = cheapest_sets(pools, options, bits.workers)
    return [
        ClassRules(pool.label, len(chosen), float(length[0]), list(compress(rules[part], chosen)))
        for pool, part, (length, chosen) in zip(pools, parts, found, strict=True)
    ]


def _order(classes: Sequence[ClassRules], bits: CaseBits) -> tuple[list[Candidate], int]:
    """The rules in order, and the default class."""
    unions = np.zeros((len(classes), bits.n_words), np.int64)
    for union, (*_, chosen) in zip(unions, classes, strict=True):
        covers = bits.covers([rule.conditions for rule in chosen if not rule.is_void])
        np.bitwise_or.at(union, covers.word, covers.bits)
    uncovered, tie = bits.layout.present.copy(), bits.ticks.tie
    left, rules = list(range(len(classes))), []
    labels = np.array([it.label for it in classes], np.int64)
    while left:
        counts = bits.counts_among(unions[left], uncovered)
        wrong = counts.sum(axis=1) - counts[np.arange(len(left)), labels[left]]
        place = left.pop(first_best(-wrong, tie))
        uncovered &= ~unions[place]
        rules += _by_error(classes[place].chosen)
    [counts] = bits.counts_among(uncovered[None], uncovered)
    return rules, first_best(
        np.where(counts >= counts.max() - tie, bits.class_weights, -tie - 1), tie
    )


def _by_error(rules: list[Candidate]) -> list[Candidate]:
    """By rising error, and among equals by number."""
    levels, level = {}, -1.0
    for error in sorted(rule.error for rule in rules):
        levels[error] = level = level if error <= level + TIE else error
    return sorted(rules, key=lambda rule: (levels[rule.error], rule.number))
