"""A model's results on some cases, as plain data that can be printed, drawn and saved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio.model.answers import decide
from gainratio.model.numeric import Floats, Longs
from gainratio.model.schema import Label, Schema

DEVIATE = 1.959963984540054
"""The normal deviate of a 95% interval."""


class Confusion(NamedTuple):
    """The cells of a confusion matrix that hold cases. With many classes, few do."""

    n_classes: int
    true: Longs
    predicted: Longs
    weights: Floats

    @classmethod
    def of(cls, n_classes: int, true: Longs, predicted: Longs, weights: Floats) -> "Confusion":
        """Add up the weights of cases, or of cells, by true and then predicted class."""
        keys = true.astype(np.int64) * n_classes + predicted
        if n_classes**2 <= len(keys):
            cells = np.arange(n_classes**2)
        else:
            cells, keys = np.unique(keys, return_inverse=True)
        sums = np.bincount(keys, weights, len(cells)).astype(np.float64, copy=False)
        return cls(n_classes, *np.divmod(cells[sums > 0], n_classes), sums[sums > 0])

    @classmethod
    def merged(cls, parts: Iterable["Confusion"]) -> "Confusion":
        n_classes, *by_part = zip(*parts, strict=True)
        return cls.of(n_classes[0], *map(np.concatenate, by_part))

    def totals(self, classes: Longs, weights: Floats) -> Floats:
        return np.bincount(classes, weights, self.n_classes).astype(np.float64, copy=False)


class Band(NamedTuple):
    """Some rows that are ranked together: a segment, a decile, or a range of probabilities."""

    number: int | None
    """The leaf's node, the rule's number, or the band's place from 1. None for pooled leaves."""
    rows: float
    positives: float
    """The rows that are of the class of interest."""
    predicted: float
    """The mean probability that the model gave that class."""
    rate: float
    low: float
    high: float
    """The ends of the rate's 95% interval."""
    lift: float
    """The rate over that of all rows."""
    share: float
    """The part of all rows that is in this band and those before it."""
    captured: float
    """The part of all positives that is in this band and those before it."""
    conditions: str = ""
    """A segment's conditions in words."""


def bands(numbers: Iterable[int | None], tallies: Floats) -> tuple[Band, ...]:
    """The bands that have these rows, positives and mean probabilities, a line for each."""
    rows, positives, predicted = tallies.T
    rate, everywhere = ratio(positives, rows), np.full(len(rows), positives.sum())
    figures = (
        *(rows, positives, predicted, rate, *interval(positives, rows).T),
        ratio(rate * rows.sum(), everywhere),
        rows.cumsum() / rows.sum(),
        ratio(positives.cumsum(), everywhere),
    )
    lines = np.column_stack(figures).tolist()
    return tuple(Band(number, *line) for number, line in zip(numbers, lines, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's results on some cases, by weight. A rate with nothing to divide by is NaN."""

    cells: Confusion
    costs: Floats | None = None
    class_auc: Floats | None = None
    """Each class against the rest; None if the probabilities were not at hand."""
    log_loss: float | None = None
    positive: Label | None = None
    """The class of interest, which the bands are about. Each list has the likeliest rows first."""
    gains: tuple[Band, ...] = ()
    """The ten deciles."""
    calibration: tuple[Band, ...] = ()
    """Up to ten ranges of probability."""
    segments: tuple[Band, ...] = ()
    """The leaves or rules that have rows; none for an ensemble, or for several folds' models."""
    new_classes: tuple[Label, ...] = ()
    """Classes of these cases that the model does not know. They follow its own."""

    @classmethod
    def from_confusion(
        cls, confusion: Floats | Sequence[Sequence[float]], costs: Floats | None = None
    ) -> "Evaluation":
        matrix = np.asarray(confusion, np.float64)
        true, predicted = np.nonzero(matrix)
        return cls(Confusion(len(matrix), true, predicted, matrix[true, predicted]), costs)

    def __repr__(self) -> str:
        names = ("weight", "errors", "error", "baseline_error", "auc", "log_loss", "average_cost")
        figures = {name: getattr(self, name) for name in names}
        shown = (
            f"{name}={round(value, 4):.12g}" for name, value in figures.items() if value is not None
        )
        return f"Evaluation({', '.join(shown)})"

    def reordered(self, classes: Sequence[int]) -> "Evaluation":
        """The same figures, with the model's classes in this order."""
        known, classes = classes, [*classes, *range(len(classes), self.cells.n_classes)]
        places, (n_classes, true, predicted, weights) = np.argsort(classes), self.cells
        return replace(
            self,
            cells=Confusion.of(n_classes, places[true], places[predicted], weights),
            costs=None if self.costs is None else self.costs[np.ix_(classes, known)],
            class_auc=None if self.class_auc is None else self.class_auc[classes],
        )

    def classes(self, schema: Schema) -> tuple[Label, ...]:
        """The classes that the figures by class are for, given the model's schema."""
        return (*schema.classes, *self.new_classes)

    @property
    def confusion(self) -> Floats:
        """The whole matrix, by true class and then predicted class."""
        n_classes, true, predicted, weights = self.cells
        matrix = np.zeros((n_classes, n_classes))
        matrix[true, predicted] = weights
        return matrix

    @property
    def weight(self) -> float:
        return float(self.cells.weights.sum())

    @cached_property
    def class_weights(self) -> Floats:
        return self.cells.totals(self.cells.true, self.cells.weights)

    @cached_property
    def predicted_weights(self) -> Floats:
        return self.cells.totals(self.cells.predicted, self.cells.weights)

    @cached_property
    def _right_weights(self) -> Floats:
        _, true, predicted, weights = self.cells
        return self.cells.totals(true, weights * (true == predicted))

    @property
    def errors(self) -> float:
        return float(self.cells.weights[self.cells.true != self.cells.predicted].sum())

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
    def baseline_log_loss(self) -> float:
        """The log loss of always giving each class its share of these cases."""
        shares = self.class_weights[self.class_weights > 0] / self.weight
        return float(shares @ np.log(1 / shares))

    @property
    def precision(self) -> Floats:
        return ratio(self._right_weights, self.predicted_weights)

    @property
    def precision_interval(self) -> Floats:
        """The ends of the 95% interval, in a line for each class."""
        return interval(self._right_weights, self.predicted_weights)

    @property
    def recall(self) -> Floats:
        return ratio(self._right_weights, self.class_weights)

    @property
    def recall_interval(self) -> Floats:
        """The ends of the 95% interval, in a line for each class."""
        return interval(self._right_weights, self.class_weights)

    @property
    def never_predicted(self) -> list[int]:
        """The classes that have cases but are never the answer."""
        return np.flatnonzero((self.class_weights > 0) & (self.predicted_weights == 0)).tolist()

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
        _, true, predicted, weights = self.cells
        return float((weights * self.costs[true, predicted]).sum()) / self.weight

    @property
    def baseline_cost(self) -> float | None:
        """The average cost of always giving the one cheapest answer."""
        if self.costs is None:
            return None
        return float((self.class_weights @ self.costs).min()) / self.weight


@dataclass(frozen=True)
class CrossValidation:
    """The outcome of cross-validating a model's settings."""

    folds: int
    standard_error: float
    mean_size: float
    """Leaves that hold cases, or rules."""
    evaluation: Evaluation
    """Pooled over the folds."""

    @property
    def error(self) -> float:
        return self.evaluation.error


class Tested(NamedTuple):
    """A model's results on a file that was kept apart."""

    file: str
    evaluation: Evaluation


def ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)


def interval(parts: Floats, wholes: Floats) -> Floats:
    """Wilson's interval for each rate, which stays sound for few rows and for rates near 0 or 1."""
    rates = ratio(parts, wholes).clip(0, 1)
    spread = DEVIATE * np.sqrt(wholes * rates * (1 - rates) + DEVIATE**2 / 4)
    middle, width = parts + DEVIATE**2 / 2, wholes + DEVIATE**2
    low, high = (middle - spread) / width, (middle + spread) / width
    return np.column_stack((low.clip(0, rates), high.clip(rates, 1)))
