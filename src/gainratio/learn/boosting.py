"""Boosting: each tree is grown with more weight on the cases that the last one got wrong.

On noisy data those weights distort the rates, so there they choose only the tests, and the leaves
count the real cases. The mean of the trees is then calibrated, with no link function.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.compact import AlphaSearch, best_alphas
from gainratio.learn.folds import Cv, Fold, inner_folds, shuffled
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.tree.two_way import TwoWayGrower
from gainratio.model.answers import Answers
from gainratio.model.by_class import parts_of
from gainratio.model.fitted import Ensemble
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import Options
from gainratio.model.tree import Tree
from gainratio.model.tree.edit import recount
from gainratio.model.tree.smoothing import with_smoothing
from gainratio.predict.probabilities import (
    class_weights_by_leaf,
    predicted_classes,
    tree_probabilities,
)

STEP = 0.8
"""How far the weight of a tree's errors is raised towards the share that would make it useless."""
CLEANNESS_POWER = 3
"""The boosted weights' part in the counts is this power of the part of the errors that the first
tree saves: nearly all on clean data, and none where no tree beats a lone leaf."""
MOST_SMOOTHING = 2
"""Less than a single tree's, as taking the mean smooths too."""
REFITS = 5
CASES_PER_ALPHA = 4
"""A branch needs this many times the alpha that suits a single tree best."""
LARGEST_BRANCH_NEEDED = 0.1
"""But no more than this part of all the cases."""


def learn_boosted(
    cases: Cases, options: Options, workers: Workers, losses: Floats | None, cv: Cv
) -> Ensemble:
    """Learn the trees, stopping early at one that makes no error or is no better than chance."""
    # In a fixed order, as the last bits of a sum of fractions depend on the order of the rows.
    order = shuffled(cases, options.random_state)
    cases = cases.take(order)
    if isinstance(cv, Sequence):
        cv = [Fold(fold.grown[order], fold.held_out[order]) for fold in cv]
    grower, quiet = TwoWayGrower.of(cases, workers), Workers(workers.n_jobs)
    search = AlphaSearch(grower, replace(options, min_cases=1), losses)
    min_cases = max(options.min_cases, _cases_needed(search, cv, workers))
    options = replace(options, min_cases=min_cases, subtree_raising=False)
    total, weights, totals = float(cases.weights.sum()), cases.weights, cases.class_weights()
    chance, lone_error = 1 - 1 / np.count_nonzero(totals), max(TIE, 1 - totals.max() / total)
    trees: list[Tree] = []
    votes: list[float] = []
    for turn in range(options.n_estimators):
        workers.report("Boosting", turn / options.n_estimators)
        draft = prune_pessimistically(grower.grow(weights, options, quiet), weights, options, quiet)
        tree = grower.to_tree(draft)
        wrong = predicted_classes(tree, cases, quiet) != cases.classes
        error = float(weights @ wrong) / total
        if not trees:
            boosted_part = max(0, 1 - error / lone_error) ** CLEANNESS_POWER
        elif error > chance - TIE:
            break
        counted = cases.weights + boosted_part * (weights - cases.weights)
        trees.append(_counted(tree, replace(cases, weights=counted)))
        # With many classes, a tree that is wrong on half the weight still has something to say.
        useless = max(0.5, min(2 * error, chance))
        votes.append(_log_odds(useless, total) - _log_odds(error, total))
        if not wrong.any() or error > chance - TIE:
            break
        # Adding to the errors, where AdaBoost multiplies, keeps a few noisy cases from taking over.
        moved = STEP * (useless - error)
        added = cases.weights * (moved * total / (cases.weights @ wrong))
        weights = np.where(wrong, weights + added, weights * (1 - moved / (1 - error)))
    if len(trees) == 1 or all(tree.size == 1 for tree in trees):
        return Ensemble((trees[0],), (1.0,))
    votes = [round(vote / sum(votes), 12) for vote in votes]
    if options.max_depth is not None:
        trees = _refitted(trees, votes, cases, quiet)
    return Ensemble(tuple(trees), tuple(votes))


def _counted(tree: Tree, cases: Cases) -> Tree:
    return with_smoothing(recount(tree, class_weights_by_leaf(tree, cases)), MOST_SMOOTHING)


def _likelihoods(tree: Tree, cases: Cases, workers: Workers) -> Floats:
    """The probability that a tree gives to each case's own class."""
    by_node, own = Answers(tree).probabilities, np.empty(cases.n_rows)
    for part in parts_of(cases.n_rows, by_node.n_classes):
        chances = tree_probabilities(tree, cases.part(part), workers, by_node)
        own[part] = chances[np.arange(len(chances)), cases.classes[part]]
    return own


def _refitted(trees: list[Tree], votes: list[float], cases: Cases, workers: Workers) -> list[Tree]:
    """Fit the leaves of shallow trees together, as the mean of their true rates says too little.

    By expectation-maximisation, each case counts most in the trees that find it most likely.
    """
    for _ in range(REFITS):
        voters = zip(trees, votes, strict=True)
        mean = sum(vote * _likelihoods(tree, cases, workers) for tree, vote in voters)
        shares = (_likelihoods(tree, cases, workers) / mean for tree in trees)
        trees = [
            _counted(tree, replace(cases, weights=cases.weights * share))
            for tree, share in zip(trees, shares, strict=True)
        ]
    return trees


def _log_odds(share: float, total: float) -> float:
    """The log odds of a share, with half a case more on each side to keep them finite."""
    return math.log((share * total + 0.5) / ((1 - share) * total + 0.5))


def _cases_needed(search: AlphaSearch, cv: Cv, workers: Workers) -> float:
    """The least weight of a branch. On noisy data, small branches would learn the noise."""
    ranked, options = search.grower.ranked, search.options
    _, risks = search.pooled(search.run(inner_folds(ranked, cv, options.random_state), workers))
    needed = CASES_PER_ALPHA * search.alphas[best_alphas(risks)[0]]
    return float(min(needed, LARGEST_BRANCH_NEEDED * ranked.ticks.total_weight))
