"""Encoded tables: what the learners and the predictors read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainratio.model.arrays import Floats, Ints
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

    def take(self, rows: NDArray[Any] | slice) -> "Cases":
        """The cases in a slice, at some row numbers or under a mask, with the same schema."""
        columns = [None if column is None else column[rows] for column in self.columns]
        classes = self.classes[rows]
        return Cases(self.schema, columns, len(classes), classes, self.weights[rows])

    def class_weights(self) -> Floats:
        counts = np.bincount(self.classes, self.weights, len(self.schema.classes))
        return counts.astype(np.float64, copy=False)
