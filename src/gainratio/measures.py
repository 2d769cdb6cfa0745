"""Entropy, gain and gain ratio, in bits, with the learner's own arithmetic.

A test is given either as one table of counts or probabilities, with a row for each branch and a
column for each class, or as two columns: each case's value and its class.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE
from gainratio.data.columns import as_coded, as_label
from gainratio.data.tables import read_column
from gainratio.data.weights import case_weights
from gainratio.errors import GainratioError
from gainratio.model.information import info
from gainratio.model.numeric import Floats, Longs

_ROUNDING = 1e-12
_NAMES_OF_COUNTS = (None, "", "count", "proportion", "len")
"""What pandas and Polars call a series that they have counted."""


def entropy(counts: Any = None, *, classes: Any = None, sample_weight: Any = None) -> float:
    """The entropy of some counts or probabilities, or of a column of `classes`.

    Text and booleans are taken as classes even without the keyword; numbers are taken as counts.
    """
    if (counts is None) == (classes is None):
        raise GainratioError("entropy needs either counts or classes=")
    if classes is None and _holds_labels(counts):
        classes = counts
    if classes is not None:
        codes, weights = _weighted_classes(classes, sample_weight)
        return _bits(np.bincount(codes, weights))
    if (name := getattr(counts, "name", None)) not in _NAMES_OF_COUNTS:
        raise GainratioError(
            f"the column {name!r} could hold counts or classes: "
            "write entropy(list(column)) or entropy(classes=column)"
        )
    return _bits(_counts(counts, sample_weight, (1,), "a list"))


def conditional_entropy(branches: Any, classes: Any = None, *, sample_weight: Any = None) -> float:
    """The mean entropy of a test's branches, each by its weight. Unknown values are left out."""
    return _contingency(branches, classes, sample_weight, 0).conditional_entropy


def information_gain(
    branches: Any, classes: Any = None, *, sample_weight: Any = None, unknown: float = 0
) -> float:
    """The entropy that a test removes, times the share of the cases whose value is known.

    With a table of counts, `unknown` is the weight of the cases that lack the value.
    """
    return _contingency(branches, classes, sample_weight, unknown).gain


def split_information(
    branches: Any, classes: Any = None, *, sample_weight: Any = None, unknown: float = 0
) -> float:
    """The entropy of the branches' weights and the unknown part. A list of weights will do."""
    return _contingency(branches, classes, sample_weight, unknown, (1, 2)).split_information


def gain_ratio(
    branches: Any, classes: Any = None, *, sample_weight: Any = None, unknown: float = 0
) -> float:
    """The gain over the split information, or 0 if the test does not divide the cases."""
    test = _contingency(branches, classes, sample_weight, unknown)
    return test.gain / test.split_information if test.split_information else 0.0


class _Contingency(NamedTuple):
    """A branch-by-class table as its cells and margins, so that two id columns stay small."""

    cells: Floats
    by_branch: Floats
    by_class: Floats
    unknown: float

    @property
    def conditional_entropy(self) -> float:
        return _without_noise(_bits(self.cells) - _bits(self.by_branch))

    @property
    def gain(self) -> float:
        known = float(self.by_branch.sum())
        removed = _without_noise(_bits(self.by_class) - self.conditional_entropy)
        return removed * (known / (known + self.unknown))

    @property
    def split_information(self) -> float:
        return _bits(np.append(self.by_branch, self.unknown))


def _bits(counts: Any) -> float:
    total = counts.sum()
    return _without_noise(info((counts / total).tolist())) if total else 0.0


def _without_noise(bits: float) -> float:
    return bits if bits > _ROUNDING else 0.0


def _contingency(
    branches: Any, classes: Any, weights: Any, unknown: float, ranks: tuple[int, ...] = (2,)
) -> _Contingency:
    if not 0 <= unknown < math.inf:
        raise GainratioError(f"unknown must be a weight from 0 up, not {unknown!r}")
    if classes is None:
        wanted = "two columns, or a table with a row for each branch and a column for each class"
        table = _counts(branches, weights, ranks, wanted)
        table = table.reshape(len(table), -1)
        return _Contingency(table.ravel(), table.sum(axis=1), table.sum(axis=0), unknown)
    if unknown:
        raise GainratioError("unknown goes with a table of counts; a column has its own gaps")
    values, (labels, weights) = _codes(branches, "values"), _weighted_classes(classes, weights)
    if len(values) != len(labels):
        raise GainratioError(f"there are {len(values):,} values for {len(labels):,} classes")
    known = values != UNKNOWN_CODE
    unknown = float(weights[~known].sum())
    values, labels, weights = values[known], labels[known], weights[known]
    cells = values * (labels.max(initial=0) + 1) + labels
    if cells.max(initial=0) > len(cells):
        cells = np.unique(cells, return_inverse=True)[1]
    sums = (np.bincount(codes, weights).astype(float) for codes in (cells, values, labels))
    return _Contingency._make([*sums, unknown])


def _holds_labels(given: Any) -> bool:
    if isinstance(given, Mapping) or not np.iterable(given):
        return False
    is_categorical = str(getattr(given, "dtype", "")) == "category"
    return is_categorical or any(isinstance(cell, str | bool | np.bool_) for cell in given)


def _counts(given: Any, weights: Any, ranks: tuple[int, ...], wanted: str) -> Floats:
    if weights is not None:
        raise GainratioError("sample_weight goes with columns, not with counts")
    try:
        counts = np.asarray(list(given.values()) if isinstance(given, Mapping) else given, float)
    except (TypeError, ValueError):
        counts = np.zeros(())
    if counts.ndim not in ranks:
        raise GainratioError(f"expected counts or probabilities as {wanted}")
    if not ((counts >= 0).all() and 0 < counts.sum() < math.inf):
        raise GainratioError("counts and probabilities must be finite, from 0 up, and not all 0")
    return counts


def _codes(column: Any, name: str) -> Longs:
    """Equal labels share a code, as they do in training, and every kind of gap is unknown."""
    try:
        coded = as_coded(read_column(column))
        labels = [as_label(value) for value in coded.values]
    except GainratioError as error:
        raise GainratioError(f"the column of {name} {error}") from None
    indices = {label: index for index, label in enumerate(labels)} | {None: UNKNOWN_CODE}
    return np.array([*map(indices.__getitem__, labels), UNKNOWN_CODE])[coded.codes]


def _weighted_classes(classes: Any, weights: Any) -> tuple[Longs, Floats]:
    codes = _codes(classes, "classes")
    if not len(codes):
        raise GainratioError("there are no cases")
    if gaps := np.count_nonzero(codes == UNKNOWN_CODE):
        raise GainratioError(f"the class is unknown in {gaps:,} of {len(codes):,} rows")
    try:
        return codes, case_weights(weights, len(codes))
    except GainratioError as error:
        raise GainratioError(f"sample_weight {error}") from None
