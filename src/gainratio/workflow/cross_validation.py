"""Seeded cross-validation of any way to learn a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.data.weights import are_whole
from gainratio.errors import GainratioError
from gainratio.learn.folds import dealt_folds, with_weights
from gainratio.model.evaluation import Confusion, CrossValidation, Evaluation
from gainratio.model.fitted import Model
from gainratio.predict.evaluation import evaluate_fold
from gainratio.predict.ranking import Scores

MAX_REPEATS = 10**9
"""NumPy draws without replacement only from fewer than this many."""


@dataclass(frozen=True)
class Folds:
    """Each fold's evaluation, by a model that never saw it, and that model's leaves or rules."""

    evaluations: tuple[Evaluation, ...]
    sizes: tuple[int, ...]
    scores: Scores
    """The held-out probabilities of the class of interest, in all folds."""

    def pooled(self) -> Evaluation:
        """AUC is the folds' mean. There are no segments, as each fold has other leaves."""
        folds = self.evaluations
        aucs = np.array([fold.class_auc for fold in folds])
        with np.errstate(invalid="ignore"):  # NaN for a class that no fold can rank
            class_auc = np.nansum(aucs, axis=0) / np.isfinite(aucs).sum(axis=0)
        losses = np.array([fold.log_loss for fold in folds])
        return replace(
            folds[0],
            cells=Confusion.merged(fold.cells for fold in folds),
            class_auc=class_auc,
            log_loss=float(np.average(losses, weights=[fold.weight for fold in folds])),
            gains=self.scores.gains(),
            calibration=self.scores.calibration(),
        )

    def summary(self) -> CrossValidation:
        errors = [fold.error for fold in self.evaluations]
        return CrossValidation(
            folds=len(errors),
            standard_error=float(np.std(errors, ddof=1) / np.sqrt(len(errors))),
            mean_size=float(np.mean(self.sizes)),
            evaluation=self.pooled(),
        )


def cross_validate(
    cases: Cases,
    learn: Callable[[Cases, Workers], Model],
    n_folds: int,
    seed: int,
    workers: Workers,
    *,
    repeats: bool = False,
    positive: int = 0,
) -> Folds:
    """With `repeats`, a case of whole weight n is n cases, which may fall in different folds."""
    repeats = repeats and cases.are_independent and are_whole(cases.weights)
    n_cases = int(cases.weights.sum()) if repeats else cases.n_rows
    if cases.are_independent and not 2 <= n_folds <= n_cases:
        raise GainratioError(
            f"cross-validation needs at least 2 folds and a row for each: "
            f"cannot divide {n_cases:,} into {n_folds:,}"
        )
    deal = _deal_repeats if repeats else _deal_rows
    results, sizes = [], []
    for fold, (grown, held_out) in enumerate(deal(cases, n_folds, seed)):
        inner = _fold_workers(workers, fold, n_folds)
        inner.report("", 0)
        model = learn(grown, inner)
        results.append(evaluate_fold(model, held_out, inner, positive))
        sizes.append(model.n_leaves)
    evaluations, scores = zip(*results, strict=True)
    return Folds(evaluations, tuple(sizes), Scores.pooled(scores))


def _deal_rows(cases: Cases, n_folds: int, seed: int) -> Iterator[tuple[Cases, Cases]]:
    """For each fold, the cases to learn from and those to test on."""
    return (fold.divide(cases) for fold in dealt_folds(cases, n_folds, seed))


def _deal_repeats(cases: Cases, n_folds: int, seed: int) -> Iterator[tuple[Cases, Cases]]:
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
        tested = held_out.astype(np.float64)
        yield with_weights(cases, cases.weights - tested), with_weights(cases, tested)


def _fold_workers(workers: Workers, fold: int, n_folds: int) -> Workers:
    stage = f"Fold {fold + 1} of {n_folds}"
    return replace(workers, progress=lambda _stage, _done: workers.report(stage, fold / n_folds))
