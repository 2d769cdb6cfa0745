"""Boosting: each tree is grown with more weight on the cases that the last one got wrong."""

import math
from dataclasses import replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.compact import AlphaSearch, best_alphas
from gainratio.learn.folds import Cv, inner_folds
from gainratio.learn.prune.pessimistic import prune_pessimistically
from gainratio.learn.tree.two_way import TwoWayGrower
from gainratio.model.answers import decide
from gainratio.model.fitted import Ensemble
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import Options
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import tree_probabilities

STEP = 0.8
"""How far the weight of a tree's errors is raised towards the share that would make it useless."""
CASES_PER_ALPHA = 4
"""A branch needs this many times the cost-complexity alpha that suits a single tree best."""
LARGEST_BRANCH_NEEDED = 0.1
"""But no more than this part of all the cases."""


def learn_boosted(
    cases: Cases, options: Options, workers: Workers, losses: Floats, cv: Cv
) -> Ensemble:
    """Learn the trees and their votes, stopping at one that is perfect or no better than chance."""
    grower, quiet = TwoWayGrower.of(cases, workers), Workers(workers.n_jobs)
    total, weights = float(cases.weights.sum()), cases.weights
    min_cases = _min_cases(AlphaSearch(grower, options, losses), cv, workers)
    options = replace(options, min_cases=min_cases, subtree_raising=False)
    chance = 1 - 1 / np.count_nonzero(cases.class_weights())
    trees: list[Tree] = []
    votes: list[float] = []
    for turn in range(options.n_estimators):
        workers.report("Boosting", turn / options.n_estimators)
        draft = prune_pessimistically(grower.grow(weights, options, quiet), weights, options, quiet)
        tree = grower.to_tree(draft)
        wrong = decide(tree_probabilities(tree, cases, quiet)) != cases.classes
        error = float(weights @ wrong) / total
        if error > chance - TIE and trees:
            break
        # With many classes, a tree that is wrong on half the weight still has something to say.
        useless = max(0.5, min(2 * error, chance))
        trees.append(tree)
        votes.append(_log_odds(useless, total) - _log_odds(error, total))
        if not wrong.any() or error > chance - TIE:
            break
        # Adding to the errors, where AdaBoost multiplies, keeps a few noisy cases from taking over.
        moved = STEP * (useless - error)
        added = cases.weights * (moved * total / (cases.weights @ wrong))
        weights = np.where(wrong, weights + added, weights * (1 - moved / (1 - error)))
    if len(trees) == 1 or all(tree.size == 1 for tree in trees):
        return Ensemble((trees[0],), (1.0,))
    return Ensemble(tuple(trees), tuple(round(vote / sum(votes), 12) for vote in votes))


def _min_cases(search: AlphaSearch, cv: Cv, workers: Workers) -> float:
    """The least weight of a branch. With small ones, the later trees would learn the noise."""
    ranked, options = search.grower.ranked, search.options
    _, risks = search.pooled(search.run(inner_folds(ranked, cv, options.random_state), workers))
    needed = CASES_PER_ALPHA * search.alphas[best_alphas(risks)[0]]
    return max(options.min_cases, min(needed, LARGEST_BRANCH_NEEDED * ranked.ticks.total_weight))


def _log_odds(share: float, total: float) -> float:
    """With half a case more on each side, to keep them finite."""
    return math.log((share * total + 0.5) / ((1 - share) * total + 0.5))
