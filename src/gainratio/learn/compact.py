"""The compact tree: grown in full, then pruned as hard as cross-validation says it can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.folds import Cv, Fold, inner_folds
from gainratio.learn.prune.cost_complexity import NodeLosses, PruningPath, best_within
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.grower import STEPS_PER_VALUE
from gainratio.learn.tree.two_way import TwoWayGrower
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import Options
from gainratio.model.tree import Tree
from gainratio.model.tree.edit import sum_upwards
from gainratio.predict.probabilities import class_weights_by_leaf

LOWEST_ALPHA = 0.25
ALPHAS_PER_DOUBLING = 3
SMOOTHING = 2
"""The width, in alphas, of the bell curve that evens out the cross-validated risks."""


class FoldResult(NamedTuple):
    """One fold's full tree, its prunings, and what they lose on the held-out cases."""

    draft: Draft
    path: PruningPath
    errors: Floats
    risks: Floats
    held_out: float


@dataclass(frozen=True, eq=False)
class AlphaSearch:
    """Cross-validates the cost-complexity alpha: the risk that each leaf must save."""

    grower: TwoWayGrower
    options: Options
    losses: Floats | None

    @property
    def alphas(self) -> Floats:
        """The alphas to try, from 0 up to one that leaves a lone leaf."""
        doublings = max(0, round(math.log2(self.grower.ranked.ticks.total_weight / LOWEST_ALPHA)))
        steps = np.arange(ALPHAS_PER_DOUBLING * doublings + 1)
        return np.append(0, LOWEST_ALPHA * 2 ** (steps / ALPHAS_PER_DOUBLING))

    def run(self, folds: Sequence[Fold], workers: Workers) -> list[FoldResult]:
        steps = self.grower.ranked.cases.n_rows * len(self.grower.origin) * STEPS_PER_VALUE / 2
        threads = max(1, workers.threads_for(steps) // max(1, len(folds)))
        done = np.zeros(len(folds))

        def run_fold(number: int) -> FoldResult:
            def report(_stage: str, part: float) -> None:
                done[number] = part
                workers.report("Trying sizes", float(done.mean()))

            return self._run_fold(folds[number], Workers(threads, report))

        return workers.map(run_fold, range(len(folds)), steps)

    def pooled(self, results: Sequence[FoldResult]) -> tuple[Floats, Floats]:
        """The held-out error and risk at each alpha, for a unit of weight."""
        weight, none = sum(result.held_out for result in results) or 1, np.zeros(len(self.alphas))
        errors = sum((result.errors for result in results), none)
        risks = sum((result.risks for result in results), none)
        return errors / weight, risks / weight

    def _run_fold(self, fold: Fold, workers: Workers) -> FoldResult:
        cases = self.grower.ranked.cases
        grown, held_out = cases.weights * fold.grown, cases.weights * fold.held_out
        draft = self.grower.grow(grown, self.options, workers)
        tree = draft.to_tree()
        node_losses = NodeLosses.of(tree, self.losses)
        # What chance can gain in a smaller sample is less, by about the root of its size.
        alphas = self.alphas * math.sqrt(grown.sum() / cases.weights.sum())
        path = PruningPath.of(tree, node_losses.risks(tree.counts), alphas, node_losses.answers)
        held_out_cases = replace(cases, weights=held_out).take(np.flatnonzero(held_out))
        counts = sum_upwards(tree, class_weights_by_leaf(tree, held_out_cases))
        errors = path.totals(node_losses.errors(counts))
        risks = path.totals(node_losses.risks(counts))
        return FoldResult(draft, path, errors, risks, float(held_out.sum()))


def best_alphas(scores: Floats) -> list[int]:
    """The indices of the lowest score, and of its ties, once the scores are evened out."""
    bell = np.exp(-((np.arange(-3 * SMOOTHING, 3 * SMOOTHING + 1) / SMOOTHING) ** 2) / 2)
    smooth = np.convolve(np.pad(scores, 3 * SMOOTHING, "edge"), bell / bell.sum(), "valid")
    return np.flatnonzero(smooth <= smooth.min() + TIE).tolist()


DOUBLING_MUST_SAVE = 0.014
"""The part of a lone leaf's risk that a tree must save to be worth twice the leaves."""
MANY_CLASSES = 32
"""With more, even a good tree saves little of that risk, so the part falls as they grow."""


def learn_compact(
    cases: Cases, options: Options, workers: Workers, losses: Floats | None, cv: Cv
) -> tuple[Tree, tuple[tuple[int, float], ...]]:
    """The tree, and the cross-validated error at each size that was tried."""
    grower, most_leaves = TwoWayGrower.of(cases, workers), options.max_leaves
    search = AlphaSearch(grower, options, losses)
    every_case = Fold(np.ones(cases.n_rows), np.zeros(cases.n_rows))
    folds = inner_folds(grower.ranked, cv, options.random_state)
    whole, *results = search.run([every_case, *folds], workers)
    (errors, risks), sizes = search.pooled(results), whole.path.sizes()
    must_save = DOUBLING_MUST_SAVE * min(1, MANY_CLASSES / np.count_nonzero(cases.class_weights()))
    cost_of_doubling = 0 if most_leaves else must_save * risks[-1]
    chosen = best_alphas(risks + cost_of_doubling * np.log2(sizes))[-1]
    draft = whole.draft.with_leaves_at(whole.path.leaf_from <= chosen)
    if most_leaves and sizes[chosen] > most_leaves:
        tree = draft.to_tree()
        by_node = NodeLosses.of(tree, losses).errors(tree.counts)
        draft = draft.with_leaves_at(best_within(tree, by_node, most_leaves))
    curve = (
        (int(size), round(float(np.median(errors[sizes == size])), 9)) for size in np.unique(sizes)
    )
    return grower.to_tree(trim_groups(draft)), tuple(curve) if folds else ()
