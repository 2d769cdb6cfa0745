"""Boosting: each tree is grown with more weight on the cases that those before it find unlikely.

The weights only choose a tree's tests. Its leaves then count the real cases, so that every tree
gives true rates, and so does their mean.
"""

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
from gainratio.model.edit import recount
from gainratio.model.fitted import Ensemble
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.smoothing import with_smoothing
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import class_weights_by_leaf, tree_probabilities

FOCUS = 1.5
"""A case's weight grows with this power of the probability that is given to the other classes."""
LEAST_MISS = 1e-4
STEADINESS = 16
"""Each weight is also drawn at random, with one part in this many as its variance."""
MOST_SMOOTHING = 2
"""Less than a single tree's, as taking the mean smooths too."""
REFITS = 5
CASES_PER_ALPHA = 2
"""A branch needs this many times the alpha that suits a single tree best."""
LARGEST_BRANCH_NEEDED = 0.05
"""But no more than this part of all the cases."""


def learn_boosted(
    cases: Cases, options: Options, workers: Workers, losses: Floats | None, cv: Cv
) -> Ensemble:
    """Learn the trees, which have equal votes. One that makes no error is the last."""
    # In a seeded order, so that neither the draws nor the sums depend on the order of the rows.
    order = shuffled(cases, options.random_state)
    cases = cases.take(order)
    if isinstance(cv, Sequence):
        cv = [Fold(fold.grown[order], fold.held_out[order]) for fold in cv]
    grower, quiet = TwoWayGrower.of(cases, workers), Workers(workers.n_jobs)
    search = AlphaSearch(grower, replace(options, min_cases=1), losses)
    min_cases = max(options.min_cases, _cases_needed(search, cv, workers))
    options = replace(options, min_cases=min_cases, subtree_raising=False)
    random = np.random.default_rng(options.random_state)
    weights, missed, trees = cases.weights, np.zeros(cases.n_rows), list[Tree]()
    for turn in range(options.n_estimators):
        workers.report("Boosting", turn / options.n_estimators)
        draft = prune_pessimistically(grower.grow(weights, options, quiet), weights, options, quiet)
        tree = _counted(grower.to_tree(draft), cases)
        trees.append(tree)
        if not turn and not tree.errors.any():
            break
        missed += 1 - _likelihoods(tree, cases, quiet)
        weights = _next_weights(cases.weights, missed / len(trees), random)
    if all(tree.size == 1 for tree in trees):
        trees = trees[:1]
    elif options.max_depth is not None and len(trees) > 1:
        trees = _refitted(trees, cases, quiet)
    return Ensemble(tuple(trees), (1 / len(trees),) * len(trees))


def _counted(tree: Tree, cases: Cases) -> Tree:
    return with_smoothing(recount(tree, class_weights_by_leaf(tree, cases)), MOST_SMOOTHING)


def _likelihoods(tree: Tree, cases: Cases, workers: Workers) -> Floats:
    """The probability that a tree gives to each case's own class."""
    by_node, own = Answers(tree).probabilities, np.empty(cases.n_rows)
    for part in parts_of(cases.n_rows, by_node.n_classes):
        chances = tree_probabilities(tree, cases.part(part), workers, by_node)
        own[part] = chances[np.arange(len(chances)), cases.classes[part]]
    return own


def _refitted(trees: list[Tree], cases: Cases, workers: Workers) -> list[Tree]:
    """Fit the leaves of shallow trees together, as the mean of their true rates says too little.

    By expectation-maximisation, each case counts most in the trees that find it most likely.
    """
    for _ in range(REFITS):
        mean = sum(_likelihoods(tree, cases, workers) for tree in trees) / len(trees)
        shares = (_likelihoods(tree, cases, workers) / mean for tree in trees)
        trees = [
            _counted(tree, replace(cases, weights=cases.weights * share))
            for tree, share in zip(trees, shares, strict=True)
        ]
    return trees


def _next_weights(own: Floats, missed: Floats, random: np.random.Generator) -> Floats:
    """Weigh the cases by how far they are missed. The draw keeps later trees from repeating."""
    shape = STEADINESS * np.maximum(own, 1)  # the repeats of a case are drawn one by one
    weights = own * np.maximum(missed, LEAST_MISS) ** FOCUS * random.gamma(shape) / shape
    return weights * (own.sum() / weights.sum())


def _cases_needed(search: AlphaSearch, cv: Cv, workers: Workers) -> float:
    """The least weight of a branch. On noisy data, small branches would learn the noise."""
    ranked, options = search.grower.ranked, search.options
    _, risks = search.pooled(search.run(inner_folds(ranked, cv, options.random_state), workers))
    needed = CASES_PER_ALPHA * search.alphas[best_alphas(risks)[0]]
    return float(min(needed, LARGEST_BRANCH_NEEDED * ranked.ticks.total_weight))
