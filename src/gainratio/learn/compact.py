"""The compact tree: grown in full, then pruned as hard as cross-validation says it can be."""

import numpy as np

from gainratio.data.cases import Cases
from gainratio.kernels.threads import Workers
from gainratio.learn.compact_pruning import Judged, best_within
from gainratio.learn.compact_search import Search, best_prices
from gainratio.learn.inner_folds import Cv, Fold, inner_folds
from gainratio.learn.trimming import trim_groups
from gainratio.learn.two_way import TwoWayGrower
from gainratio.model.arrays import Floats
from gainratio.model.options import Options
from gainratio.model.tree import Tree

DOUBLING_MUST_SAVE = 0.014
"""The part of a lone leaf's risk that a tree must save to be worth twice the leaves."""


def learn_compact(
    cases: Cases, options: Options, workers: Workers, losses: Floats, cv: Cv
) -> tuple[Tree, tuple[tuple[int, float], ...]]:
    """The tree, and the cross-validated error at each size that was tried."""
    grower, most_leaves = TwoWayGrower.of(cases, workers), options.max_leaves
    search = Search(grower, options, losses)
    every_case = Fold(np.ones(cases.n_rows), np.zeros(cases.n_rows))
    folds = inner_folds(grower.ranked, cv, options.random_state)
    whole, *outcomes = search.run([every_case, *folds], workers)
    (errors, risks), sizes = search.pooled(outcomes), whole.path.sizes()
    price_of_doubling = 0 if most_leaves else DOUBLING_MUST_SAVE * risks[-1]
    chosen = best_prices(risks + price_of_doubling * np.log2(sizes))[-1]
    draft = whole.draft.with_leaves_at(whole.path.leaf_from <= chosen)
    if most_leaves and sizes[chosen] > most_leaves:
        draft = draft.with_leaves_at(best_within(Judged.of(draft.to_tree(), losses), most_leaves))
    curve = (
        (int(size), round(float(np.median(errors[sizes == size])), 9)) for size in np.unique(sizes)
    )
    return grower.to_tree(trim_groups(draft)), tuple(curve) if folds else ()
