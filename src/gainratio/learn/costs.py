"""Misclassification costs: the matrix, and how it steers learning.

A model is learned from cases that are weighted by what it costs to get their class wrong. Its
counts are then turned back into real cases, so that its probabilities stay probabilities.
"""

from dataclasses import dataclass, replace

import numpy as np

from gainratio.data.cases import Cases
from gainratio.data.weights import rounded_if_whole
from gainratio.model.by_class import ClassRow
from gainratio.model.estimates import confidence_at, extra_errors
from gainratio.model.fitted import Ensemble, Predictor
from gainratio.model.numeric import Floats
from gainratio.model.options import OPTIONS, Options
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import sum_upwards, with_counts

LEAST_MISS_COST = 1e-6
"""As a part of the highest. A class that costs nothing to miss must still be counted."""


@dataclass(frozen=True, eq=False)
class CostWeighting:
    factors: Floats
    """What each class's weights are multiplied by."""
    losses: Floats
    """The cost of each answer, by true class, for a unit of the new weight. An error averages 1."""

    @classmethod
    def of(cls, costs: Floats, cases: Cases) -> "CostWeighting":
        totals = cases.class_weights()
        regrets = costs - costs.min(axis=1, keepdims=True)
        # A wrong answer is about as likely as its class is common.
        others = totals * (1 - np.eye(len(totals)))
        other_weight = np.where(others.any(axis=1), others.sum(axis=1), 1)
        miss_costs = (regrets * others).sum(axis=1) / other_weight
        miss_costs = np.maximum(miss_costs, LEAST_MISS_COST * miss_costs[totals > 0].max() or 1)
        # A costly case is no more evidence than any other, so the weights sum to the effective size
        # of the sample (Kish's). Keeping the total would have pruning trust such cases too much.
        factors = miss_costs * ((miss_costs @ totals) / (miss_costs**2 @ totals))
        # Rounded, as seeded folds follow from the weights' every bit.
        return cls(np.array([float(f"{f:.12g}") for f in factors]), regrets / miss_costs[:, None])

    def weighted(self, cases: Cases) -> Cases:
        return replace(cases, weights=cases.weights * self.factors[cases.classes])


def with_real_counts(
    predictor: Predictor, factors: Floats, options: Options, *, real_odds: bool
) -> Predictor:
    """Undo a weighting of the classes. With `real_odds`, also in a rule's probabilities."""
    if isinstance(predictor, Ensemble):
        return replace(predictor, trees=tuple(_tree(t, factors, options) for t in predictor.trees))
    if isinstance(predictor, Tree):
        return _tree(predictor, factors, options)
    *rules, default = (_rule(it, factors, options, real_odds) for it in predictor.with_default)
    return RuleSet(tuple(rules), default)


def _tree(tree: Tree, factors: Floats, options: Options) -> Tree:
    # Summed afresh, since dividing by a tiny factor magnifies the rounding of divided cases.
    counts = tree.counts
    counts = sum_upwards(tree, counts.with_values(counts.value / factors[counts.label]))
    tree = with_counts(tree, counts.with_values(rounded_if_whole(counts.value)))
    if (
        options.pruning != "pessimistic"
        or options.algorithm not in OPTIONS["confidence"].algorithms
    ):
        return tree
    confidence = confidence_at(options.confidence)
    leaves = (tree.weight * (tree.tests.attribute == NONE)).tolist()
    extra = [
        extra_errors(n, e, confidence) for n, e in zip(leaves, tree.errors.tolist(), strict=True)
    ]
    return replace(tree, errors=tree.errors + extra)


def _rule(rule: Rule, factors: Floats, options: Options, real_odds: bool) -> Rule:
    rule = replace(rule, counts=ClassRow.of(rounded_if_whole(rule.counts / factors)))
    if real_odds:
        odds = rule.probabilities / factors
        rule = replace(rule, probabilities=ClassRow.of(odds / odds.sum()))
    if not rule.covered:
        return rule
    errors = rule.wrong + extra_errors(rule.covered, rule.wrong, confidence_at(options.confidence))
    return replace(rule, error=errors / rule.covered)
