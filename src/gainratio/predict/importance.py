"""How much each attribute contributes to a fitted model."""

import numpy as np

from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import TIE, Floats
from gainratio.model.rules import RuleSet
from gainratio.model.tree import NONE, Tree


def importances(model: Model) -> Floats:
    """Each attribute's importance. They sum to 1, or are all 0 if no test gains anything."""
    predictor, n_attributes = model.predictor, len(model.schema.attributes)
    if isinstance(predictor, Tree):
        return _of_tree(predictor, n_attributes)
    if isinstance(predictor, Ensemble):
        by_tree = np.array([_of_tree(tree, n_attributes) for tree in predictor.trees])
        return _shares(np.array(predictor.votes) @ by_tree)
    return _of_rules(predictor, n_attributes)


def ranked_importances(model: Model) -> dict[str, float]:
    """The importances by name, from the largest down, without those of 0."""
    shares, attributes = importances(model), model.schema.attributes
    order = np.argsort(-shares, kind="stable")
    return {attributes[at].name: float(shares[at]) for at in order if shares[at] > 0}


def _of_tree(tree: Tree, n_attributes: int) -> Floats:
    """The information that the tests on each attribute gain, over the training weight."""
    counts = tree.counts
    information = -counts.sums(counts.value * np.log2(counts.value / tree.weight[counts.row]))
    gains = information - np.bincount(tree.parent[1:], information[1:], tree.size)
    gaining = (tree.tests.attribute != NONE) & (gains > TIE * tree.weight)
    totals = np.bincount(tree.tests.attribute[gaining], gains[gaining], n_attributes)
    return _shares(totals.astype(np.float64))


def _of_rules(rule_set: RuleSet, n_attributes: int) -> Floats:
    """The cases that each rule covers rightly, shared equally among the attributes it tests."""
    totals = np.zeros(n_attributes)
    for rule in rule_set.rules:
        if tested := list({condition.attribute for condition in rule.conditions}):
            totals[tested] += rule.counts[rule.label] / len(tested)
    return _shares(totals)


def _shares(totals: Floats) -> Floats:
    return totals / totals.sum() if totals.any() else totals
