"""How answers take a case through a tree or a rule set, pausing wherever one is missing."""

import math
from collections.abc import Mapping
from heapq import nlargest
from itertools import pairwise

import numpy as np

from gainratio.infer.consult_answers import Answer, Chances, Span
from gainratio.infer.consult_decision import Decision, Reason, decision_from, reason_for
from gainratio.kernels.estimates import confidence_at, extra_errors
from gainratio.kernels.routing import branch_of, share_below
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Kind
from gainratio.model.ties import TIE
from gainratio.model.tree import NONE, Tree

Answers = Mapping[int, Answer]

NEGLIGIBLE_SHARE = 0.01
"""The classic dialogue does not follow a side of a threshold that gets no more than this."""
LIKELY = 0.5
"""A rule that is less likely to apply is given up."""
LEAST_CERTAINTY = 0.3
"""What a rule must exceed to decide, unless it surely applies and the dialogue is not classic."""
MOST_REASONS = 8


class TreeFlow:
    """Weight 1 flows down, depth first in branch order."""

    def __init__(self, model: Model, tree: Tree, classic: bool) -> None:
        self.model, self.tree, self.classic = model, tree, classic
        self.pending = [(0, 1.0)]
        self.reached: dict[int, float] = {}

    @property
    def place(self) -> int:
        return self.pending[-1][0]

    def advance(self, answers: Answers) -> int | None:
        """Go on as far as the answers allow, and return the attribute needed next, if any."""
        while self.pending:
            node, weight = self.pending[-1]
            attribute = int(self.tree.tests.attribute[node])
            if attribute != NONE and attribute not in answers:
                return attribute
            self.pending.pop()
            if attribute == NONE:
                self.reached[node] = weight
                continue
            ways = zip(
                self.tree.children(node), self._shares(node, answers[attribute]), strict=True
            )
            self.pending += reversed(
                [(child, weight * share) for child, share in ways if share > 0]
            )
        return None

    def decision(self) -> Decision:
        tree, confidence = self.tree, confidence_at(self.model.options.confidence)
        sums, lows = np.zeros((2, tree.counts.shape[1]))
        for leaf, weight in self.reached.items():
            sums += weight * tree.distribution[leaf]
            if cases := float(tree.weight[leaf]):
                # Worked out afresh, as only pessimistic pruning leaves its estimates in the tree.
                errors = cases - float(tree.counts[leaf, tree.label[leaf]])
                errors += extra_errors(cases, errors, confidence)
                lows[tree.label[leaf]] += weight * (1 - errors / cases)
        heaviest = nlargest(MOST_REASONS, self.reached, key=self.reached.__getitem__)
        more_paths = len(self.reached) - len(heaviest)
        return decision_from(self.model, sums, lows, map(self._reason, heaviest), more_paths)

    def _reason(self, leaf: int) -> Reason:
        tree, node, path = self.tree, leaf, []
        while node:
            parent = int(tree.parent[node])
            path.append(tree.conditions(parent)[node - tree.children(parent).start])
            node = parent
        weight, cases = self.reached[leaf], float(tree.weight[leaf])
        return reason_for(self.model, reversed(path), tree.distribution[leaf], weight, cases)

    def _shares(self, node: int, answer: Answer) -> list[float]:
        """Each branch's part of the weight that has come to a test."""
        tree, children = self.tree, self.tree.children(node)
        if isinstance(answer, Span):
            return self._sides(node, answer)
        by_weight: list[float] = tree.share[children.start : children.stop].tolist()
        shares, divided = [0.0] * len(children), 0.0
        for value, chance in answer.by_code.items() if answer else [(math.nan, 1.0)]:
            branch = branch_of(tree.tests, node, value)
            if branch != NONE and tree.skips_empty and not by_weight[branch]:
                divided += chance
            elif branch != NONE:
                shares[branch] += chance
        # A value that a group test lacks cannot have come this way, so the others are scaled up.
        total = sum(shares) + divided
        if not total:
            return by_weight
        return [(own + divided * part) / total for own, part in zip(shares, by_weight, strict=True)]

    def _sides(self, node: int, span: Span) -> list[float]:
        tree = self.tree
        lower = upper = threshold = float(tree.tests.threshold[node])
        if tree.soft_bounds is not None and not math.isnan(tree.soft_bounds[node, 0]):
            lower, upper = tree.soft_bounds[node].tolist()
        attribute = self.model.schema.attributes[tree.tests.attribute[node]]
        below = _part_below(attribute, span, lower, threshold, upper)
        least = NEGLIGIBLE_SHARE + TIE if self.classic else 0.0
        return [share if share > least else 0.0 for share in (below, 1 - below)]


class RuleFlow:
    """The rules are tried in order, each a condition at a time."""

    def __init__(self, model: Model, rule_set: RuleSet, classic: bool) -> None:
        self.model, self.rule_set, self.classic = model, rule_set, classic
        self.place = 0
        self.chance = 1.0

    def advance(self, answers: Answers) -> int | None:
        """Go on as far as the answers allow, and return the attribute needed next, if any."""
        while self.place < len(self.rule_set.rules):
            rule, chance = self.rule_set.rules[self.place], 1.0
            for condition in rule.conditions:
                if condition.attribute not in answers:
                    return condition.attribute
                chance *= self._chance(condition, answers[condition.attribute])
                if chance < LIKELY - TIE:
                    break
            else:
                sure = chance >= 1 - TIE and not self.classic
                if sure or chance * (1 - rule.error) > LEAST_CERTAINTY + TIE:
                    self.chance = chance
                    break
            self.place += 1
        return None

    def decision(self) -> Decision:
        rule, chance = (*self.rule_set.rules, self.rule_set.default)[self.place], self.chance
        answer = np.array(rule.probabilities)
        lows = np.zeros(len(answer))
        lows[rule.label] = chance * (1 - rule.error)
        sums = chance * answer
        if not self.classic:
            lows = np.minimum(lows, sums)
        reason = reason_for(self.model, rule.conditions, answer, chance, rule.covered, rule.number)
        return decision_from(self.model, sums, lows, [reason])

    def _chance(self, condition: Condition, answer: Answer) -> float:
        if answer is None:
            return float(condition.or_unknown)
        if isinstance(answer, Chances):
            return sum(answer.by_code.get(code, 0.0) for code in condition.values or ())
        attribute = self.model.schema.attributes[condition.attribute]

        def below(threshold: float | None, without: float) -> float:
            if threshold is None:
                return without
            return _part_below(attribute, answer, threshold, threshold, threshold)

        return below(condition.up_to, 1.0) - below(condition.above, 0.0)


def _part_below(
    attribute: Attribute, span: Span, lower: float, threshold: float, upper: float
) -> float:
    """The mean of `share_below` over a span."""
    low, high = span.low, span.high
    if low == high:
        return share_below(low, lower, threshold, upper)
    if attribute.kind is Kind.DATE:  # a range of dates holds both its first and its last day
        low, high = low - 0.5, high + 0.5
        if lower == upper:
            lower = threshold = upper = float(np.floor(threshold)) + 0.5
    # The share is linear between these points, so each piece's mean is at its middle.
    points = [low, *(p for p in (lower, threshold, upper) if low < p < high), high]
    pieces = [(b - a, a + (b - a) / 2) for a, b in pairwise(points)]
    below = sum(width * share_below(middle, lower, threshold, upper) for width, middle in pieces)
    return below / sum(width for width, _ in pieces)
