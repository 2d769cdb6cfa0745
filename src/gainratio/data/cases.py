"""Encoded tables, which the learners and the predictors read, and their overview."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.model.float32 import as_printed
from gainratio.model.numeric import Floats, Ints, Longs
from gainratio.model.schema import Schema

UNKNOWN_CODE = -1

Column = NDArray[Any]
"""Continuous: float64, NaN if unknown. Categorical: signed integer codes, or UNKNOWN_CODE.

It may be a read-only or strided view of the user's data.
"""


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows encoded by a schema."""

    schema: Schema
    columns: Sequence[Column | None]
    """One for each attribute; None for one that is ignored or that the model does not use."""
    n_rows: int

    def column(self, attribute: int) -> Column:
        column = self.columns[attribute]
        if column is None:
            raise LookupError(f"{self.schema.attributes[attribute].name} was not encoded")
        return column

    def part(self, rows: slice) -> "Rows":
        columns = [None if column is None else column[rows] for column in self.columns]
        return Rows(self.schema, columns, len(range(self.n_rows)[rows]))

    def values(self, attributes: Sequence[int], start: int, stop: int) -> Floats:
        """Some rows as one matrix, by attribute and then row, with NaN for every unknown."""
        matrix = np.empty((len(attributes), stop - start))
        for line, attribute in zip(matrix, attributes, strict=True):
            part = self.column(attribute)[start:stop]
            line[:] = part
            if part.dtype.kind == "i" and self.schema.attributes[attribute].is_categorical:
                line[part == UNKNOWN_CODE] = np.nan
        return matrix


@dataclass(frozen=True, eq=False)
class Cases(Rows):
    """Rows with a known class and a weight above zero."""

    classes: Ints
    weights: Floats
    groups: Column | None = None
    """Cases with the same number here, such as one patient's, are never divided among folds."""
    times: Floats | None = None
    """If given, a fold tests only on cases that are later than those it learns from."""

    @property
    def are_independent(self) -> bool:
        """Whether any case may go to any fold."""
        return self.groups is None and self.times is None

    def take(self, rows: NDArray[Any] | slice) -> "Cases":
        """The cases in a slice, at some row numbers or under a mask, with the same schema."""
        columns = [None if column is None else column[rows] for column in self.columns]
        classes = self.classes[rows]
        groups, times = (None if it is None else it[rows] for it in (self.groups, self.times))
        return Cases(self.schema, columns, len(classes), classes, self.weights[rows], groups, times)

    def as_printed(self) -> "Cases":
        """The cases with each 32-bit float as the decimal that it prints as, which is slow."""
        columns = [
            as_printed(self.column(at)) if attribute.is_float32 else self.columns[at]
            for at, attribute in enumerate(self.schema.attributes)
        ]
        return replace(self, columns=columns)

    def class_weights(self) -> Floats:
        counts = np.bincount(self.classes, self.weights, len(self.schema.classes))
        return counts.astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Overview:
    """The totals and ranges of some cases, which partitions can add up."""

    schema: Schema
    n_rows: int
    class_weights: Floats
    n_unknown: Longs
    """By attribute."""
    least: Floats
    greatest: Floats
    """By attribute; NaN unless it is continuous and has a known value."""
    lightest: Floats
    """Each class's least weight of a case; infinite if it has none."""

    @classmethod
    def of(cls, cases: Cases) -> "Overview":
        n_unknown = np.zeros(len(cases.columns), np.int64)
        least, greatest = np.full((2, len(cases.columns)), np.nan)
        for at, column in enumerate(cases.columns):
            if column is not None and column.dtype.kind == "f":
                n_unknown[at] = np.count_nonzero(np.isnan(column))
                least[at], greatest[at] = np.fmin.reduce(column), np.fmax.reduce(column)
            elif column is not None:
                n_unknown[at] = np.count_nonzero(column == UNKNOWN_CODE)
        totals, lightest = cases.class_weights(), np.full(len(cases.schema.classes), np.inf)
        np.minimum.at(lightest, cases.classes, cases.weights)
        return cls(cases.schema, cases.n_rows, totals, n_unknown, least, greatest, lightest)

    @classmethod
    def merged(cls, parts: Sequence["Overview"]) -> "Overview":
        return cls(
            parts[0].schema,
            sum(part.n_rows for part in parts),
            np.sum([part.class_weights for part in parts], axis=0),
            np.sum([part.n_unknown for part in parts], axis=0),
            np.fmin.reduce([part.least for part in parts]),
            np.fmax.reduce([part.greatest for part in parts]),
            np.min([part.lightest for part in parts], axis=0),
        )
