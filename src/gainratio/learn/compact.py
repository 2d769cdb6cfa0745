"""The compact tree: grown in full, then pruned as hard as cross-validation says it can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.routes import class_weights_by_leaf
from gainratio.kernels.threads import Workers
from gainratio.learn.compact_pruning import Judged, Path, best_within
from gainratio.learn.draft import Draft
from gainratio.learn.grower import STEPS_PER_VALUE
from gainratio.learn.ranks import Ranked
from gainratio.learn.sampling import shuffled, stratified_folds, stratified_share
from gainratio.learn.two_way import TwoWayGrower
from gainratio.model.arrays import Floats
from gainratio.model.options import Options
from gainratio.model.ties import TIE
from gainratio.model.tree import Tree

N_FOLDS = 5
MOST_FOLDED_ROWS = 10_000
"""Above this, one fold is enough to judge by."""
LOWEST_PRICE = 0.25
PRICES_PER_DOUBLING = 3
SMOOTHING = 2
"""The width, in prices, of the bell curve that evens out the cross-validated risks."""
DOUBLING_MUST_SAVE = 0.014
"""The part of a lone leaf's risk that a tree must save to be worth twice the leaves."""

Curve = tuple[tuple[int, float], ...]


class Fold(NamedTuple):
    """The part of each case's weight that a tree is grown from, and the part that judges it."""

    grown: Floats
    held_out: Floats


def learn_compact(
    cases: Cases,
    options: Options,
    workers: Workers,
    losses: Floats,
    cv: int | Sequence[Fold] | None,
) -> tuple[Tree, Curve]:
    """The tree, and the cross-validated error at each size that was tried."""
    grower, total = TwoWayGrower.of(cases, workers), float(cases.weights.sum())
    folds = cv if isinstance(cv, Sequence) else _folds(grower.ranked, cv, options.random_state)
    n_prices = 1 + PRICES_PER_DOUBLING * max(0, round(math.log2(total / LOWEST_PRICE)))
    prices = np.append(0, LOWEST_PRICE * 2 ** (np.arange(n_prices) / PRICES_PER_DOUBLING))
    search = _Search(grower, replace(options, min_cases=1), losses, prices)

    steps = cases.n_rows * len(grower.origin) * STEPS_PER_VALUE / 2
    threads = max(1, workers.threads_for(steps) // (1 + len(folds)))
    done: list[Fold] = []

    def run(fold: Fold) -> _Outcome:
        def report(_stage: str, part: float) -> None:
            workers.report("Growing and judging", (len(done) + part) / (1 + len(folds)))

        outcome = search.run(fold, Workers(threads, report))
        done.append(fold)
        return outcome

    whole = Fold(np.ones(cases.n_rows), np.zeros(cases.n_rows))
    (draft, path, _), *outcomes = workers.map(run, [whole, *folds], steps)
    sizes = path.sizes()
    judged_weight = sum(fold.held_out @ cases.weights for fold in folds) or 1
    errors, risks = sum((o.scores for o in outcomes), np.zeros((2, len(prices)))) / judged_weight
    price_of_size = 0 if options.max_leaves else DOUBLING_MUST_SAVE * risks[-1]
    scores = _smoothed(risks + price_of_size * np.log2(sizes))
    chosen = np.flatnonzero(scores <= scores.min() + TIE)[-1]
    draft = draft.with_leaves_at(path.leaf_from <= chosen)
    if options.max_leaves and sizes[chosen] > options.max_leaves:
        draft = draft.with_leaves_at(
            best_within(Judged.of(draft.to_tree(), losses), options.max_leaves)
        )
    curve = tuple(
        (int(size), round(float(errors[sizes == size].mean()), 9)) for size in np.unique(sizes)
    )
    return grower.to_tree(draft), curve if folds else ()


class _Outcome(NamedTuple):
    draft: Draft
    path: Path
    scores: Floats
    """The held-out errors and the held-out risks, at each price."""


@dataclass(frozen=True, eq=False)
class _Search:
    grower: TwoWayGrower
    options: Options
    losses: Floats
    prices: Floats

    def run(self, fold: Fold, workers: Workers) -> _Outcome:
        cases = self.grower.ranked.cases
        draft = self.grower.grow(cases.weights * fold.grown, self.options, workers)
        judged = Judged.of(draft.to_tree(), self.losses)
        # What chance can gain in a smaller sample is less, by about the root of its size.
        shrinkage = math.sqrt(judged.tree.weight[0] / cases.weights.sum())
        path = Path.of(judged, self.prices * shrinkage)
        held_out = replace(cases, weights=cases.weights * fold.held_out)
        counts = _class_weights_by_node(judged.tree, held_out.take(np.flatnonzero(fold.held_out)))
        scores = np.array([path.totals(judged.errors(counts)), path.totals(judged.risks(counts))])
        return _Outcome(draft, path, scores)


def _class_weights_by_node(tree: Tree, cases: Cases) -> Floats:
    counts = class_weights_by_leaf(tree, cases)
    for level in reversed(tree.levels[1:]):
        counts[tree.parent[level][0::2]] = counts[level][0::2] + counts[level][1::2]
    return counts


def _smoothed(values: Floats) -> Floats:
    bell = np.exp(-((np.arange(-3 * SMOOTHING, 3 * SMOOTHING + 1) / SMOOTHING) ** 2) / 2)
    return np.convolve(np.pad(values, 3 * SMOOTHING, "edge"), bell / bell.sum(), "valid")


def _folds(ranked: Ranked, n_folds: int | None, seed: int) -> list[Fold]:
    cases, weights = ranked.cases, ranked.cases.weights
    if _is_table_of_counts(ranked):
        order, n_folds = shuffled(cases, seed), n_folds or N_FOLDS
        shares = np.empty((n_folds, cases.n_rows))
        dealt = np.random.default_rng(seed).multinomial(
            weights[order].astype(np.int64), np.full(n_folds, 1 / n_folds)
        )
        shares[:, order] = dealt.T / weights[order]
        held_out = list(shares)
    elif n_folds is None and cases.n_rows > MOST_FOLDED_ROWS:
        held_out = [stratified_share(cases, 1 / N_FOLDS, seed) * 1.0]
    elif cases.n_rows > 1:
        n_folds = n_folds or min(N_FOLDS, cases.n_rows)
        numbers = stratified_folds(cases, n_folds, seed)
        held_out = [(numbers == number) * 1.0 for number in range(n_folds)]
    else:
        held_out = []
    return [Fold(1 - share, share) for share in held_out if share.min() < 1]


def _is_table_of_counts(ranked: Ranked) -> bool:
    """Then new cases will repeat the rows at hand, so a row's repeats are dealt among the folds."""
    weights = ranked.cases.weights
    log_cells = np.log(np.maximum(ranked.table.n_values, 1)).sum()
    return bool(weights.max() > 1 and not (weights % 1).any() and log_cells < np.log(weights.sum()))
