"""Measuring a model on cases whose classes are known."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.model.evaluation import Confusion, Evaluation
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats, Longs
from gainratio.predict.probabilities import STEPS_PER_ROW, probabilities
from gainratio.predict.ranking import Scores, ranked_segments

__all__ = ["Evaluation", "evaluate", "in_batches", "measure"]

T = TypeVar("T")

LEAST_PROBABILITY = 1e-15
"""The floor under a probability, without which one confident mistake makes log loss endless."""
ALWAYS_RANKED, MOST_RANKED_CELLS = 30, 2_000_000
"""An AUC sorts every row, so beyond both limits only the commonest classes get one."""
_BATCH_CELLS = 1 << 19
"""Probabilities are taken in batches, or many classes would need more memory than the table."""
_LEVEL_BITS = round(1 / TIE).bit_length()


class _Ranking(NamedTuple):
    """The weight in and outside a class at each probability that it was given."""

    keys: Longs
    """Ascending: the class, and below it the probability in units of the tie tolerance."""
    inside: Floats
    outside: Floats

    def summed(self, order: Longs) -> "_Ranking":
        """Add up the weights of equal keys. `order` sorts the keys."""
        keys = self.keys.take(order)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        inside, outside = (np.add.reduceat(weights.take(order), starts) for weights in self[1:])
        return _Ranking(keys[starts], inside, outside)

    def scores(self, label: int) -> Scores:
        first = label << _LEVEL_BITS
        part = slice(*np.searchsorted(self.keys, [first, first + (1 << _LEVEL_BITS)]))
        values = (self.keys[part][::-1] - first).astype(np.float64) * TIE
        inside, outside = self.inside[part][::-1], self.outside[part][::-1]
        return Scores(values, inside + outside, inside)


def evaluate(
    model: Model, cases: Cases, workers: Workers, positive: int | None = None
) -> Evaluation:
    """Classify the cases as `predict` does, and compare with their classes.

    `positive` is the class of interest, if it is not the model's own.
    """
    positive = model.positive if positive is None else positive
    evaluation, scores = measure(model, cases, workers, positive)
    return replace(
        evaluation,
        gains=scores.gains(),
        calibration=scores.calibration(),
        segments=ranked_segments(model, cases, positive, workers),
    )


def measure(
    model: Model, cases: Cases, workers: Workers, positive: int
) -> tuple[Evaluation, Scores]:
    """The evaluation without its bands, and the scores that those are made from."""
    classes, class_weights = cases.schema.classes, cases.class_weights()
    n_known = len(model.schema.classes)
    ranked = _ranked_classes(class_weights, n_known, cases.n_rows, positive)

    def classify(answers: Floats, part: Cases) -> tuple[Longs, float, _Ranking]:
        own = answers[np.arange(part.n_rows), np.minimum(part.classes, n_known - 1)]
        own = np.where(part.classes < n_known, own, 0).clip(LEAST_PROBABILITY, 1)
        loss = float((part.weights * np.log(1 / own)).sum())
        return model.decide(answers).astype(np.int64), loss, _ranking(answers, part, ranked)

    predicted, losses, rankings = zip(*in_batches(model, cases, workers, classify), strict=True)
    true = cases.classes.astype(np.int64)
    cells = Confusion.of(len(classes), true, np.concatenate(predicted), cases.weights)
    joined = _Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
    ranking = joined.summed(np.argsort(joined.keys, kind="stable"))
    aucs = np.full(len(classes), np.nan)
    if np.count_nonzero(class_weights) > 1:
        for label in ranked[class_weights[ranked] > 0].tolist():
            aucs[label] = _auc(ranking.scores(label))
    if len(classes) == 2:
        aucs[:] = aucs[positive]
    log_loss = sum(losses) / float(class_weights.sum())
    costs, new = model.costs_for(len(classes)), classes[n_known:]
    evaluation = Evaluation(cells, costs, aucs, log_loss, classes[positive], new_classes=new)
    return evaluation, ranking.scores(positive)


def in_batches(
    model: Model, cases: Cases, workers: Workers, use: Callable[[Floats, Cases], T]
) -> list[T]:
    """What a function makes of each batch of the cases, given their probabilities."""
    batch = max(1, _BATCH_CELLS // max(len(cases.schema.classes), 8))
    inner = Workers(1 if cases.n_rows > batch else workers.n_jobs)

    def run(start: int) -> T:
        part = cases.take(slice(start, start + batch))
        return use(probabilities(model, part, inner), part)

    return workers.map(run, range(0, cases.n_rows, batch), cases.n_rows * STEPS_PER_ROW)


def _ranked_classes(class_weights: Floats, n_known: int, n_rows: int, positive: int) -> Longs:
    if len(class_weights) == 2:  # each class ranks the cases in the reverse order of the other
        return np.array([positive])
    most = max(ALWAYS_RANKED, MOST_RANKED_CELLS // n_rows)
    commonest = np.argsort(-class_weights[:n_known], kind="stable")[:most]
    return np.array(sorted({*commonest.tolist(), positive}))


def _ranking(answers: Floats, cases: Cases, labels: Longs) -> _Ranking:
    answers, weights = answers[:, labels], cases.weights
    if len(labels) == 1:
        inside = weights * (cases.classes == labels[0])
    else:
        answers, weights, inside = _without_repeats(answers, cases, labels)
    keys = (labels << _LEVEL_BITS | np.rint(answers / TIE).astype(np.int64)).ravel()
    weights = weights.repeat(len(labels))
    # A key fits above its index in one word, and sorting words is far faster than an argsort.
    index_bits = len(keys).bit_length()
    words = np.sort(keys << index_bits | np.arange(len(keys)))
    return _Ranking(keys, inside, weights - inside).summed(words & ((1 << index_bits) - 1))


def _without_repeats(answers: Floats, cases: Cases, labels: Longs) -> tuple[Floats, Floats, Floats]:
    """The distinct answers, the weight of each, and that weight in each of the classes.

    The cases of a leaf share one answer, so far fewer probabilities are left to sort.
    """
    # Irregular factors, so that unlike answers get unlike sums.
    fingerprints = answers @ np.sin(np.arange(1, len(labels) + 1))
    distinct, places = np.unique(fingerprints, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[places] = np.arange(len(places))
    columns = np.searchsorted(labels, cases.classes).clip(0, len(labels) - 1)
    own = cases.weights * (labels[columns] == cases.classes)
    inside = np.bincount(places * len(labels) + columns, own, len(distinct) * len(labels))
    weights = np.bincount(places, cases.weights)
    return answers[examples], np.asarray(weights, np.float64), np.asarray(inside, np.float64)


def _auc(scores: Scores) -> float:
    """The chance that a case of the class scores above another, a tie counting as a half."""
    inside, outside = scores.positives, scores.rows - scores.positives
    if not outside.any():  # the others weigh too little to show beside this class
        return np.nan
    inside, outside = inside / inside.sum(), outside / outside.sum()
    return round(min(1.0, float(outside @ (inside.cumsum() - inside / 2))), 12)
