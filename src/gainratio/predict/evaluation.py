"""How well a model classifies cases whose classes are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.model.answers import decide
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE, Floats, Longs
from gainratio.predict.probabilities import STEPS_PER_ROW, probabilities

_BATCH_CELLS = 1 << 19
"""Probabilities are taken in batches, or many classes would need more memory than the table."""
_LEVEL_BITS = round(1 / TIE).bit_length()


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's results on some cases, by weight. A rate with nothing to divide by is NaN."""

    confusion: Floats
    """By true class, then predicted class."""
    costs: Floats | None = None
    class_auc: Floats | None = None
    """Each class against the rest; None if the probabilities were not at hand."""

    @classmethod
    def from_confusion(
        cls, confusion: Floats | Sequence[Sequence[float]], costs: Floats | None = None
    ) -> "Evaluation":
        return cls(np.asarray(confusion, np.float64), costs)

    def __repr__(self) -> str:
        names = ("weight", "errors", "error", "baseline_error", "auc", "average_cost")
        figures = {name: getattr(self, name) for name in names}
        shown = (
            f"{name}={round(value, 4):.12g}" for name, value in figures.items() if value is not None
        )
        return f"Evaluation({', '.join(shown)})"

    def reordered(self, classes: Sequence[int]) -> "Evaluation":
        """The same figures, with the classes in this order."""
        cells = np.ix_(classes, classes)
        return Evaluation(
            self.confusion[cells],
            None if self.costs is None else self.costs[cells],
            None if self.class_auc is None else self.class_auc[list(classes)],
        )

    @property
    def weight(self) -> float:
        return float(self.confusion.sum())

    @property
    def class_weights(self) -> Floats:
        return self.confusion.sum(axis=1)

    @property
    def errors(self) -> float:
        return float(self.confusion[~np.eye(len(self.confusion), dtype=bool)].sum())

    @property
    def error(self) -> float:
        return self.errors / self.weight

    @property
    def majority_class(self) -> int:
        """The commonest class among these cases."""
        return int(decide(self.class_weights[None])[0])

    @property
    def baseline_error(self) -> float:
        """The error of always answering with the majority class."""
        return float(np.delete(self.class_weights, self.majority_class).sum()) / self.weight

    @property
    def precision(self) -> Floats:
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recall(self) -> Floats:
        return _ratio(self.confusion.diagonal(), self.class_weights)

    @property
    def never_predicted(self) -> list[int]:
        """The classes that have cases but are never the answer."""
        return np.flatnonzero((self.class_weights > 0) & (self.confusion.sum(axis=0) == 0)).tolist()

    @property
    def auc(self) -> float | None:
        """The plain mean of `class_auc`, over the classes that have one."""
        if self.class_auc is None or np.isnan(self.class_auc).all():
            return None
        return float(np.nanmean(self.class_auc))

    @property
    def average_cost(self) -> float | None:
        if self.costs is None:
            return None
        return float((self.confusion * self.costs).sum()) / self.weight

    @property
    def baseline_cost(self) -> float | None:
        """The average cost of always giving the one cheapest answer."""
        if self.costs is None:
            return None
        return float((self.class_weights @ self.costs).min()) / self.weight


class _Ranking(NamedTuple):
    """The weight in and outside a class at each probability above 0 that it was given."""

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


def evaluate(model: Model, cases: Cases, workers: Workers) -> Evaluation:
    """Classify the cases as `predict` does, and compare with their classes."""
    n_classes = len(cases.schema.classes)
    batch = max(1, _BATCH_CELLS // max(n_classes, 8))
    predicted = np.empty(cases.n_rows, np.int64)
    inner = Workers(1 if cases.n_rows > batch else workers.n_jobs)

    def classify(start: int) -> _Ranking:
        part = cases.take(slice(start, start + batch))
        answers = probabilities(model, part, inner)
        predicted[start : start + batch] = model.decide(answers)
        return _ranking(answers, part)

    starts = range(0, cases.n_rows, batch)
    parts = workers.map(classify, starts, cases.n_rows * STEPS_PER_ROW)
    cells = cases.classes.astype(np.int64) * n_classes + predicted
    confusion = np.bincount(cells, cases.weights, n_classes**2).astype(np.float64, copy=False)
    joined = _Ranking(*map(np.concatenate, zip(*parts, strict=True)))
    aucs = _aucs(joined.summed(np.argsort(joined.keys, kind="stable")), cases.class_weights())
    return Evaluation(confusion.reshape(n_classes, n_classes), model.costs, aucs)


def _ranking(answers: Floats, cases: Cases) -> _Ranking:
    if answers.shape[1] == 2:  # each class ranks the cases in the reverse order of the other
        answers = answers[:, :1]
    rows, labels = np.nonzero(answers > TIE / 2)
    keys = labels << _LEVEL_BITS | np.rint(answers[rows, labels] / TIE).astype(np.int64)
    weights = cases.weights.take(rows)
    inside = weights * (cases.classes.take(rows) == labels)
    # A key fits above its index in one word, and sorting words is far faster than an argsort.
    index_bits = len(keys).bit_length()
    words = np.sort(keys << index_bits | np.arange(len(keys)))
    return _Ranking(keys, inside, weights - inside).summed(words & ((1 << index_bits) - 1))


def _aucs(ranking: _Ranking, class_weights: Floats) -> Floats:
    """The chance that a case of a class scores above another, a tie counting as a half."""
    n_classes = len(class_weights)
    aucs = np.full(n_classes, np.nan)
    if np.count_nonzero(class_weights) < 2:
        return aucs
    ends = np.searchsorted(ranking.keys, np.arange(n_classes + 1) << _LEVEL_BITS)
    for label in np.flatnonzero(class_weights):
        part = slice(ends[label], ends[label + 1])
        inside = ranking.inside[part] / class_weights[label]
        outside = ranking.outside[part] / np.delete(class_weights, label).sum()
        at_zero = 1 - outside.sum()
        beaten = at_zero + np.cumsum(outside) - outside / 2
        aucs[label] = inside @ beaten + (1 - inside.sum()) * at_zero / 2
    return (aucs[[0, 0]] if n_classes == 2 else aucs).clip(0, 1).round(12)


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)
