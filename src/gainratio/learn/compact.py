"""The compact tree: grown in full, then pruned as hard as cross-validation says it can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.folds import Cv, Fold, inner_folds
from gainratio.learn.prune.cost_complexity import NodeLosses, Path, best_within
from gainratio.learn.tree.draft import Draft, trim_groups
from gainratio.learn.tree.grower import STEPS_PER_VALUE
from gainratio.learn.tree.two_way import TwoWayGrower
from gainratio.model.numeric import TIE, Floats
from gainratio.model.options import Options
from gainratio.model.tree import Tree
from gainratio.predict.probabilities import class_weights_by_leaf

LOWEST_PRICE = 0.25
PRICES_PER_DOUBLING = 3
SMOOTHING = 2
"""The width, in prices, of the bell curve that evens out the cross-validated risks."""


class Outcome(NamedTuple):
    """One fold's full tree, its prunings, and what they lose on the held-out cases."""

    draft: Draft
    path: Path
    errors: Floats
    risks: Floats
    held_out: float


@dataclass(frozen=True, eq=False)
class Search:
    grower: TwoWayGrower
    options: Options
    losses: Floats

    @property
    def prices(self) -> Floats:
        """From 0 up to one that leaves a lone leaf."""
        doublings = max(0, round(math.log2(self.grower.ranked.ticks.total_weight / LOWEST_PRICE)))
        steps = np.arange(PRICES_PER_DOUBLING * doublings + 1)
        return np.append(0, LOWEST_PRICE * 2 ** (steps / PRICES_PER_DOUBLING))

    def run(self, folds: Sequence[Fold], workers: Workers) -> list[Outcome]:
        steps = self.grower.ranked.cases.n_rows * len(self.grower.origin) * STEPS_PER_VALUE / 2
        threads = max(1, workers.threads_for(steps) // max(1, len(folds)))
        done = np.zeros(len(folds))

        def run_fold(number: int) -> Outcome:
            def report(_stage: str, part: float) -> None:
                done[number] = part
                workers.report("Trying sizes", float(done.mean()))

            return self._outcome(folds[number], Workers(threads, report))

        return workers.map(run_fold, range(len(folds)), steps)

    def pooled(self, outcomes: Sequence[Outcome]) -> tuple[Floats, Floats]:
        """The held-out error and risk at each price, for a unit of weight."""
        weight, none = sum(o.held_out for o in outcomes) or 1, np.zeros(len(self.prices))
        errors, risks = (
            sum((o.errors for o in outcomes), none),
            sum((o.risks for o in outcomes), none),
        )
        return errors / weight, risks / weight

    def _outcome(self, fold: Fold, workers: Workers) -> Outcome:
        cases = self.grower.ranked.cases
        grown, held_out = cases.weights * fold.grown, cases.weights * fold.held_out
        draft = self.grower.grow(grown, replace(self.options, min_cases=1), workers)
        node_losses = NodeLosses.of(draft.to_tree(), self.losses)
        # What chance can gain in a smaller sample is less, by about the root of its size.
        path = Path.of(node_losses, self.prices * math.sqrt(grown.sum() / cases.weights.sum()))
        judges = replace(cases, weights=held_out).take(np.flatnonzero(held_out))
        counts = _class_weights_by_node(node_losses.tree, judges)
        errors, risks = (
            path.totals(node_losses.errors(counts)),
            path.totals(node_losses.risks(counts)),
        )
        return Outcome(draft, path, errors, risks, float(held_out.sum()))


def best_prices(scores: Floats) -> list[int]:
    """The places of the lowest score, and of its ties, once the scores are evened out."""
    bell = np.exp(-((np.arange(-3 * SMOOTHING, 3 * SMOOTHING + 1) / SMOOTHING) ** 2) / 2)
    smooth = np.convolve(np.pad(scores, 3 * SMOOTHING, "edge"), bell / bell.sum(), "valid")
    return np.flatnonzero(smooth <= smooth.min() + TIE).tolist()


def _class_weights_by_node(tree: Tree, cases: Cases) -> Floats:
    counts = class_weights_by_leaf(tree, cases)
    for level in reversed(tree.levels[1:]):
        counts[tree.parent[level][0::2]] = counts[level][0::2] + counts[level][1::2]
    return counts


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
        draft = draft.with_leaves_at(
            best_within(NodeLosses.of(draft.to_tree(), losses), most_leaves)
        )
    curve = (
        (int(size), round(float(np.median(errors[sizes == size])), 9)) for size in np.unique(sizes)
    )
    return grower.to_tree(trim_groups(draft)), tuple(curve) if folds else ()
