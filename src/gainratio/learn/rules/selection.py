"""Choosing each class's rules by code length, and putting the classes in order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gainratio.kernels.measures import first_best
from gainratio.kernels.rule_coding import BIT, Pool
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.coding import log_factorials, rule_bits
from gainratio.learn.rules.search import cheapest_sets
from gainratio.learn.rules.table import RuleTable
from gainratio.model.arrays import Floats, Longs
from gainratio.model.options import Options
from gainratio.model.ties import TIE

MOST_RULE_BITS = 2.0**26
"""For all the candidates, so that their sum fits in a word."""


class ClassCode(NamedTuple):
    label: int
    n_candidates: int
    length: float


class Selection(NamedTuple):
    candidates: RuleTable
    codes: list[ClassCode]
    """For each class that has candidates."""
    rules: RuleTable
    """In the order in which they are tried."""
    default: int


def select(
    candidates: RuleTable, bits: CaseBits, condition_bits: Floats, options: Options
) -> Selection:
    rules = candidates.take(np.argsort(candidates.label, kind="stable"))
    pools = _pools(rules, bits, condition_bits)
    found = cheapest_sets(pools, options, bits)
    codes = [
        ClassCode(pool.label, len(pool.stop), best.length.item())
        for pool, best in zip(pools, found, strict=True)
    ]
    chosen = rules.take(np.concatenate([np.empty(0, np.bool_), *(best.chosen for best in found)]))
    class_rank, default = _order_classes(chosen, bits)
    order = np.lexsort((chosen.number, _ranks(chosen.error), class_rank[chosen.label]))
    return Selection(candidates, codes, chosen.take(order), default)


def _pools(rules: RuleTable, bits: CaseBits, condition_bits: Floats) -> list[Pool]:
    """The rules come by class."""
    covers, costs = bits.covers(rules), rule_bits(rules, condition_bits)
    stop = np.where(rules.void, covers.start[:-1], covers.start[1:])
    costs = np.rint(costs.clip(max=MOST_RULE_BITS / max(1, len(rules))) / BIT).astype(np.int64)
    ends = rules.label.searchsorted(np.arange(len(bits.class_weights) + 1)).tolist()
    log_factorial = log_factorials(len(rules))
    return [
        Pool(
            bits.layout,
            covers._replace(start=covers.start[first:end]),
            stop[first:end],
            label,
            costs[first:end],
            log_factorial,
            int(bits.class_weights[label]),
            int(bits.class_weights.sum()),
            bits.ticks.tick,
        )
        for label, (first, end) in enumerate(pairwise(ends))
        if first < end
    ]


def _order_classes(rules: RuleTable, bits: CaseBits) -> tuple[Longs, int]:
    """Each class's place in the order, and the default class."""
    n_classes, tie = len(bits.class_weights), bits.ticks.tie
    labels, line = np.unique(rules.label, return_inverse=True)
    covers, line = bits.covers(rules.take(~rules.void)), line[~rules.void]
    unions = np.zeros((len(labels), bits.n_words), np.int64)
    np.bitwise_or.at(unions, (np.repeat(line, np.diff(covers.start)), covers.word), covers.bits)
    uncovered, rank = bits.layout.present.copy(), np.zeros(n_classes, np.int64)

    def false_alarms(among: Longs) -> Longs:
        counts = bits.counts_among(unions, among)
        return counts.sum(axis=1) - counts[np.arange(len(labels)), labels]

    left, wrong = list(range(len(labels))), false_alarms(uncovered)
    for turn in range(len(labels)):
        place = left.pop(first_best(-wrong[left], tie))
        rank[labels[place]] = turn
        wrong -= false_alarms(uncovered & unions[place])
        uncovered &= ~unions[place]
    [counts] = bits.counts_among(uncovered[None], uncovered)
    most = np.flatnonzero(counts >= counts.max() - tie)
    return rank, int(most[first_best(bits.class_weights[most], tie)])


def _ranks(errors: Floats) -> Longs:
    """Errors that count as equal have one rank."""
    distinct, place = np.unique(errors, return_inverse=True)
    return (np.diff(distinct, prepend=-1) > TIE).cumsum()[place]
