"""How well a model classifies cases whose classes are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainratio.data.cases import Cases
from gainratio.infer.predict import decide, probabilities
from gainratio.kernels.threads import Workers
from gainratio.model.arrays import Flags, Floats
from gainratio.model.fitted import Model
from gainratio.model.ties import TIE


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every figure is by weight. A rate by class is NaN where there is nothing to divide by."""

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


def evaluate(model: Model, cases: Cases, workers: Workers) -> Evaluation:
    """Classify the cases as `predict` does, and compare with their classes."""
    answers = probabilities(model.predictor, cases, workers)
    n_classes = answers.shape[1]
    cells = cases.classes.astype(np.int64) * n_classes + decide(answers, model.costs)
    confusion = np.bincount(cells, cases.weights, n_classes**2).astype(np.float64)

    def class_auc(label: int) -> float:
        return _auc(answers[:, label], cases.classes == label, cases.weights)

    if n_classes == 2:  # each class ranks the cases in the reverse order of the other
        aucs = [class_auc(1)] * 2
    else:
        aucs = workers.map(class_auc, range(n_classes), answers.size)
    return Evaluation(confusion.reshape(n_classes, n_classes), model.costs, np.array(aucs))


def _auc(scores: Floats, positive: Flags, weights: Floats) -> float:
    """The chance that a positive case scores above a negative one, a tie counting as a half."""
    if positive.all() or not positive.any():
        return np.nan
    # A score in units of the tie tolerance fits above a row number in one word, and sorting
    # words is several times as fast as an argsort.
    words = np.rint(scores / TIE).astype(np.int64) << 32 | np.arange(len(scores))
    words.sort()
    rows, levels = words & 0xFFFFFFFF, words >> 32
    starts = np.flatnonzero(np.concatenate(([True], levels[1:] != levels[:-1])))
    weights = weights[rows]
    positive_weights = weights * positive[rows]
    positives = np.add.reduceat(positive_weights, starts)
    negatives = np.add.reduceat(weights - positive_weights, starts)
    beaten = np.cumsum(negatives) - negatives / 2
    return float((positives / positives.sum() * beaten).sum() / negatives.sum())


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)
