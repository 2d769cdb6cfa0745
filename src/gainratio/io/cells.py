"""A column of text as its distinct cells, so that each spelling is looked at only once."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from gainratio.data.cases import Column
from gainratio.model.numeric import Longs

SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Cells:
    coded: pl.Series
    """The column as an `Enum`."""
    texts: pl.Series

    @cached_property
    def places(self) -> Column:
        """Each row's place in `texts`, or one past the end for a null."""
        places = self.coded.to_physical()
        return (places.fill_null(len(self.texts)) if places.has_nulls() else places).to_numpy()

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.places, minlength=len(self.texts) + 1)[:-1]

    def spread(self, values: pl.Series) -> pl.Series:
        """The column in which each text is replaced by its value."""
        return values.gather(self.coded.to_physical().cast(pl.UInt32))


def sample_of(column: pl.Series) -> Counter[str]:
    """Some cells that are not null, from all over the column."""
    if 2 * column.null_count() > len(column):
        column = column.drop_nulls()
    if len(column) >= 2 * SAMPLE_ROWS:
        # Not at even steps, which could miss every second row of a table that alternates.
        column = column.sample(SAMPLE_ROWS, seed=0)
    counts = Counter(column.to_list())
    del counts[None]
    return counts


def distinct(column: pl.Series, expected: pl.Enum | None = None) -> Cells:
    """The `expected` texts come first, whether they occur or not; then others, as they appear."""
    # Most columns show all their values early, and a look-up is faster than collecting them.
    if expected is None:
        expected = pl.Enum(column.head(2 * SAMPLE_ROWS).drop_nulls().unique(maintain_order=True))
    coded = column.cast(expected, strict=False)
    if coded.null_count() > column.null_count():
        later = column.filter(coded.is_null()).drop_nulls().unique(maintain_order=True)
        expected = pl.Enum(pl.concat([expected.categories, later]))
        coded = column.cast(expected)
    return Cells(coded, expected.categories)
