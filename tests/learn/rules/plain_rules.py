"""Rule induction by its definition, a case at a time. Nothing here is shared with the product."""

import math
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from made_models import leaf_paths

TIE = 1e-9
LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class PlainRule(NamedTuple):
    number: int
    conditions: tuple
    label: int
    error: float


def extra(n, e, level):
    if e < 1e-6:
        return n * (1 - level ** (1 / n))
    if e < 0.9999:
        return extra(n, 0, level) + e * (extra(n, 1, level) - extra(n, 0, level))
    if e + 0.5 >= n - TIE:
        return 0.67 * (n - e)
    h, z2 = e + 0.5, np.interp(level, LEVELS, DEVIATES) ** 2
    return n * (h + z2 / 2 + math.sqrt(z2 * (h * (1 - h / n) + z2 / 4))) / (n + z2) - e


def fisher(a, b, c, d):
    """The chance of `a` or more right among the rule's `a + b` cases. Weights must be whole."""
    a, b, c, d = map(round, (a, b, c, d))
    ways = (math.comb(a + c, k) * math.comb(b + d, a + b - k) for k in range(a, a + b + 1))
    return Fraction(sum(ways), math.comb(a + b + c + d, a + b))


def exception_bits(n, e, x):
    if x <= 1e-6:
        return 0 if e <= TIE else 1e6
    if x >= n - 1e-6:
        return 0 if e >= n - TIE else 1e6
    return -e * math.log2(x / n) - (n - e) * math.log2(1 - x / n)


def entropy_terms(shares):
    return -sum(share * math.log2(share) for share in shares if share > 0)


class PlainLearner:
    def __init__(self, cases, options):
        self.options, self.attributes = options, cases.schema.attributes
        self.values = cases.values(range(len(self.attributes)), 0, cases.n_rows)
        self.classes, self.weights = cases.classes, cases.weights
        self.labels, self.total = range(len(cases.schema.classes)), cases.weights.sum()
        self.branch_bits = [self._branch_bits(a) for a in range(len(self.attributes))]
        self._meets = {}

    def meets(self, conditions):
        covered = np.ones(len(self.classes), bool)
        for condition in conditions:
            if condition not in self._meets:
                column = self.values[condition.attribute].tolist()
                self._meets[condition] = np.array(list(map(condition.holds, column)))
            covered &= self._meets[condition]
        return covered

    def covers(self, rules):
        covered = np.zeros(len(self.classes), bool)
        for rule in rules:
            covered |= self.meets(rule.conditions) & (rule.error <= 0.7 + TIE)
        return covered

    def right_and_wrong(self, covered, label):
        own = self.classes == label
        return self.weights[covered & own].sum(), self.weights[covered & ~own].sum()

    def candidates(self, tree):
        rules = []
        for leaf, path in leaf_paths(tree):
            if tree.weight[leaf] >= 1 - TIE:
                rule = self._pruned(list(path), int(tree.label[leaf]))
                rules += [rule] if rule else []
        return self.numbered(rules)

    def numbered(self, rules):
        distinct = {}
        for rule in rules:
            key = rule.label, frozenset(rule.conditions)
            distinct.setdefault(key, rule._replace(number=len(distinct) + 1))
        return list(distinct.values())

    def _pruned(self, conditions, label):
        default = 1 - (self.weights[self.classes == label].sum() + 1) / (self.total + 2)
        level = self.options.fisher_level

        def figures(conditions):
            right, wrong = self.right_and_wrong(self.meets(conditions), label)
            if not (n := right + wrong):
                return default, 0, 0, 0
            return (wrong + extra(n, wrong, self.options.confidence)) / n, wrong / n, right, wrong

        while conditions:
            pess, plain, right, wrong = figures(conditions)
            others = [figures(conditions[:k] + conditions[k + 1 :]) for k in range(len(conditions))]
            if not any(
                p <= pess + TIE
                or rate <= plain + TIE
                or (level and fisher(right, wrong, r - right, w - wrong) > level + TIE)
                for p, rate, r, w in others
            ):
                break
            lowest = min(p for p, *_ in others)
            del conditions[max(k for k, (p, *_) in enumerate(others) if p <= lowest + TIE)]
        error = figures(conditions)[0]
        if not conditions or error >= default - TIE:
            return None
        conditions.sort(key=lambda c: (c.attribute, c.above or c.up_to or 0))
        return PlainRule(0, tuple(conditions), label, error)

    def _branch_bits(self, attribute):
        column = self.values[attribute]
        if self.attributes[attribute].is_continuous:
            distinct = len({str(value + 0.0) for value in column})
            return 1 + math.log2(distinct) / 2 if distinct > 1 else 0
        codes = range(len(self.attributes[attribute].values))
        return entropy_terms(self.weights[column == code].sum() / self.total for code in codes)

    def _rule_bits(self, rule):
        shares = [bits / sum(self.branch_bits) for bits in self.branch_bits]
        c, test_bits = len(rule.conditions), entropy_terms(shares) / self.options.redundancy
        branches = sum(
            len(self.attributes[it.attribute].values)
            if it.grouped
            else self.branch_bits[it.attribute]
            for it in rule.conditions
        )
        return c * test_bits + branches + math.log2(c) - math.log2(math.factorial(c))

    def code_length(self, rules, label):
        covered = self.covers(rules)
        (tp, fp), fn = (
            self.right_and_wrong(covered, label),
            self.right_and_wrong(~covered, label)[0],
        )
        n, half = tp + fp, (fp + fn) / 2
        x, y = (half, fn) if n > self.total / 2 + TIE else (fp, half)
        theory = sum(map(self._rule_bits, rules)) - math.log2(math.factorial(len(rules)))
        exceptions = exception_bits(n, fp, x) + exception_bits(self.total - n, fn, y)
        return theory / 2 + math.log2(self.total) + exceptions

    def cheapest(self, candidates):
        """Of every set of one class's candidates, the first best."""
        best, shortest = [], math.inf
        for number in range(2 ** len(candidates)):
            rules = [rule for place, rule in enumerate(candidates) if number >> place & 1]
            if (length := self.code_length(rules, candidates[0].label)) < shortest - TIE:
                best, shortest = rules, length
        return best

    def ordered(self, chosen):
        """The rules in order, and the default class."""
        left = {k: own for k in self.labels if (own := [r for r in chosen if r.label == k])}
        rules = []
        while left:
            fresh = {k: self.covers(own) & ~self.covers(rules) for k, own in left.items()}
            label = min(left, key=lambda k: round(self.right_and_wrong(fresh[k], k)[1], 8))
            rules += sorted(left.pop(label), key=lambda rule: (round(rule.error, 10), rule.number))
        sets = ~self.covers(rules), self.meets([])
        standing = [[round(self.right_and_wrong(it, k)[0], 8) for it in sets] for k in self.labels]
        return rules, standing.index(max(standing))

    def without_harmful(self, rules, default):
        rules = [rule for rule in rules if rule.error <= 0.7 + TIE]
        while True:
            covers, advantage = [self.meets(rule.conditions) for rule in rules], Counter()
            for case, (truth, weight) in enumerate(zip(self.classes, self.weights, strict=True)):
                if firing := [r for r, cover in zip(rules, covers, strict=True) if cover[case]]:
                    first, second, *_ = *(rule.label for rule in firing), default
                    advantage[firing[0]] += weight * (int(first == truth) - int(second == truth))
            harmful = [rule for rule in rules if advantage[rule] < -TIE]
            if not harmful:
                return rules
            rules.remove(harmful[0])
