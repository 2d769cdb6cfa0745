"""A column of text as its distinct cells, so that each spelling is looked at only once."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from gainratio.data.cases import Column
from gainratio.model.arrays import Longs

SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Cells:
    texts: pl.Series
    """In order of first appearance."""
    places: Column
    """Each row's place in `texts`, or one past the end for a null."""

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.places, minlength=len(self.texts) + 1)[:-1]

    def spread(self, values: pl.Series) -> pl.Series:
        """The column in which each text is replaced by its value."""
        return values.clone().extend_constant(None, 1).rechunk().gather(self.places)


def sample_of(column: pl.Series) -> Counter[str]:
    """Some cells that are not null, from all over the column."""
    if 2 * column.null_count() > len(column):
        column = column.drop_nulls()
    if (step := len(column) // SAMPLE_ROWS) > 1:
        column = column.gather_every(step)
    counts = Counter(column.to_list())
    del counts[None]
    return counts


def distinct(column: pl.Series) -> Cells:
    if len(column) <= SAMPLE_ROWS:  # Python is done before Polars has set up its queries
        cells = column.to_list()
        known = [cell for cell in dict.fromkeys(cells) if cell is not None]
        numbered = dict(zip([*known, None], range(len(known) + 1), strict=True))
        found = np.fromiter(map(numbered.__getitem__, cells), np.uint32, len(cells))
        return Cells(pl.Series(column.name, known, pl.String), found)
    # Most columns show all their values early, and a look-up is faster than collecting them.
    texts = column.head(2000).drop_nulls().unique(maintain_order=True)
    places = column.cast(pl.Enum(texts), strict=False)
    if places.null_count() > column.null_count():
        later = column.filter(places.is_null()).drop_nulls().unique(maintain_order=True)
        texts = pl.concat([texts, later])
        places = column.cast(pl.Enum(texts))
    return Cells(texts, places.to_physical().cast(pl.UInt32).fill_null(len(texts)).to_numpy())
