"""Measuring a model on cases whose classes are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases, Overview
from gainratio.model.evaluation import Confusion, Evaluation
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats, Longs
from gainratio.model.schema import Label
from gainratio.predict.probabilities import STEPS_PER_ROW, probabilities
from gainratio.predict.ranking import Scores, ranked_segments, segment_counts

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


class Totals(NamedTuple):
    """The sums behind an evaluation, which batches and partitions of the cases can add up."""

    cells: Confusion
    loss: float
    ranking: _Ranking
    by_segment: Floats | None = None

    @classmethod
    def merged(cls, parts: Sequence["Totals"]) -> "Totals":
        cells, losses, rankings, by_segment = zip(*parts, strict=True)
        ranking = _Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
        return cls(
            Confusion.merged(cells),
            sum(losses),
            ranking.summed(np.argsort(ranking.keys, kind="stable")),
            None if by_segment[0] is None else np.sum(by_segment, axis=0),
        )


@dataclass(frozen=True, eq=False)
class Measurement:
    """How a model is measured on one table: its parts are totalled, and the totals evaluated."""

    model: Model
    classes: tuple[Label, ...]
    """The model's, then any that only the table has."""
    positive: int
    ranked: Longs
    """The classes that get an AUC."""

    @classmethod
    def of(cls, model: Model, table: Cases | Overview, positive: int) -> "Measurement":
        weights = table.class_weights() if isinstance(table, Cases) else table.class_weights
        ranked = _ranked_classes(weights, len(model.schema.classes), table.n_rows, positive)
        return cls(model, table.schema.classes, positive, ranked)

    def totals(self, cases: Cases, workers: Workers, *, segments: bool = True) -> Totals:
        totals = Totals.merged(in_batches(self.model, cases, workers, self._batch_totals))
        if not segments:
            return totals
        return totals._replace(by_segment=segment_counts(self.model, cases, self.positive, workers))

    def _batch_totals(self, answers: Floats, cases: Cases) -> Totals:
        n_known, true = answers.shape[1], cases.classes.astype(np.int64)
        own = answers[np.arange(cases.n_rows), np.minimum(true, n_known - 1)]
        own = np.where(true < n_known, own, 0).clip(LEAST_PROBABILITY, 1)
        predicted = self.model.decide(answers).astype(np.int64)
        return Totals(
            Confusion.of(len(self.classes), true, predicted, cases.weights),
            float((cases.weights * np.log(1 / own)).sum()),
            _ranking(answers, cases, self.ranked),
        )

    def evaluation(self, totals: Totals) -> Evaluation:
        model, classes, positive = self.model, self.classes, self.positive
        counted = Evaluation(totals.cells, model.costs_for(len(classes)))
        aucs = np.full(len(classes), np.nan)
        if np.count_nonzero(counted.class_weights) > 1:
            for label in self.ranked[counted.class_weights[self.ranked] > 0].tolist():
                aucs[label] = _auc(totals.ranking.scores(label))
        if len(classes) == 2:
            aucs[:] = aucs[positive]
        scores, counts = totals.ranking.scores(positive), totals.by_segment
        return replace(
            counted,
            class_auc=aucs,
            log_loss=totals.loss / counted.weight,
            positive=classes[positive],
            gains=scores.gains(),
            calibration=scores.calibration(),
            segments=() if counts is None else ranked_segments(model, counts, positive),
            new_classes=classes[len(model.schema.classes) :],
        )


def evaluate(
    model: Model, cases: Cases, workers: Workers, positive: int | None = None
) -> Evaluation:
    """Classify the cases as `predict` does, and compare with their classes.

    `positive` is the class of interest, if it is not the model's own.
    """
    measurement = Measurement.of(model, cases, model.positive if positive is None else positive)
    return measurement.evaluation(measurement.totals(cases, workers))


def evaluate_fold(
    model: Model, cases: Cases, workers: Workers, positive: int
) -> tuple[Evaluation, Scores]:
    """The evaluation without segments, and the scores that the folds pool."""
    measurement = Measurement.of(model, cases, positive)
    totals = measurement.totals(cases, workers, segments=False)
    return measurement.evaluation(totals), totals.ranking.scores(positive)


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
