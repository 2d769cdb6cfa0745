"""What is told of a training table. Unlike its cases, this is small, and parts of it add up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainratio.data.cases import UNKNOWN_CODE, Cases
from gainratio.model.arrays import Floats, Longs
from gainratio.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Overview:
    schema: Schema
    n_rows: int
    class_weights: Floats
    n_unknown: Longs
    """By attribute."""
    least: Floats
    greatest: Floats
    """By attribute; NaN unless it is continuous and has a known value."""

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
        return cls(cases.schema, cases.n_rows, cases.class_weights(), n_unknown, least, greatest)

    @classmethod
    def merged(cls, parts: Sequence["Overview"]) -> "Overview":
        return cls(
            parts[0].schema,
            sum(part.n_rows for part in parts),
            np.sum([part.class_weights for part in parts], axis=0),
            np.sum([part.n_unknown for part in parts], axis=0),
            np.fmin.reduce([part.least for part in parts]),
            np.fmax.reduce([part.greatest for part in parts]),
        )
