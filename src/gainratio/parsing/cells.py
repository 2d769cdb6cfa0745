"""A column of text as its distinct cells, so that each spelling is looked at only once."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gainratio.model.numeric import Longs

if TYPE_CHECKING:
    import polars as pl

SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Cells:
    coded: pl.Series
    """The column as an `Enum`."""
    texts: pl.Series

    @cached_property
    def indices(self) -> np.ndarray[Any, Any]:
        """Each row's index in `texts`, or one past the end for a null."""
        indices = self.coded.to_physical()
        return (indices.fill_null(len(self.texts)) if indices.has_nulls() else indices).to_numpy()

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.indices, minlength=len(self.texts) + 1)[:-1]

    def spread(self, values: pl.Series) -> pl.Series:
        """The column in which each text is replaced by its value."""
        return values.gather(self.coded.to_physical())


def sample_of(column: pl.Series, n_rows: int = SAMPLE_ROWS) -> Counter[str]:
    """Some cells that are not null, from all over the column."""
    if 2 * column.null_count() > len(column):
        column = column.drop_nulls()
    if len(column) >= 2 * n_rows:
        # Not at even steps, which could miss every second row of a table that alternates.
        column = column.sample(n_rows, seed=0)
    counts = Counter(column.to_list())
    del counts[None]
    return counts


def distinct(column: pl.Series, expected: pl.Enum | None = None) -> Cells:
    """Find a column's texts: the `expected` ones, occurring or not, then others as they appear."""
    import polars as pl

    # Most columns show all their values early, and a look-up is faster than collecting them.
    if expected is None:
        expected = pl.Enum(column.head(2 * SAMPLE_ROWS).drop_nulls().unique(maintain_order=True))
    coded = column.cast(expected, strict=False)
    if coded.null_count() > column.null_count():
        later = column.filter(coded.is_null()).drop_nulls().unique(maintain_order=True)
        expected = pl.Enum(pl.concat([expected.categories, later]))
        coded = column.cast(expected)
    return Cells(coded, expected.categories)
