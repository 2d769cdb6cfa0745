"""Cross-validating the price of a leaf: the risk that a leaf must save to be kept."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.routes import class_weights_by_leaf
from gainratio.kernels.threads import Workers
from gainratio.learn.compact_pruning import Judged, Path
from gainratio.learn.draft import Draft
from gainratio.learn.grower import STEPS_PER_VALUE
from gainratio.learn.inner_folds import Fold
from gainratio.learn.two_way import TwoWayGrower
from gainratio.model.arrays import Floats
from gainratio.model.options import Options
from gainratio.model.ties import TIE
from gainratio.model.tree import Tree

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
        judged = Judged.of(draft.to_tree(), self.losses)
        # What chance can gain in a smaller sample is less, by about the root of its size.
        path = Path.of(judged, self.prices * math.sqrt(grown.sum() / cases.weights.sum()))
        judges = replace(cases, weights=held_out).take(np.flatnonzero(held_out))
        counts = _class_weights_by_node(judged.tree, judges)
        errors, risks = path.totals(judged.errors(counts)), path.totals(judged.risks(counts))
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
