"""Choosing each class's rules by the bits that it takes to send them, and ordering the classes."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gainratio._runtime.jit import read_only
from gainratio._runtime.threads import Workers, heed_stop
from gainratio.data.cases import Cases
from gainratio.learn.rules.bitsets import CaseBits
from gainratio.learn.rules.search import cheapest_sets
from gainratio.learn.rules.search_kernels import BIT, ClassRules
from gainratio.learn.rules.table import Conditions, RuleTable
from gainratio.model.by_class import stretches
from gainratio.model.information import first_best, first_best_by_row
from gainratio.model.numeric import TIE, Floats, Ints, Longs
from gainratio.model.options import Options


def log_factorials(most: int) -> Floats:
    return np.log2(np.arange(most + 1).clip(1)).cumsum()


def condition_bits(
    cases: Cases, conditions: Conditions, redundancy: float, workers: Workers
) -> Floats:
    """By condition: the bits that name its attribute, and those that name its branch."""
    attributes, total = cases.schema.attributes, math.fsum(cases.class_weights())

    def branch_bits(attribute: int) -> float:
        if attributes[attribute].is_categorical:
            codes = cases.column(attribute) + np.int64(1)
            return _bits(np.bincount(codes, cases.weights)[1:] / total)
        if attributes[attribute].is_continuous:
            values = np.sort(cases.column(attribute))
            known = values[: values.searchsorted(np.nan)]
            distinct = np.count_nonzero(known[1:] != known[:-1]) + bool(len(known))
            distinct += len(known) < len(values)
            return 1 + math.log2(distinct) / 2 if distinct > 1 else 0.0
        return 0.0

    steps = cases.n_rows * len(attributes)
    branches = np.array(workers.map(branch_bits, range(len(attributes)), steps))
    test_bits = _bits(branches / (branches.sum() or 1)) / redundancy
    n_values = np.array([len(attribute.values) for attribute in attributes])
    tested = conditions.attribute
    return test_bits + np.where(conditions.grouped, n_values[tested], branches[tested])


def rule_bits(rules: RuleTable, by_condition: Floats) -> Floats:
    """The order of a rule's conditions says nothing, which saves bits."""
    orders = log_factorials(rules.size.max(initial=0))[rules.size]
    return rules.sums(by_condition) + np.log2(rules.size) - orders


def _bits(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())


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
    by_class = _rules_by_class(rules, bits, condition_bits)
    found = cheapest_sets(by_class, options, bits)
    codes = [
        ClassCode(class_rules.label, len(class_rules.stop), best.length.item())
        for class_rules, best in zip(by_class, found, strict=True)
    ]
    chosen = rules.take(np.concatenate([np.empty(0, np.bool_), *(best.chosen for best in found)]))
    class_rank, default = _order_classes(chosen, bits)
    order = np.lexsort((chosen.number, _ranks(chosen.error), class_rank[chosen.label]))
    return Selection(candidates, codes, chosen.take(order), default)


def _rules_by_class(rules: RuleTable, bits: CaseBits, condition_bits: Floats) -> list[ClassRules]:
    """The rules come by class."""
    covers, costs = bits.covers(rules), rule_bits(rules, condition_bits)
    stop = np.where(rules.void, covers.start[:-1], covers.start[1:])
    costs = np.rint(costs.clip(max=MOST_RULE_BITS / max(1, len(rules))) / BIT).astype(np.int64)
    ends = rules.label.searchsorted(np.arange(len(bits.class_weights) + 1)).tolist()
    log_factorial = log_factorials(len(rules))
    return [
        ClassRules(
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
    """Each class's index in the order, and the default class."""
    n_classes, tie = len(bits.class_weights), bits.ticks.tie
    labels, line = np.unique(rules.label, return_inverse=True)
    covers, line = bits.covers(rules.take(~rules.void)), line[~rules.void]
    # The union of each class's rules, as the words in which it has any case.
    keys = line.repeat(np.diff(covers.start)) * bits.n_words + covers.word
    order = keys.argsort(kind="stable")
    first = np.flatnonzero(np.diff(keys[order], prepend=-1))
    line, word = keys[order[first]] // bits.n_words, covers.word[order[first]]
    union = np.bitwise_or.reduceat(covers.bits[order], first)
    ends = line.searchsorted(np.arange(len(labels) + 1))
    alarms = np.flatnonzero(bits.word_class[word] != labels[line])
    alarms = alarms[word[alarms].argsort(kind="stable")]
    by_word = word[alarms].searchsorted(np.arange(bits.n_words + 1))
    wrong, uncovered = np.zeros(len(labels), np.int64), bits.layout.present.copy()

    def count_alarms(words: Ints, among: Longs, sign: int) -> None:
        sizes = by_word[words + 1] - by_word[words]
        own = alarms[stretches(by_word[words], sizes)]
        np.add.at(wrong, line[own], sign * bits.weigh(word[own], union[own] & among.repeat(sizes)))

    every_word = np.arange(bits.n_words, dtype=np.int32)
    count_alarms(every_word, uncovered, 1)
    rank, left, best = np.zeros(n_classes, np.int64), np.arange(len(labels)), np.zeros(1, np.int32)
    find_best = first_best_by_row.for_steps(len(labels) ** 2)
    for turn in range(len(labels)):
        heed_stop()
        find_best(read_only(-bits.weights(wrong[left])[None]), tie * bits.ticks.tick, best)
        index, left = left[best[0]], np.delete(left, best[0])
        rank[labels[index]], own = turn, slice(ends[index], ends[index + 1])
        count_alarms(word[own], uncovered[word[own]] & union[own], -1)
        uncovered[word[own]] &= ~union[own]
    counts = np.zeros(n_classes, np.int64)
    np.add.at(counts, bits.word_class, bits.weigh(every_word, uncovered))
    most = np.flatnonzero(counts >= counts.max() - tie)
    return rank, int(most[first_best(bits.class_weights[most], tie)])


def _ranks(errors: Floats) -> Longs:
    """Errors that count as equal have one rank."""
    distinct, index = np.unique(errors, return_inverse=True)
    return (np.diff(distinct, prepend=-1) > TIE).cumsum()[index]
