"""Seeded, stratified cross-validation of any way to learn a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.learn.folds import stratified_folds
from gainratio.model.fitted import CrossValidation, Model
from gainratio.model.numeric import Floats
from gainratio.predict.evaluation import Evaluation, evaluate

MAX_REPEATS = 10**9
"""NumPy draws without replacement only from fewer than this many."""


@dataclass(frozen=True)
class Folds:
    """Each fold's evaluation, by a model that never saw it, and that model's leaves or rules."""

    evaluations: tuple[Evaluation, ...]
    sizes: tuple[int, ...]

    def pooled(self) -> Evaluation:
        """AUC is averaged instead, since different models' probabilities do not rank together."""
        confusion = np.sum([fold.confusion for fold in self.evaluations], axis=0)
        aucs = np.array([fold.class_auc for fold in self.evaluations])
        with np.errstate(invalid="ignore"):  # NaN for a class that no fold can rank
            class_auc = np.nansum(aucs, axis=0) / np.isfinite(aucs).sum(axis=0)
        return Evaluation(confusion, self.evaluations[0].costs, class_auc)

    def summary(self) -> CrossValidation:
        pooled, errors = self.pooled(), [fold.error for fold in self.evaluations]
        return CrossValidation(
            folds=len(errors),
            error=pooled.error,
            standard_error=float(np.std(errors, ddof=1) / np.sqrt(len(errors))),
            mean_size=float(np.mean(self.sizes)),
            confusion=tuple(map(tuple, pooled.confusion.tolist())),
        )


def cross_validate(
    cases: Cases,
    learn: Callable[[Cases, Workers], Model],
    n_folds: int,
    seed: int,
    workers: Workers,
    *,
    repeats: bool = False,
) -> Folds:
    """With `repeats`, a case of whole weight n is n cases, which may fall in different folds."""
    repeats = repeats and not np.any(cases.weights % 1)
    n_cases = int(cases.weights.sum()) if repeats else cases.n_rows
    if not 2 <= n_folds <= n_cases:
        raise GainratioError(
            f"cross-validation needs at least 2 folds and a row for each: "
            f"cannot divide {n_cases:,} into {n_folds:,}"
        )
    deal = _deal_repeats if repeats else _deal_rows
    evaluations, sizes = [], []
    for fold, held_out in enumerate(deal(cases, n_folds, seed)):
        inner = _fold_workers(workers, fold, n_folds)
        inner.report("", 0)
        model = learn(_with_weights(cases, cases.weights - held_out), inner)
        evaluations.append(evaluate(model, _with_weights(cases, held_out), inner))
        sizes.append(model.n_leaves)
    return Folds(tuple(evaluations), tuple(sizes))


def _deal_rows(cases: Cases, n_folds: int, seed: int) -> Iterator[Floats]:
    """For each fold, the weight of each case in it."""
    folds = stratified_folds(cases, n_folds, seed)
    return (np.where(folds == fold, cases.weights, 0) for fold in range(n_folds))


def _deal_repeats(cases: Cases, n_folds: int, seed: int) -> Iterator[Floats]:
    """As if the table were expanded: else no model would have seen a held-out row's repeats."""
    if cases.class_weights().max() >= MAX_REPEATS:
        raise GainratioError(f"cross-validation takes counts of under {MAX_REPEATS:,} a class")
    random = np.random.default_rng(seed)
    left, totals = cases.weights.astype(np.int64), cases.class_weights().astype(np.int64)
    ends = np.cumsum(totals)
    for fold in range(n_folds):
        held_out = np.zeros(cases.n_rows, np.int64)
        # Places go round the folds, class after class, so both classes and folds come out even.
        shares = (ends + fold) // n_folds - (ends - totals + fold) // n_folds
        for label in np.flatnonzero(shares):
            members = cases.classes == label
            held_out[members] = random.multivariate_hypergeometric(left[members], shares[label])
        left -= held_out
        yield held_out.astype(np.float64)


def _with_weights(cases: Cases, weights: Floats) -> Cases:
    return replace(cases, weights=weights).take(np.flatnonzero(weights))


def _fold_workers(workers: Workers, fold: int, n_folds: int) -> Workers:
    stage = f"Fold {fold + 1} of {n_folds}"
    return replace(workers, progress=lambda _stage, _done: workers.report(stage, fold / n_folds))
