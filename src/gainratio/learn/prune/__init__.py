"""Pruning by the method that the options name, and the two methods that need no kernel."""

import math

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.tree.draft import Draft
from gainratio.model.by_class import ByClass
from gainratio.model.numeric import TIE, Flags, Floats, weight_tie
from gainratio.model.options import Options
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import sum_upwards
from gainratio.predict.probabilities import class_weights_by_leaf


def prune(draft: Draft, options: Options, workers: Workers, validation: Cases | None) -> Draft:
    if options.pruning == "pessimistic":
        return prune_pessimistically(draft, draft.ranked.cases.weights, options, workers)
    if options.pruning == "chi_square":
        return draft.with_leaves_at(leaves_by_chi_square(draft.to_tree(), options.significance)[0])
    if validation is not None and validation.n_rows:
        tree = draft.to_tree(options.algorithm == "id3")
        return draft.with_leaves_at(leaves_by_validation(tree, validation)[0])
    return draft


def leaves_by_validation(tree: Tree, validation: Cases) -> tuple[Flags, ByClass, Floats]:
    """Find the subtrees that a leaf equals or beats on the validation cases (Quinlan 1987).

    Returns, by node: whether it ends as a leaf, its validation counts, and its subtrees' errors.
    """
    reached = sum_upwards(tree, class_weights_by_leaf(tree, validation))
    tie = weight_tie(float(validation.weights.sum()))
    below, cut = np.zeros(tree.size), np.zeros(tree.size, np.bool_)
    wrong = reached.sums() - reached[np.arange(tree.size), tree.label]
    for level in reversed(tree.levels):
        as_leaf = wrong[level]
        cut[level] = (tree.tests.attribute[level] == NONE) | (as_leaf <= below[level] + tie)
        if level.start:
            np.add.at(below, tree.parent[level], np.where(cut[level], as_leaf, below[level]))
    return cut, reached, below


def leaves_by_chi_square(tree: Tree, significance: float) -> tuple[Flags, Floats, Floats, Floats]:
    """Find, from the leaves up, the tests whose branches and classes are not clearly related.

    Returns, by node: whether it ends as a leaf, the statistic, its freedom, and p (NaN if untried).
    """
    statistic, freedom = _chi_square(tree)
    is_leaf, p = tree.tests.attribute == NONE, np.full(tree.size, np.nan)
    for node in np.flatnonzero(~is_leaf)[::-1].tolist():
        children = tree.children(node)
        if is_leaf[children.start : children.stop].all():
            p[node] = _upper_tail(statistic[node], int(freedom[node]))
            is_leaf[node] = p[node] > significance + TIE
    return is_leaf, statistic, freedom, p


def _chi_square(tree: Tree) -> tuple[Floats, Floats]:
    """Each test's statistic and degrees of freedom, leaving out empty branches and classes."""
    counts, parent, weight = tree.counts, tree.parent[1:], tree.weight[1:]
    above = np.maximum(tree.parent[counts.row], 0)
    expected = tree.weight[counts.row] * tree.distribution[above, counts.label]
    squares = (counts.value - expected) ** 2
    terms = np.divide(squares, expected, out=np.zeros_like(expected), where=expected > 0)
    # A class that a branch lacks adds all that was expected of it.
    is_lacking = counts.sizes[1:] < counts.sizes[parent]
    by_branch = counts.sums(terms)[1:] + np.where(is_lacking, weight - counts.sums(expected)[1:], 0)
    freedom = (np.bincount(parent, weight > 0, tree.size) - 1) * (counts.sizes - 1)
    return np.bincount(parent, by_branch, tree.size).astype(np.float64), freedom.astype(np.float64)


def _upper_tail(statistic: float, freedom: int) -> float:
    """The chance of a chi-square this large: a finite sum, as the degrees of freedom are whole."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    odd = freedom % 2
    powers = (k + odd / 2 for k in range(freedom // 2))
    terms = sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
    return terms + odd * math.erfc(math.sqrt(half))
